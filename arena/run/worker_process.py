"""The harness's end of one worker process."""

import asyncio
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from arena import processes
from arena.model import Adapter, Json, UserCode
from arena.processes import sandbox
from arena.runtimes import runtime_of
from arena.runtimes.environment import Environment

PROTOCOL = 1
START_SECONDS = 300
MAX_LINE_BYTES = 256 * 2**20
MAX_LOG_BYTES = 2**20


class WorkerError(Exception):
    """The worker did not start, died, or broke the protocol."""


class Worker:
    """A process that runs one adapter. It takes tasks and gives results as lines of JSON."""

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
        code: Sequence[UserCode] = (),
        ports: Sequence[int] = (),
    ) -> "Worker":
        """Starts a worker. If it will load the user's `code`, it is confined to `ports`."""
        home = Path(mkdtemp(dir=children.scratch))  # frameworks load .env files and write caches
        log = home.with_suffix(".log")
        command = _command(adapter, environment, lanes)
        env = sandbox.variables(home) | environment.variables | dict(adapter.env)
        try:
            if code and not adapter.command:
                copied = next((Path(each.folder) for each in code if each.writes), None)
                command, env = await asyncio.to_thread(
                    sandbox.confined, command, env, home, copied, ports
                )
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
        in_turn = lanes == 1 and not adapter.command and runtime_of(adapter).works_in_turn
        worker = cls(process, log, in_turn=in_turn)
        try:
            await worker._greeting()
        except BaseException:
            await worker.close()
            raise
        worker._listener = asyncio.create_task(worker._listen())
        return worker

    def ask(self, lane: int, line: bytes) -> "asyncio.Future[Json]":
        """Sends a `task_line` of that lane, and returns its result to come."""
        assert self._process.stdin is not None
        self._waiting[lane] = result = asyncio.get_running_loop().create_future()
        self._process.stdin.write(line)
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


def task_line(lane: int, task: dict[str, Json]) -> bytes:
    return json.dumps({"lane": lane, **task}).encode() + b"\n"


def _command(adapter: Adapter, environment: Environment, lanes: int) -> list[str]:
    if not adapter.command:
        return runtime_of(adapter).worker_command(adapter, environment, lanes)
    folder = Path(environment.folder or adapter.folder)
    program, *arguments = (
        str(folder / word) if (folder / word).is_file() else word for word in adapter.command
    )
    return [environment.program if program == adapter.runtime else program, *arguments]
