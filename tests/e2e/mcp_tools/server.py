"""An MCP server on the official SDK, two tools to a page. Its arguments make it misbehave."""

import os
import sys
import time
from pathlib import Path

MODE = sys.argv[1]
if MODE == "silent":
    Path(sys.argv[2]).write_text(str(os.getpid()))
    time.sleep(600)
if MODE == "exits":
    sys.exit("TRACKER_TOKEN is not set")
if MODE == "prints":
    print("Starting up…", flush=True)

import anyio  # noqa: E402
from mcp import types  # noqa: E402
from mcp.server import Server  # noqa: E402
from mcp.server.stdio import stdio_server  # noqa: E402

SCHEMA = {"type": "object", "properties": {"n": {"type": ["integer", "null"], "default": None}}}
TOOLS = [types.Tool(name=f"tool_{number}", input_schema=SCHEMA) for number in range(5)]


async def list_tools(_, parameters):
    start = int(parameters.cursor or 0) if parameters else 0
    following = str(start + 2) if start + 2 < len(TOOLS) else None
    cursor = "2" if MODE == "circles" else following
    return types.ListToolsResult(tools=TOOLS[start : start + 2], next_cursor=cursor)


async def call_tool(*_):
    Path(sys.argv[2]).write_text("a tool was called")
    return types.CallToolResult(content=[])


server = Server("tracker", on_list_tools=list_tools, on_call_tool=call_tool)


async def serve():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if MODE == "http":
    import uvicorn

    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", fd=int(sys.argv[2]))
else:
    anyio.run(serve)
