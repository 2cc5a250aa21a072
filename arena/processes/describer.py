"""The harness's end of a process that loads the user's code, and answers questions about it."""

import json
import re
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import mkdtemp
from typing import IO

from arena import processes
from arena.model import Json, UserCode
from arena.processes import sandbox
from arena.processes.confinement import why_unconfined
from arena.worker.user_code import COPY_VARIABLE

# How the system's refusal reads in Python, in Node and in SQLite.
_DENIED = re.compile(r"(?i)permission denied|not permitted|EACCES|(open|readonly) database")
FIX_IF_DENIED = (
    "move that work into a function. "
    "An import may write only in a copy of the project, and may connect to nothing."
)


class NoAnswerError(Exception):
    """The user's code hung, or ended the process."""


class Describer:
    """A process that starts at the first question, and again after one that ended it.

    With no `folder` and `variables`, it runs in an empty folder and sees none of the user's.
    With a `mark`, only the lines that start with it are answers.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        seconds: float,
        folder: Path | None = None,
        variables: Mapping[str, str] | None = None,
        mark: bytes = b"",
    ) -> None:
        self._command, self._seconds, self._mark = command, seconds, mark
        self._folder, self._variables = folder, variables
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, question: Json, seconds: float | None = None) -> Json:
        seconds = seconds or self._seconds
        process = self._process or self._start()
        assert process.stdin is not None
        with suppress(OSError):  # it has ended, which its silence shows
            process.stdin.write(json.dumps(question).encode() + b"\n")
            process.stdin.flush()
        try:
            line = self._lines.get(timeout=seconds)
        except Empty:
            self.close()
            raise NoAnswerError(f"did not finish in {seconds:g} s") from None
        if not line:
            with suppress(subprocess.TimeoutExpired):
                process.wait(2)
            status = process.returncode
            self.close()
            raise NoAnswerError(f"ended the process, with status {status}")
        return json.loads(line)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            processes.kill_family(process.pid)
            process.wait()
            with suppress(OSError):
                assert process.stdin is not None
                process.stdin.close()
            self._guardian.close()

    def _start(self) -> subprocess.Popen[bytes]:
        self._guardian = processes.Guardian()
        home = self._guardian.scratch
        command, variables = self._launch(home)
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self._folder or home,
            env=variables,
            **self._guardian.group,
        )
        threading.Thread(
            target=_pass_on, args=(self._process.stdout, self._lines, self._mark), daemon=True
        ).start()
        return self._process

    def _launch(self, home: Path) -> tuple[list[str], dict[str, str]]:
        variables = self._variables or sandbox.variables(home)
        return list(map(str, self._command)), dict(variables)


class Importer(Describer):
    """A describer that is confined. Code that is denied a write is loaded again, from a copy.

    The project itself comes first, since most code writes nothing and a copy takes time.
    """

    _copied: Path | None = None
    _prefix = ""  # what a path in the copy has before the real one

    def about(self, spec: UserCode, **question: Json) -> tuple[UserCode, Json]:
        """The answer, and the code as a worker must then load it."""
        answer = self.ask({"spec": asdict(spec), **question})
        if not self._copied and was_denied(answer):
            self.close()
            self._copied = Path(spec.folder)
            answer = self.ask({"spec": asdict(spec), **question})
        if not self._copied:
            return spec, answer
        answer = json.loads(json.dumps(answer).replace(json.dumps(self._prefix)[1:-1], ""))
        return (spec if spec.writes else replace(spec, writes=True, cache_key="")), answer

    def _launch(self, scratch: Path) -> tuple[list[str], dict[str, str]]:
        # What is read in the home folder is no input, so the copy must lie outside it.
        command, variables = super()._launch(Path(mkdtemp(dir=scratch)))
        command, variables = sandbox.confined(command, variables, scratch, self._copied)
        if self._copied:
            root, copy = json.loads(variables[COPY_VARIABLE])
            self._prefix = copy.removesuffix(root)
        return command, variables


def was_denied(answer: Json) -> bool:
    """Whether the code failed, as it loaded or as it validated, for being confined."""
    objections = [each.get("objections") for each in answer.get("readings", ())]
    said = str([answer.get("failure"), answer.get("error"), objections])
    return _DENIED.search(said) is not None and not why_unconfined()


def _pass_on(stream: IO[bytes], lines: SimpleQueue[bytes], mark: bytes) -> None:
    with stream:
        for line in stream:
            if line.startswith(mark):
                lines.put(line.removeprefix(mark))
    lines.put(b"")
