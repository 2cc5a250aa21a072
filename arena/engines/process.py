"""An engine in its own environment and process, under a limit on time and on memory."""

import asyncio
import json
import os
import re
import subprocess
import time
from pathlib import Path

from arena import processes, runtimes, worker
from arena.engines import PACKAGES
from arena.errors import Problem, StoppedError
from arena.escaping import one_line
from arena.load import find
from arena.model import Adapter, Json
from arena.runtimes.environment import InstallError

MAX_SECONDS = 10.0  # for one compile or one value, not counting the wait for a core
MAX_MEGABYTES = 1_000
SECONDS_TO_LOAD = 60.0

_WORKER = Path(worker.__file__).with_name("grammar.py")
_INHERITED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH")
_LOG_PREFIX = re.compile(r"\[\d\d:\d\d:\d\d\] \S+:\d+: ")  # a time, and a line of its own source


class GaveOutError(Exception):
    """The process met a limit, or died. The message says which."""


def as_adapter(engine: str) -> Adapter:
    """What the builder of environments needs to know of it."""
    folder = find.BUNDLED / "engines" / engine
    return Adapter(f"engine_{engine}", folder, (), package=PACKAGES[engine], bundled=True)


class Engine:
    def __init__(self, name: str, children: processes.Children) -> None:
        self.name = name
        self.release = ""  # such as "xgrammar 0.2.9", once it has started
        self._children = children
        self._log = children.scratch / f"{name}.log"
        self._process: asyncio.subprocess.Process | None = None

    async def compile(self, schema: Json) -> str | None:
        """Why it refuses the schema, if it does. Later values are offered to this grammar."""
        if self._process is None or self._process.returncode is not None:
            await self._start()
        answer = await self._ask({"schema": json.dumps(schema)})
        return _tidy(answer["error"]) if "error" in answer else None

    async def offer(self, value: Json) -> Json:
        """The `text` that got through, or the path that it was `stopped_at`."""
        answer = await self._ask({"value": value})
        if "error" in answer:
            raise GaveOutError(f"it fails with: {_tidy(answer['error'])}")
        return answer

    async def _start(self) -> None:
        adapter = as_adapter(self.name)
        driver = adapter.folder.with_name(self.name.partition("-")[0]) / "driver.py"
        try:
            built = await runtimes.prepare(adapter, self._children)
            with self._log.open("wb") as log:
                self._process = await self._children.start(
                    *(built.program, "-I", _WORKER, driver),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    cwd=self._children.scratch,
                    env={name: os.environ[name] for name in _INHERITED if name in os.environ},
                    limit=2**28,
                )
            await self._answer(SECONDS_TO_LOAD)
        except InstallError as error:
            raise StoppedError(Problem(str(error), "check the network, and try again.")) from None
        except GaveOutError as error:
            said = self._log.read_text(encoding="utf-8", errors="replace").strip()[-1000:]
            what = f"{self.name} did not load: {error}. {said}"
            raise StoppedError(Problem(what, "see its environment with `arena cache`.")) from None
        self.release = f"{PACKAGES[self.name]} {built.packages[PACKAGES[self.name]]}"

    async def _ask(self, request: Json) -> Json:
        assert self._process and self._process.stdin
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        return await self._answer(MAX_SECONDS)

    async def _answer(self, seconds: float) -> Json:
        process = self._process
        assert process and process.stdout
        line = asyncio.ensure_future(process.stdout.readline())
        began, why = _own_clock(process), ""
        while not why and not (await asyncio.wait([line], timeout=0.05))[0]:
            if _own_clock(process) - began > seconds:
                why = f"it is still at work after {seconds:g} s"
            elif processes.memory(process) > MAX_MEGABYTES * 1e6:
                why = f"it takes over {MAX_MEGABYTES:,} MB"
        if not why and line.result().endswith(b"\n"):
            return json.loads(line.result())
        line.cancel()
        self._process = None
        await processes.end(process)
        raise GaveOutError(why or "its process crashes")


def _own_clock(process: asyncio.subprocess.Process) -> float:
    return time.monotonic() - processes.seconds_starved(process)


def _tidy(message: str) -> str:
    return one_line(_LOG_PREFIX.sub("", message).strip(), 300)
