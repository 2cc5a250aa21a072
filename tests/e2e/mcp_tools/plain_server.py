"""An MCP server on no SDK, for what the SDK would not let a server do."""

import json
import subprocess
import sys
from pathlib import Path

MODE = sys.argv[1]
while MODE in ("stdout", "stderr"):
    getattr(sys, MODE).write("z" * 2**16)
if MODE == "parent":
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    Path("started").touch()
    child.wait()


def tool(name, n, **schema):
    return {"name": name, "inputSchema": {**schema, "properties": {"n": {"type": "integer", **n}}}}


LAST = [tool("untyped", {}), tool("headed", {"x-mcp-header": "two words"}, type="object")]
PAGES = {None: {"tools": [tool("first", {}, type="object")], "nextCursor": ""}, "": {"tools": LAST}}

for request in map(json.loads, sys.stdin):
    given = request.get("params", {})
    if request["method"] == "initialize":
        about = {"serverInfo": {"name": "plain", "version": "1"}, "capabilities": {"tools": {}}}
        answer = {"result": {"protocolVersion": given["protocolVersion"], **about}}
    elif request["method"] == "tools/list":
        answer = {"result": PAGES[given.get("cursor")]}
    else:
        answer = {"error": {"code": -32601, "message": "unknown"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
