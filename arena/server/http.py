"""One HTTP server on loopback. Each lane has a URL prefix, so that a client can be reused.

h11 reads the requests, since aiohttp's server refuses headers that the real APIs take, such as a
doubled User-Agent, and tells nobody whose request it refused. A connection that opens in HTTP/2
is handed to `http2.py`.
"""

import asyncio
import threading
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import count
from typing import cast
from urllib.parse import urlsplit

import h11

from arena.bodies import Body, as_bytes, body_of
from arena.dialects.neutral import Response
from arena.server.tls import Tls

MAX_REQUEST_BYTES = 64 * 2**20
MAX_HEADER_BYTES = 2**20
_HANDSHAKE = b"\x16"  # the first byte of TLS
_HTTP2_OPENING = b"PRI * HTTP/2.0\r\n\r\n"  # which h11 reads as a request
_REASONS = {status.value: status.phrase for status in HTTPStatus}

NOT_FOUND = Response(404, '{"error": {"message": "The local provider has nothing here."}}')


@dataclass(frozen=True)
class HttpRequest:
    method: str
    path: str  # with its query
    body: Body = ""
    headers: Mapping[str, str] = field(default_factory=dict)  # names are in lower case
    unreadable: str = ""  # why the server could not read it. The path is then a best guess
    host: str = ""  # that the client meant, where that is not this server
    provider: str = ""  # whose rules apply, once `addressing` has told


@dataclass(frozen=True)
class RoughResponse(Response):
    """A response with odd headers or a cut body, to test a client's handling of HTTP."""

    headers: Mapping[str, str] = field(default_factory=dict)
    breaks_at: int | None = None  # the connection closes after this many bytes of the body


@dataclass(frozen=True, kw_only=True)
class Tunnel(Response):
    """Accepts a CONNECT. The connection's later requests, plain or encrypted, are for `host`."""

    host: str
    on_distrust: Callable[[], None]  # is called if the client breaks off the handshake


Handler = Callable[[HttpRequest], Awaitable[Response]]


@asynccontextmanager
async def serving(handler: Handler, port: int = 0) -> AsyncIterator[str]:
    """Yields the server's address. A handler is cancelled when its client hangs up."""
    tasks: set[asyncio.Task[None]] = set()
    server = await asyncio.get_running_loop().create_server(
        lambda: _Connection(handler, tasks), "127.0.0.1", port, backlog=1024
    )
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@contextmanager
def serving_in_a_thread(handler: Handler, port: int = 0) -> Iterator[str]:
    """Serves on a thread of its own, for code that has no event loop, and yields the address."""
    started, stop = Future[str](), Future[None]()

    async def serve() -> None:
        try:
            async with serving(handler, port) as address:
                started.set_result(address)
                await asyncio.wrap_future(stop)
        except OSError as error:
            started.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
    thread.start()
    try:
        yield started.result()
    finally:
        stop.set_result(None)
        thread.join()


class Lanes:
    """Routes a request to whatever is running in its lane now."""

    def __init__(self) -> None:
        self.running: dict[str, Handler] = {}
        self._numbers = count(1)

    def new(self) -> str:
        return f"lane-{next(self._numbers)}"

    async def __call__(self, http: HttpRequest) -> Response:
        lane, _, rest = http.path.lstrip("/").partition("/")
        if (handler := self.running.get(lane)) is None:
            return NOT_FOUND
        return await handler(
            HttpRequest(http.method, f"/{rest}", http.body, http.headers, http.unreadable)
        )


class _Connection(asyncio.Protocol):
    def __init__(self, handler: Handler, tasks: set[asyncio.Task[None]]) -> None:
        self._handler, self._tasks = handler, tasks
        self._http = _parser()
        self._arrived = asyncio.Event()
        self._opening = b""  # the first bytes of the request that is being read
        self._tunnel: Tunnel | None = None
        self._is_tunnel_new = False
        self._tls: Tls | None = None
        self._for_http2: asyncio.Queue[bytes] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._task = asyncio.create_task(self._serve())
        self._tasks.add(self._task)
        self._task.add_done_callback(self._tasks.discard)

    def data_received(self, data: bytes) -> None:
        if self._tunnel and not (data := self._out_of(self._tunnel, data)):
            return
        if self._for_http2 is not None:
            self._for_http2.put_nowait(data)
            return
        self._opening = self._opening or data[:1024]
        self._http.receive_data(data)
        self._arrived.set()

    def _out_of(self, tunnel: Tunnel, data: bytes) -> bytes:
        """The plain bytes in what came through a tunnel. Some clients tunnel plain HTTP too."""
        try:
            if self._is_tunnel_new and data.startswith(_HANDSHAKE):
                self._tls = Tls(urlsplit(f"//{tunnel.host}").hostname or "")
            self._is_tunnel_new = False
            plain = self._tls.decrypt(data) if self._tls else data
        except (OSError, ValueError):  # the second is for a name that no certificate can have
            tunnel.on_distrust()
            self._transport.close()
            return b""
        self._write(b"")
        return plain

    def _write(self, data: bytes) -> None:
        self._transport.write(self._tls.encrypt(data) if self._tls else data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._task.cancel()

    async def _serve(self) -> None:
        try:
            while True:
                request = await self._request()
                self._opening = b""
                if request.method == "PRI":
                    await self._serve_http2()
                    return
                response = await self._handler(request)
                if isinstance(response, Tunnel):
                    self._write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                    self._tunnel, self._is_tunnel_new, self._http = response, True, _parser()
                    continue
                stays_open = not request.unreadable and self._http.their_state is h11.DONE
                self._write(_written(response, request.method, stays_open))
                if not stays_open or breaks_at(response) is not None:
                    return
                self._http = _parser(self._http.trailing_data[0])
        finally:
            self._transport.close()

    async def _serve_http2(self) -> None:
        from arena.server.http2 import Http2  # which most commands never load

        self._for_http2 = asyncio.Queue()
        self._for_http2.put_nowait(_HTTP2_OPENING + self._http.trailing_data[0])
        await Http2(self._handler, self._write, self._host).serve(self._for_http2)

    @property
    def _host(self) -> str:
        return self._tunnel.host if self._tunnel else ""

    async def _request(self) -> HttpRequest:
        try:
            head = cast(h11.Request, await self._event())
            headers = {
                name.decode().lower(): value.decode("latin-1")
                for name, value in head.headers.raw_items()
            }
            if self._http.they_are_waiting_for_100_continue:
                self._write(b"HTTP/1.1 100 Continue\r\n\r\n")
            data = await self._body()
        except h11.RemoteProtocolError as error:
            method, path, *_ = *self._opening.decode("latin-1").split(" "), ""
            # The rest of h11's message quotes the header, which may hold a key.
            return HttpRequest(method, path, unreadable=str(error).partition(":")[0])
        return decoded(head.method.decode(), head.target.decode(), headers, data, self._host)

    async def _body(self) -> bytes:
        body = bytearray()
        while isinstance(event := await self._event(), h11.Data):
            if len(body) <= MAX_REQUEST_BYTES:  # the rest is read and dropped, so the client hears
                body += event.data
        return bytes(body)

    async def _event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._arrived.clear()
            await self._arrived.wait()
        return event


def _parser(unread: bytes = b"") -> h11.Connection:
    """A parser for one request, fed with what the last one left unread."""
    parser = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEADER_BYTES)
    if unread:
        parser.receive_data(unread)
    return parser


def _written(response: Response, method: str, stays_open: bool) -> bytes:
    """The response as bytes. h11's checks on the way out would slow a scripted call too much."""
    body = as_bytes(response.body)
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers_of(response).items())
    head = (
        f"HTTP/1.1 {response.status} {_REASONS.get(response.status, '')}\r\n"
        f"Content-Length: {len(body)}\r\n{lines}"
        f"Connection: {'keep-alive' if stays_open else 'close'}\r\n\r\n"
    ).encode(errors="replace")
    return head if method == "HEAD" else head + body[: breaks_at(response)]


def headers_of(response: Response) -> dict[str, str]:
    more = response.headers if isinstance(response, RoughResponse) else {}
    return {"Content-Type": response.content_type, **more}


def breaks_at(response: Response) -> int | None:
    return response.breaks_at if isinstance(response, RoughResponse) else None


def decoded(
    method: str, path: str, headers: Mapping[str, str], data: bytes, host: str
) -> HttpRequest:
    """The request whose body came as these bytes."""
    try:
        data = _decompressed(data, headers.get("content-encoding", "identity"))
    except (ValueError, zlib.error) as error:
        return HttpRequest(method, path, unreadable=str(error).partition(":")[0])
    body = body_of(data, headers.get("content-type", ""))
    return HttpRequest(method, path, body, headers, host=host)


def _decompressed(body: bytes, encoding: str) -> bytes:
    if encoding.lower() in ("gzip", "deflate"):
        body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_REQUEST_BYTES + 1)
    elif encoding.lower() != "identity":
        raise ValueError(f"a body in the encoding {encoding}")
    if len(body) > MAX_REQUEST_BYTES:
        raise ValueError(f"a body of over {MAX_REQUEST_BYTES >> 20} MB")
    return body
