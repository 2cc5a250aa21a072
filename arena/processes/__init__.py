"""Child processes that cannot outlive the command, even when it is killed.

The modules of this package limit what such a process can see, write and reach.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

_T = TypeVar("_T")

UNBUFFERED = {"PYTHONUNBUFFERED": "1"}  # or a log that goes to a file lags behind

# Leads the children's process group. Its stdin closes when the harness ends, however that happens.
_GUARDIAN = """
import os, shutil, signal, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
sys.stdin.read()
os.killpg(0, signal.SIGTERM)
shutil.rmtree(sys.argv[1], ignore_errors=True)
os.killpg(0, signal.SIGKILL)
"""


class Guardian:
    """A process group and a scratch folder, which both go on `close` or when this process ends."""

    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="arena-"))
        self.group: dict[str, Any] = {}  # the options that start a process in it
        self._process = None
        if os.name == "posix":
            command = [sys.executable, "-I", "-S", "-c", _GUARDIAN, str(self.scratch)]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, **_in_group(0))
            self.group = _in_group(self._process.pid)

    def close(self) -> None:
        if self._process:
            self._process.communicate()
        shutil.rmtree(self.scratch, ignore_errors=True)


class Children:
    """Starts processes, and gives them a scratch folder that goes when they do."""

    async def __aenter__(self) -> "Children":
        self._started: list[asyncio.subprocess.Process] = []
        self._guardian = Guardian()
        self.scratch = self._guardian.scratch
        return self

    async def __aexit__(self, *_: object) -> None:
        self._guardian.close()
        await asyncio.gather(*map(end, self._started))
        shutil.rmtree(self.scratch, ignore_errors=True)  # again, for what they wrote meanwhile

    async def start(self, *command: str | Path, **options: Any) -> asyncio.subprocess.Process:
        group = self._guardian.group
        program, *arguments = command
        process = await asyncio.create_subprocess_exec(program, *arguments, **options, **group)
        self._started = [process, *(p for p in self._started if p.returncode is None)]
        return process

    async def output(self, *command: str | Path, cwd: Path | None = None) -> str:
        """Returns what the command printed. A failure raises `CalledProcessError`."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = await self.start(*command, cwd=cwd, **pipes)
        try:
            out, err = (data.decode(errors="replace") for data in await process.communicate())
        finally:
            await end(process)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command, out, err)
        return out


def with_children(job: Callable[[Children], Awaitable[_T]]) -> _T:
    """Runs a job that starts processes, for a caller with no event loop."""

    async def run() -> _T:
        async with Children() as children:
            return await job(children)

    return asyncio.run(run())


async def end(process: asyncio.subprocess.Process) -> None:
    kill(process)
    with suppress(asyncio.TimeoutError):  # an orphan of the process may still hold its pipes
        await asyncio.wait_for(process.wait(), 2)


def kill(process: asyncio.subprocess.Process) -> None:
    if process.returncode is None:
        kill_family(process.pid)


def kill_family(pid: int) -> None:
    import psutil

    for member in _family(pid):
        with suppress(psutil.Error):
            member.kill()


def memory(process: asyncio.subprocess.Process) -> int:
    import psutil

    with suppress(psutil.Error):
        return int(psutil.Process(process.pid).memory_info().rss)
    return 0


def seconds_starved(process: asyncio.subprocess.Process) -> float:
    """How long it has been ready to run with no core free. Only Linux tells."""
    with suppress(OSError):
        return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[1]) / 1e9
    return 0.0


def listening_ports(process: asyncio.subprocess.Process) -> list[int]:
    """The TCP ports at which it or a descendant listens."""
    import psutil

    ports = []
    for member in _family(process.pid):
        with suppress(psutil.Error):
            sockets = member.net_connections("tcp")
            ports += [each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN]
    return sorted(set(ports))


def family_of(process: asyncio.subprocess.Process) -> list[int]:
    """Its id, and those of its descendants."""
    return [member.pid for member in _family(process.pid)]


def is_busy(pid: int) -> bool:
    """Whether one of its threads is running, or waiting for a core. Only Linux tells."""
    with suppress(OSError):
        threads = Path(f"/proc/{pid}/task").glob("*/stat")
        return any(each.read_bytes().rpartition(b")")[2].split()[0] == b"R" for each in threads)
    return False


def _family(pid: int) -> list[Any]:
    import psutil

    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def _in_group(group: int) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        return {"process_group": group}
    return {"preexec_fn": lambda: os.setpgid(0, group)}
