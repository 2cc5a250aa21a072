"""A run's gateway process, and the provider's address behind it.

They live on a thread of their own, since each round of a run has a new event loop. One request is
in the gateway at a time, so whatever it sends to the provider belongs to that request's trial.
"""

import asyncio
import json
import secrets
import subprocess
import threading
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, TypeVar

import aiohttp

from arena import dialects, runtimes
from arena.dialects.neutral import Response
from arena.model import Gateway, Target
from arena.processes import Children, sandbox
from arena.run import worker_process
from arena.run.tasks import API_KEY
from arena.runtimes.environment import Environment, EnvironmentOptions, InstallError
from arena.server.http import NOT_FOUND, Handler, HttpRequest, serving
from arena.server.recorder import side_response
from arena.server.relay import GatewayError, route_name

REPLY_SECONDS = 120

_Result = TypeVar("_Result")


class GatewayProcess:
    """Installs and starts a gateway, and forwards each trial's requests through it."""

    def __init__(
        self, gateway: Gateway, targets: Sequence[Target], overrides: Sequence[str]
    ) -> None:
        self.adapter, self._name = gateway.adapter, gateway.name
        self.environments = EnvironmentOptions(overrides=overrides)  # pinned, whatever --env says
        self._targets = {route_name(target): target for target in targets}
        self._key = f"sk-{secrets.token_hex(24)}"
        self._built: Environment | InstallError | None = None
        self._started: Future[None] | None = None
        self._provider: Handler | None = None  # of the request that is in the gateway now
        self._turn = asyncio.Lock()
        self._held = AsyncExitStack()
        self._tasks: set[asyncio.Task[Any]] = set()

    def __enter__(self) -> "GatewayProcess":
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._children = self._submit(self._held.enter_async_context(Children())).result()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def install(self) -> Environment | InstallError:
        if self._built is None:
            building = runtimes.prepare(self.adapter, self._children, self.environments)
            try:
                self._built = self._submit(building).result()
            except InstallError as error:
                self._built = error
        return self._built

    def start(self) -> "Future[None]":
        """Starts the gateway, unless it has been started. It may end in `GatewayError`."""
        self._started = self._started or self._submit(self._start())
        return self._started

    async def forward(self, http: HttpRequest, provider: Handler) -> Response:
        """The gateway's reply. What it asks of a model meanwhile goes to `provider`."""
        callers = asyncio.get_running_loop()

        async def on_the_callers_loop(request: HttpRequest) -> Response:
            async def answer() -> Response:
                return await provider(request)

            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(answer(), callers))

        # If the client hangs up, the gateway keeps its turn until it has finished.
        posted = self._submit(self._post(http, on_the_callers_loop))
        return await asyncio.shield(asyncio.wrap_future(posted))

    def _submit(self, work: Coroutine[Any, Any, _Result]) -> "Future[_Result]":
        async def tracked() -> _Result:
            task = asyncio.ensure_future(work)
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            return await task

        return asyncio.run_coroutine_threadsafe(tracked(), self._loop)

    async def _close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._held.aclose()

    async def _start(self) -> None:
        if not isinstance(self._built, Environment):
            raise GatewayError(str(self._built))
        upstream = await self._held.enter_async_context(serving(self._answer_as_provider))
        fresh = aiohttp.TCPConnector(force_close=True)  # a kept one may close as it is reused
        self._client = await self._held.enter_async_context(aiohttp.ClientSession(connector=fresh))
        home = Path(mkdtemp(dir=self._children.scratch))
        self._log = home.with_suffix(".log")
        try:
            port = await self._launch(self._built, home, upstream)
            self._address = f"http://127.0.0.1:{port}"
            # The port is open at once, and any reply shows that the server is behind it.
            patience = aiohttp.ClientTimeout(total=worker_process.START_SECONDS)
            async with self._client.get(self._address, timeout=patience, allow_redirects=False):
                pass
        except (OSError, ValueError, aiohttp.ClientError, asyncio.TimeoutError) as error:
            raise await self._failure("did not start", error) from None

    async def _launch(self, environment: Environment, home: Path, upstream: str) -> int:
        variables, routes = sandbox.variables(home), []
        for name, target in self._targets.items():
            dialect = dialects.BY_NAME[target.dialect]
            base_url = upstream + dialect.base_path
            # A gateway may ask a provider's usual address about a model, whatever its route says.
            variables |= dialect.sdk_variables(base_url, API_KEY)
            where = {"base_url": base_url, "api_key": API_KEY}
            routes.append({"name": name, "dialect": dialect.name, "model": target.model, **where})
        code = self.adapter.folder / "gateway.py"
        with self._log.open("ab") as log:
            self._process = await self._children.start(
                *(environment.program, sandbox.LAUNCHER, "--gateway", code),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=home,
                env=variables | dict(self.adapter.env),
            )
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps({"key": self._key, "routes": routes}).encode() + b"\n")
        self._process.stdin.close()
        return int(await self._process.stdout.readline())

    async def _post(self, http: HttpRequest, provider: Handler) -> Response:
        headers = {"authorization": f"Bearer {self._key}", "content-type": "application/json"}
        async with self._turn:
            self._provider = provider
            try:
                async with self._client.post(
                    self._address + http.path,
                    data=http.body,
                    headers=headers,
                    timeout=aiohttp.ClientTimeout(total=REPLY_SECONDS),
                    allow_redirects=False,
                ) as reply:
                    text = await reply.text(errors="replace")
                    return Response(reply.status, text, reply.content_type)
            except (aiohttp.ClientError, asyncio.TimeoutError) as error:
                if isinstance(error, asyncio.TimeoutError):  # or it might ask in the next turn
                    with suppress(ProcessLookupError):
                        self._process.kill()
                raise await self._failure("gave no whole reply", error) from None
            finally:
                self._provider = None

    async def _answer_as_provider(self, http: HttpRequest) -> Response:
        """Answers the gateway. A side route needs no trial, as it may be asked at any time."""
        spoken = [dialects.BY_NAME[target.dialect] for target in self._targets.values()]
        if response := side_response(http, spoken):
            return response
        return await self._provider(http) if self._provider else NOT_FOUND

    async def _failure(self, what: str, error: Exception) -> GatewayError:
        await asyncio.sleep(0.2)  # a process that is dying closes its port before it says why
        printed = self._log.read_bytes()[-1500:].decode(errors="replace").strip()
        return GatewayError(f"the gateway {self._name} {what}: {printed or repr(error)}")
