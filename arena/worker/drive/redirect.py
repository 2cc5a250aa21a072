"""Sends each HTTP request to arena's provider. The `Host` header keeps the address that was meant.

This only delivers requests. What keeps code from other hosts is the system's confinement.
"""

import asyncio
import http.client
import json
import socket
import ssl
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from fnmatch import fnmatchcase
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from arena.worker import STACK_HEADER

MOST_LINES = 40
WEB_PORTS = (80, 443, 11434)  # the last is Ollama's

_TASKS_STACK: ContextVar[Sequence[tuple[str, int]]] = ContextVar("stack", default=())


class Stopped(BaseException):
    """Ends a step. It is no `Exception`, so the user's handlers and retries let it by."""


class Redirect:
    """Patches this process's HTTP clients and sockets, so that they reach the local port."""

    def __init__(self, port: int, root: str, hosts: Sequence[str]) -> None:
        self._port, self._root = port, root
        self._hosts = hosts  # globs for the models' hosts of the user's own
        self.requests_left: float = float("inf")

    def install(self) -> None:
        self._patch_connections(http.client)
        self._patch_request_line()
        self._patch_tasks()
        self._patch_sockets()
        # No request is encrypted, and to read the certificates takes longer than a whole call.
        for name in ("load_verify_locations", "load_default_certs", "set_default_verify_paths"):
            setattr(ssl.SSLContext, name, lambda *_, **__: None)
        patches = {
            "httpx": self._patch_httpx,
            "httpx2": self._patch_httpx,
            "aiohttp": self._patch_aiohttp,
            "urllib3.connection": self._patch_connections,
        }
        sys.meta_path.insert(0, _AfterImport(patches))

    def _headers(self) -> dict[str, str]:
        self.requests_left -= 1
        if self.requests_left < 0:
            raise Stopped("requests")
        # A connection that is kept would be bound to an event loop that the next run has closed.
        return {STACK_HEADER: json.dumps(self._stack()), "connection": "close"}

    def _stack(self) -> list[tuple[str, int]]:
        lines, frame = [], sys._getframe()
        while frame := frame.f_back:  # type: ignore[assignment]
            if (file := frame.f_code.co_filename).startswith(self._root):
                lines.append((file[len(self._root) + 1 :].replace("\\", "/"), frame.f_lineno))
        return [*lines, *_TASKS_STACK.get()][:MOST_LINES]

    def _patch_tasks(self) -> None:
        """Tells each task the lines that started it, since it has a stack of its own."""
        create = asyncio.BaseEventLoop.create_task

        def create_task(*arguments: Any, **options: Any) -> Any:
            token = _TASKS_STACK.set(self._stack())
            try:
                return create(*arguments, **options)
            finally:
                _TASKS_STACK.reset(token)

        asyncio.BaseEventLoop.create_task = create_task  # type: ignore[method-assign]

    def _patch_sockets(self) -> None:
        """Redirects a client that has its own HTTP. Its requests come with no stack."""
        connect, connect_async = socket.create_connection, asyncio.BaseEventLoop.create_connection
        here = ("127.0.0.1", self._port)

        def is_web(host: object, port: object) -> bool:
            names = (f"{host}:{port}".lower(), str(host).lower())
            is_own = any(fnmatchcase(name, glob.lower()) for name in names for glob in self._hosts)
            return port in WEB_PORTS or (is_own and port is not None)

        def plain(address: Any, *arguments: Any, **options: Any) -> Any:
            return connect(here if is_web(*address[:2]) else address, *arguments, **options)

        def awaited(loop: Any, make: Any, host: Any = None, port: Any = None, **rest: Any) -> Any:
            if is_web(host, port):
                return connect_async(loop, make, *here)
            return connect_async(loop, make, host, port, **rest)

        socket.create_connection = plain
        asyncio.BaseEventLoop.create_connection = awaited  # type: ignore[method-assign,assignment]
        ssl.SSLContext.wrap_socket = lambda _, sock, *__, **___: sock  # type: ignore[method-assign]

    def _patch_httpx(self, httpx: Any) -> None:
        def local(request: Any) -> Any:
            url = request.url.copy_with(scheme="http", host="127.0.0.1", port=self._port)
            headers = httpx.Headers(request.headers)
            headers.update(self._headers())
            rest = {"stream": request.stream, "extensions": request.extensions}
            return httpx.Request(request.method, url, headers=headers, **rest)

        send, send_async = httpx.HTTPTransport, httpx.AsyncHTTPTransport
        plain, awaited = send.handle_request, send_async.handle_async_request
        send.handle_request = lambda transport, request: plain(transport, local(request))
        send_async.handle_async_request = lambda transport, r: awaited(transport, local(r))

    def _patch_aiohttp(self, aiohttp: Any) -> None:
        send = aiohttp.ClientSession._request

        def request(session: Any, method: str, address: Any, **options: Any) -> Any:
            url = session._build_url(address)
            own = {"host": url.authority.rpartition("@")[2], **self._headers()}
            given = dict(options.pop("headers", None) or {})
            headers = {name: value for name, value in given.items() if name.lower() not in own}
            local = url.with_scheme("http").with_host("127.0.0.1").with_port(self._port)
            return send(session, method, local, headers=headers | own, **options)

        aiohttp.ClientSession._request = request

    def _patch_connections(self, module: Any) -> None:
        def connect(connection: Any) -> None:
            connection.sock = socket.create_connection(("127.0.0.1", self._port))
            connection.is_verified = True  # or urllib3 warns

        module.HTTPConnection.connect = module.HTTPSConnection.connect = connect

    def _patch_request_line(self) -> None:
        put = http.client.HTTPConnection.putrequest

        def put_request(connection: Any, *arguments: Any, **options: Any) -> None:
            put(connection, *arguments, **options)
            connection.putheader(STACK_HEADER, self._headers()[STACK_HEADER])

        http.client.HTTPConnection.putrequest = put_request  # type: ignore[method-assign,assignment]


class _AfterImport:
    """Patches a library as it is first imported, so that none is imported for nothing."""

    def __init__(self, patches: dict[str, Callable[[Any], None]]) -> None:
        self._patches = patches

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self._patches else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                self._patches[name](module)

            spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec
