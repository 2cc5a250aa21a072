"""A connection to the local server that speaks HTTP/2, as AWS's JavaScript client does."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError

from arena.bodies import as_bytes
from arena.dialects.neutral import Response
from arena.server import http
from arena.server.http import Handler, HttpRequest


class _Protocol(H2Connection):
    def _receive_goaway_frame(self, frame: object) -> tuple[list[Any], list[Any]]:
        """AWS's client says GOAWAY as its reply starts, and h2 would then not send the rest."""
        return [], []


@dataclass
class _Stream:
    headers: dict[str, str]
    body: bytearray = field(default_factory=bytearray)


class Http2:
    """Answers each stream in a task of its own, which is cancelled if the client resets it."""

    def __init__(self, handler: Handler, write: Callable[[bytes], None], host: str) -> None:
        self._handler, self._write, self._host = handler, write, host
        # h2 would end the connection over a header that the real APIs may take.
        config = H2Configuration(client_side=False, validate_inbound_headers=False)
        self._h2 = _Protocol(config)
        self._h2.initiate_connection()
        self._arriving: dict[int, _Stream] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}
        self._window_changed = asyncio.Event()

    async def serve(self, received: asyncio.Queue[bytes]) -> None:
        """Returns if the client breaks the protocol, and otherwise runs until it is cancelled."""
        try:
            while True:
                for event in self._h2.receive_data(await received.get()):
                    self._take(event)
                self._flush()
        except ProtocolError as error:  # its message may quote a header, and so a key
            await self._handler(HttpRequest("", "", unreadable=f"HTTP/2: {type(error).__name__}"))
            self._flush()
        finally:
            for task in self._answering.values():
                task.cancel()
            await asyncio.gather(*self._answering.values(), return_exceptions=True)

    def _take(self, event: events.Event) -> None:
        match event:
            case events.RequestReceived(stream_id=number, headers=pairs):
                headers = {n.decode("latin-1").lower(): v.decode("latin-1") for n, v in pairs}
                self._arriving[number] = _Stream(headers)
            case events.DataReceived(stream_id=number):
                self._h2.acknowledge_received_data(event.flow_controlled_length, number)
                if len(self._arriving[number].body) <= http.MAX_REQUEST_BYTES:
                    self._arriving[number].body += event.data
            case events.StreamEnded(stream_id=number):
                task = asyncio.create_task(self._answer(number, self._arriving.pop(number)))
                self._answering[number] = task
                task.add_done_callback(lambda _: self._answering.pop(number))
            case events.StreamReset(stream_id=number):
                self._arriving.pop(number, None)
                if number in self._answering:
                    self._answering[number].cancel()
            case events.WindowUpdated() | events.RemoteSettingsChanged():
                self._window_changed.set()

    async def _answer(self, number: int, stream: _Stream) -> None:
        is_whole = False
        try:
            request = self._request(stream)
            response = await self._handler(request)
            await self._send(number, response, has_body=request.method != "HEAD")
            is_whole = http.breaks_at(response) is None
        finally:
            with suppress(ProtocolError):  # the client has closed the stream itself
                if is_whole:
                    self._h2.end_stream(number)
                else:
                    self._h2.reset_stream(number, ErrorCodes.INTERNAL_ERROR)
            self._flush()

    def _request(self, stream: _Stream) -> HttpRequest:
        sent = stream.headers
        headers = {name: value for name, value in sent.items() if not name.startswith(":")}
        if ":authority" in sent:
            headers["host"] = sent[":authority"]
        method, path = sent.get(":method", ""), sent.get(":path", "")
        return http.decoded(method, path, headers, bytes(stream.body), self._host)

    async def _send(self, number: int, response: Response, *, has_body: bool) -> None:
        body = as_bytes(response.body)
        first = {":status": str(response.status), "content-length": str(len(body))}
        self._h2.send_headers(number, list((first | http.headers_of(response)).items()))
        rest = memoryview(body[: http.breaks_at(response)] if has_body else b"")
        while rest:
            window = self._h2.local_flow_control_window(number)
            if (size := min(window, self._h2.max_outbound_frame_size)) > 0:
                self._h2.send_data(number, bytes(rest[:size]))
                rest = rest[size:]
            else:
                self._flush()
                self._window_changed.clear()
                await self._window_changed.wait()

    def _flush(self) -> None:
        self._write(self._h2.data_to_send())
