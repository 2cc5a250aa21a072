"""`--mcp`: asks a running MCP server for its tools. It never calls one."""

import asyncio
import logging
import os
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlsplit

from arena.errors import InputError, bad_input
from arena.escaping import one_line
from arena.load.schemas import NamedSchema, schemas_in
from arena.model import Json

SECONDS = 60.0  # for the whole list. `npx` and `uvx` may first have to download the server
LAST_LINES = 3  # of what a server that failed had printed

_TRY_COMMAND = (
    "run the command by itself. It must speak MCP on stdin and stdout, and log to stderr."
)
_TRY_URL = (
    "check that the server runs, and speaks streamable HTTP at this path (often /mcp). "
    "If it needs a login, save its tools/list result in a file, and name that."
)


def read_server(
    server: str, seconds: float = SECONDS, folder: Path | None = None
) -> list[NamedSchema]:
    """`server` is a URL, for streamable HTTP, or a command for stdio, which runs in `folder`."""
    with tempfile.TemporaryFile("w+", errors="replace") as log, _quiet_sdk():
        client = _client(server, log, folder)
        try:
            name, tools = asyncio.run(_listing(client, seconds))
        except Exception as error:
            log.seek(0)
            raise _failure(server, _what_happened(error, seconds), log.read()) from None
    if not tools:
        raise bad_input("the server has no tools", "name another server.", file=_shown(server))
    return schemas_in({"tools": tools}, f"MCP server {one_line(name, 60)}".strip())


def _is_url(server: str) -> bool:
    return server.lower().startswith(("http://", "https://"))


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command, posix=os.name == "posix")
    except ValueError as error:
        what = f"--mcp cannot be read as a command: {str(error).lower()}"
        raise bad_input(what, "close each quote.") from None
    if not words:
        raise bad_input("--mcp is empty", "give the server's command, in quotes, or its URL.")
    return [word if os.name == "posix" else word.strip('"') for word in words]


def _client(server: str, log: TextIO, folder: Path | None) -> Any:
    from mcp import Client, StdioServerParameters, stdio_client  # takes about a second

    if _is_url(server):
        return Client(server)
    program, *arguments = _words(server)
    # It is the user's own command, so it gets the variables that their shell would give it.
    parameters = StdioServerParameters(
        command=program, args=arguments, env=dict(os.environ), cwd=folder
    )
    return Client(stdio_client(parameters, errlog=log))


async def _listing(client: Any, seconds: float) -> tuple[str, list[Json]]:
    import anyio  # the SDK ends the server's process only under this kind of cancellation

    with anyio.fail_after(seconds):
        async with client:
            name = client.server_info.name if client.server_info else ""
            return name, await _all_pages(client) if client.server_capabilities.tools else []


async def _all_pages(client: Any) -> list[Json]:
    tools: list[Json] = []
    cursors: list[str | None] = [None]
    while True:
        page = await client.list_tools(cursor=cursors[-1])
        tools += [
            {"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}
            for tool in page.tools
        ]
        if not page.next_cursor:
            return tools
        if page.next_cursor in cursors:
            raise ValueError("its pages of tools go round in a circle")
        cursors.append(page.next_cursor)


@contextmanager
def _quiet_sdk() -> Iterator[None]:
    """It logs a traceback for each line that a server prints beside the protocol."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)


def _what_happened(error: BaseException, seconds: float) -> str:
    while members := getattr(error, "exceptions", None):
        error = members[0]
    if isinstance(error, TimeoutError):
        return f"the server did not list its tools in {seconds:g} s"
    if isinstance(error, OSError):
        return f"the server did not start: {error.strerror or error}"
    if str(error) == "Connection closed":
        return "the server ended before it listed its tools"
    return f"the server did not list its tools: {one_line(str(error) or repr(error), 300)}"


def _failure(server: str, what: str, printed: str) -> InputError:
    if lines := [line.strip() for line in printed.splitlines() if line.strip()]:
        what += f". It last printed: {one_line(' / '.join(lines[-LAST_LINES:]), 400)}"
    return bad_input(what, _TRY_URL if _is_url(server) else _TRY_COMMAND, file=_shown(server))


def _shown(server: str) -> str:
    """Less the places where a key may stand: a URL's login and query, a command's options."""
    if not _is_url(server):
        program, *arguments = _words(server)
        first = [word for word in arguments[:1] if not word.startswith("-")]
        return " ".join(["--mcp", program, *first])
    try:
        url = urlsplit(server)
    except ValueError:
        return "--mcp"
    return f"--mcp {url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
