"""`--mcp`: asks a running MCP server for its tools. It never calls one."""

import asyncio
import logging
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from arena.errors import bad_input
from arena.escaping import one_line
from arena.load.schemas import schemas_in
from arena.load.sources.named import NamedSchema
from arena.load.text import MAX_FILE_BYTES, names_a_file
from arena.model import Json
from arena.processes import Children
from arena.processes.command import words_of
from arena.project.mcp_source import watching, with_source
from arena.server.secrets import Secrets, passwords_in

SECONDS = 60.0  # for the whole list. `npx` and `uvx` may first have to download the server
LAST_LINES = 3  # of what a server that failed had printed

_PACKAGE = re.compile(r"[@a-z][a-z./-]*")
_PIECE = re.compile(r"[\w.+~%-]+")
_OPTION = re.compile(r"--[a-z-]+")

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
    """The tools of the server at a URL, or of one that a command starts in `folder`."""
    with _quiet_sdk(), tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        records = Path(scratch, "tools.jsonl")
        variables = {} if _is_url(server) else watching(words_of(server, "--mcp"), folder, records)
        name, tools = asyncio.run(_listing(server, seconds, folder, variables))
        if not tools:
            file = _shown(server, folder)
            raise bad_input("the server has no tools", "name another server.", file=file)
        file = f"MCP server {one_line(name, 60)}".strip()
        found = with_source(schemas_in({"tools": tools}, file), records)
    notes = tuple(_of_headers(tools, file))
    if not any(each.declared for each in found):
        notes += (f"{file}: its source was not seen, so only what it lists is checked.",)
    return [replace(each, notes=each.notes + notes) for each in found]


def _of_headers(tools: list[Json], file: str) -> Iterator[str]:
    from mcp.shared.inbound import find_invalid_x_mcp_header

    for tool in filter(lambda each: isinstance(each, dict), tools):
        if why := find_invalid_x_mcp_header(tool.get("inputSchema")):
            name = one_line(str(tool.get("name")), 60)
            yield f"{file}: clients of revision 2026-07-28 drop {name}: {one_line(why, 200)}."


def _is_url(server: str) -> bool:
    return server.lower().startswith(("http://", "https://"))


async def _listing(
    server: str, seconds: float, folder: Path | None, variables: dict[str, str]
) -> tuple[str, list[Json]]:
    """The server's name and its tools. A command gets `variables` beside the user's own."""
    import anyio

    from arena.project.mcp_transports import Meter, over_http, over_stdio  # takes about a second

    words, meter = [] if _is_url(server) else words_of(server, "--mcp"), Meter()
    shown = _shown(server, folder)
    secrets = _secrets(server, shown)
    async with Children() as children:
        try:
            with anyio.fail_after(seconds), meter.waiting:
                if not words:
                    return await _asked(over_http(server, meter))
                # It is the user's own command, so it gets the variables that their shell would.
                pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
                program = shutil.which(words[0]) if os.name == "nt" else None  # npx is npx.cmd
                process = await children.start(
                    program or words[0], *words[1:], cwd=folder, env=os.environ | variables, **pipes
                )
                return await _asked(over_stdio(process, meter))
        except Exception as error:
            what = _what_happened(error, seconds, secrets)
    if meter.is_over:
        what = f"the server sent over {MAX_FILE_BYTES >> 20} MB before it had listed its tools"
    printed = secrets.out_of_error(meter.log.decode(errors="replace"))
    if lines := [line.strip() for line in printed.splitlines() if line.strip()]:
        what += f". It last printed: {one_line(' / '.join(lines[-LAST_LINES:]), 400)}"
    raise bad_input(what, _TRY_COMMAND if words else _TRY_URL, file=shown)


async def _asked(transport: Any) -> tuple[str, list[Json]]:
    from mcp import Client

    from arena.project.mcp_transports import taking_the_tools

    tools: list[Json] = []
    async with Client(taking_the_tools(transport, tools)) as client:
        name = client.server_info.name if client.server_info else ""
        cursors: list[str | None] = [None]
        while client.server_capabilities.tools:
            cursor = (await client.list_tools(cursor=cursors[-1])).next_cursor
            if cursor is None:  # an empty one is a cursor like any other
                break
            if cursor in cursors:
                raise ValueError("its pages of tools go round in a circle")
            cursors.append(cursor)
    return name, tools


@contextmanager
def _quiet_sdk() -> Iterator[None]:
    """Silences the SDK, which logs a traceback for each stray line that a server prints."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)


def _what_happened(error: BaseException, seconds: float, secrets: Secrets) -> str:
    while members := getattr(error, "exceptions", None):
        error = members[0]
    if isinstance(error, TimeoutError):
        return f"the server did not list its tools in {seconds:g} s"
    if isinstance(error, OSError):
        return f"the server did not start: {error.strerror or error}"
    if str(error) == "Connection closed":
        return "the server ended before it listed its tools"
    said = secrets.out_of_error(str(error) or repr(error))
    return f"the server did not list its tools: {one_line(said, 300)}"


def _shown(server: str, folder: Path | None) -> str:
    """The parts that cannot be a token: a URL's host, or a command's program and files."""
    if _is_url(server):
        try:
            url = urlsplit(server)
        except ValueError:
            return "--mcp"
        return f"--mcp {url.scheme}://{url.netloc.rpartition('@')[2]}"
    program, *arguments = words_of(server, "--mcp")
    package = [word for word in arguments[:1] if _PACKAGE.fullmatch(word)]  # as after `uvx`
    files = [word for word in arguments if names_a_file(str(Path(folder or "", word)))]
    return " ".join(dict.fromkeys(["--mcp", program.partition("=")[0], *package, *files]))


def _secrets(server: str, shown: str) -> Secrets:
    """All of the server's name that is not shown, since a failing server may print it."""
    pieces = set(_PIECE.findall(f"{server} {unquote(server)}")) - set(_PIECE.findall(shown))
    values = (piece for piece in pieces if not _OPTION.fullmatch(piece))
    return Secrets((), [*values, *passwords_in(os.environ)])
