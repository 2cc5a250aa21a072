"""The harness's end of one worker process."""

import asyncio
import json
import os
import site
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from arena.dialects.bedrock import dummy_credentials
from arena.model import Adapter, Json, UserCode
from arena.run import cache, node, processes
from arena.run.confinement import Confinement, why_unconfined
from arena.run.environments import Environment
from arena.run.scratch import copy_of
from arena.worker.user_code import COPY_VARIABLE

PROTOCOL = 1
START_SECONDS = 300
MAX_LINE_BYTES = 256 * 2**20
MAX_LOG_BYTES = 2**20

LAUNCHER = Path(__file__).parents[1] / "worker" / "launch.py"
# A worker inherits these and no others, so it cannot see a key.
_INHERITED = ("PATH", "SYSTEMROOT", "PATHEXT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_SETTINGS = {
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    **dummy_credentials("local-key"),
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "NO_COLOR": "1",
}


class WorkerError(Exception):
    """The worker did not start, died, or broke the protocol."""


class Worker:
    def __init__(self, process: asyncio.subprocess.Process, log: Path, *, in_turn: bool) -> None:
        self._process, self._log = process, log
        self.in_turn = in_turn  # it runs tasks one by one, in the order that they were sent
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._listener: asyncio.Task[None] | None = None
        self.alive = True

    @classmethod
    async def start(
        cls,
        adapter: Adapter,
        environment: Environment,
        children: processes.Children,
        *,
        lanes: int,
        current: bool,
        code: Sequence[UserCode] = (),
        ports: Sequence[int] = (),
    ) -> "Worker":
        """One that will load `code` of the user's is confined, and may connect to `ports`."""
        home = Path(mkdtemp(dir=children.scratch))  # frameworks load .env files and write caches
        log = home.with_suffix(".log")
        command = _command(adapter, environment, lanes, current=current)
        env = variables(home, current=current) | environment.variables | dict(adapter.env)
        try:
            if code and not adapter.command:
                copied = next((Path(each.folder) for each in code if each.writes), None)
                command, env = await asyncio.to_thread(confined, command, env, home, copied, ports)
            with log.open("ab") as stderr:
                process = await children.start(
                    *command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    cwd=home,
                    env=env,
                    limit=MAX_LINE_BYTES,
                )
        except OSError as error:
            raise WorkerError(f"the worker did not start: {error}") from None
        is_our_python_worker = adapter.runtime == "python" and not adapter.command
        worker = cls(process, log, in_turn=lanes == 1 and is_our_python_worker)
        try:
            await worker._greeting()
        except BaseException:
            await worker.close()
            raise
        worker._listener = asyncio.create_task(worker._listen())
        return worker

    def ask(self, lane: int, task: dict[str, Json]) -> "asyncio.Future[Json]":
        assert self._process.stdin is not None
        self._waiting[lane] = result = asyncio.get_running_loop().create_future()
        self._process.stdin.write(json.dumps({"lane": lane, **task}).encode() + b"\n")
        return result

    def abandon(self, lane: int, result: Json) -> None:
        """Settles a lane's trial from outside, and ends the process. Other lanes get None."""
        self.alive = False
        for waiting_lane, future in self._waiting.items():
            if not future.done():
                future.set_result(result if waiting_lane == lane else None)
        processes.kill(self._process)

    def memory(self) -> int:
        return processes.memory(self._process)

    def seconds_starved(self) -> float:
        return processes.seconds_starved(self._process)

    def trim_log(self) -> None:
        if self._log.stat().st_size > MAX_LOG_BYTES:
            os.truncate(self._log, 0)

    async def close(self) -> None:
        self.alive = False
        if self._listener:
            self._listener.cancel()
        if self._process.stdin:
            self._process.stdin.close()
        await processes.end(self._process)

    async def _greeting(self) -> None:
        try:
            greeting = await asyncio.wait_for(self._receive(), START_SECONDS)
        except asyncio.TimeoutError:
            raise WorkerError(f"the worker did not start in {START_SECONDS} s") from None
        if greeting.get("protocol") != PROTOCOL:
            raise WorkerError(f'a worker must first print {{"protocol": {PROTOCOL}}}')

    async def _listen(self) -> None:
        try:
            while True:
                result = await self._receive()
                future = self._waiting.pop(result.get("lane", 0), None)
                if future and not future.done():
                    future.set_result(result)
        except WorkerError as error:
            self.alive = False
            for place, future in enumerate(self._waiting.values()):
                if not future.done():
                    future.set_result(None if place and self.in_turn else {"error": str(error)})

    async def _receive(self) -> dict[str, Json]:
        assert self._process.stdout is not None
        while True:
            try:
                line = await self._process.stdout.readline()
            except ValueError:
                raise WorkerError(f"a result is over {MAX_LINE_BYTES >> 20} MB") from None
            if not line:
                raise WorkerError(await self._last_words())
            try:
                message = json.loads(line)
            except ValueError:
                continue  # a worker in another language may let a framework's printing through
            if isinstance(message, dict) and message.keys() & {"lane", "protocol"}:
                return message

    async def _last_words(self) -> str:
        await asyncio.wait([asyncio.ensure_future(self._process.wait())], timeout=2)
        printed = self._log.read_bytes()[-2000:].decode(errors="replace").strip()
        return f"the worker ended with status {self._process.returncode}\n{printed}".strip()


def _command(adapter: Adapter, environment: Environment, lanes: int, *, current: bool) -> list[str]:
    folder = Path(environment.folder or adapter.folder)
    if not adapter.command and adapter.runtime == "node":
        return [environment.program, str(folder / node.INSTALLED_WORKER)]
    if not adapter.command:
        importable = [folder, Path.cwd()] if current and not adapter.bundled else [folder]
        parts = [environment.program, LAUNCHER, folder / "adapter.py", lanes, *importable]
        return list(map(str, parts))
    program, *arguments = (
        str(folder / a) if (folder / a).is_file() else a for a in adapter.command
    )
    return [environment.program if program == adapter.runtime else program, *arguments]


def confined(
    command: list[str],
    env: dict[str, str],
    scratch: Path,
    copied: Path | None,
    ports: Sequence[int] = (),
) -> tuple[list[str], dict[str, str]]:
    """The command and the variables of a process that loads the user's code.

    It writes only in `scratch`, where it gets a copy of the folder `copied`.
    """
    if why_unconfined():
        return command, env
    writable = [scratch]
    if copied:
        env = env | {COPY_VARIABLE: json.dumps([str(copied), str(copy_of(copied, scratch))])}
    if bytecode := _folder_for_bytecode(Path(command[0])):
        writable.append(bytecode)
        env = env | {"PYTHONPYCACHEPREFIX": str(bytecode)}
    return Confinement(writable, ports).wrap(command), env


def _folder_for_bytecode(program: Path) -> Path | None:
    """Arena's own environments come with none, and each start would compile a whole framework."""
    if cache.root() in program.parents:
        with suppress(OSError):  # the cache may be read-only
            (folder := program.parents[1] / "__pycache__").mkdir(exist_ok=True)
            return folder
    return None


def variables(home: Path, *, current: bool) -> dict[str, str]:
    names = (*_INHERITED, "PYTHONPATH") if current else _INHERITED
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    if current:
        inherited["PYTHONUSERBASE"] = site.getuserbase()
    # Loading root certificates is most of a new client's cost, and loopback needs none.
    homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "SSL_CERT_DIR"), str(home))
    return inherited | homes | _SETTINGS
