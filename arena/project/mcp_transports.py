"""Ways to an MCP server, for the SDK's client, that bound what the server may send.

The SDK's own read without limit, and its stdio server would outlive a killed arena.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCResponse, jsonrpc_message_adapter

from arena.load.text import MAX_FILE_BYTES
from arena.model import Json
from arena.processes import kill

LOG_BYTES = 4096  # that are kept, from the end of a server's stderr
SECONDS_TO_END = 2  # by itself, once its stdin is closed


class Meter:
    """Counts what a server sends, and ends the wait for it at the limit."""

    def __init__(self) -> None:
        self.log = b""
        self.waiting = anyio.CancelScope()
        self._bytes = 0

    @property
    def is_over(self) -> bool:
        return self._bytes > MAX_FILE_BYTES

    def count(self, data: bytes) -> None:
        self._bytes += len(data)
        if self.is_over:
            self.waiting.cancel()


@asynccontextmanager
async def over_http(url: str, meter: Meter) -> AsyncIterator[Any]:
    class Metered(httpx2.AsyncByteStream):
        def __init__(self, stream: Any) -> None:
            self._stream = stream

        async def __aiter__(self) -> AsyncIterator[bytes]:
            async for chunk in self._stream:
                meter.count(chunk)
                yield chunk

        async def aclose(self) -> None:
            await self._stream.aclose()

    async def metered(response: httpx2.Response) -> None:
        response.stream = Metered(response.stream)

    client = httpx2.AsyncClient(timeout=None, event_hooks={"response": [metered]})
    async with (
        client,
        streamable_http_client(url, http_client=client, max_sse_event_size=None) as streams,
    ):
        yield streams


@asynccontextmanager
async def over_stdio(process: asyncio.subprocess.Process, meter: Meter) -> AsyncIterator[Any]:
    """Yields the transport to a process that has a pipe for each of its three streams."""
    stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
    assert stdin and stdout and stderr
    from_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_say = anyio.create_memory_object_stream[SessionMessage]()

    async def listen() -> None:
        with from_server, suppress(anyio.BrokenResourceError):
            async for line in _lines(stdout, meter):
                if line.lstrip().startswith(b"{"):  # a server may print a banner too
                    with suppress(ValueError):
                        text = line.decode(errors="replace")
                        await from_server.send(
                            SessionMessage(jsonrpc_message_adapter.validate_json(text))
                        )

    async def say() -> None:
        async for each in to_say:
            stdin.write(
                each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
            )

    async def keep_the_log() -> None:
        while not meter.is_over and (chunk := await stderr.read(2**16)):
            meter.count(chunk)
            meter.log = (meter.log + chunk)[-LOG_BYTES:]

    tasks = [asyncio.create_task(job()) for job in (listen, say, keep_the_log)]
    try:
        with incoming, outgoing, to_say:
            yield incoming, outgoing
    finally:
        stdin.close()
        with anyio.CancelScope(shield=True):
            await asyncio.wait(tasks[-1:], timeout=0 if meter.is_over else SECONDS_TO_END)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            kill(process)
            with anyio.move_on_after(SECONDS_TO_END):  # a pipe closes only once it is read out
                for stream in (stdout, stderr):
                    while await stream.read(2**16):
                        pass


@asynccontextmanager
async def taking_the_tools(transport: Any, tools: list[Json]) -> AsyncIterator[Any]:
    """Moves each listed tool to `tools`: the SDK drops or refuses the very ones to check."""
    passed, rest = anyio.create_memory_object_stream[SessionMessage | Exception]()

    async def pass_on(incoming: Any) -> None:
        with passed, suppress(anyio.BrokenResourceError):
            async for each in incoming:
                match each:
                    case SessionMessage(message=JSONRPCResponse(result={"tools": list(listed)})):
                        tools.extend(listed)
                        listed.clear()
                await passed.send(each)

    async with transport as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(pass_on, incoming)
        with rest:
            yield rest, outgoing
        tasks.cancel_scope.cancel()


async def _lines(stream: asyncio.StreamReader, meter: Meter) -> AsyncIterator[bytearray]:
    line = bytearray()
    while not meter.is_over and (chunk := await stream.read(2**16)):
        meter.count(chunk)
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield line + end
            line.clear()
        line += rest
