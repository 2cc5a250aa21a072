"""The harness's end of a process that loads the user's code, and answers questions about it."""

import json
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

from arena.model import Json
from arena.run import processes, worker_process


class NoAnswerError(Exception):
    """The user's code hung, or ended the process."""


class Describer:
    """It starts at the first question, and again after one that ended it.

    With no `folder` and `variables`, it runs in an empty folder and sees none of the user's.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        seconds: float,
        folder: Path | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self._command, self._seconds = command, seconds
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
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self._folder or home,
            env=self._variables or worker_process.variables(home, current=False),
            **self._guardian.group,
        )
        threading.Thread(
            target=_pass_on, args=(self._process.stdout, self._lines), daemon=True
        ).start()
        return self._process


def _pass_on(stream: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    with stream:
        for line in stream:
            lines.put(line)
    lines.put(b"")
