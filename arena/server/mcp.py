"""A stand-in for an MCP server: it lists a case's tools, and records the calls that arrive.

It speaks streamable HTTP with plain JSON replies and no session, which is the least that a client
must accept and the cheapest to connect to. The SDK's own server would check the arguments and
rewrite the definitions, and both must stay as they are here.
"""

import json
from collections.abc import Sequence

from arena.dialects.neutral import Response
from arena.model import Call, Json, ToolDefinition
from arena.server.http import HttpRequest

PATH = "/mcp"  # under a lane's prefix

_PARSE_ERROR, _NO_SUCH_METHOD, _BAD_PARAMETERS = -32700, -32601, -32602
# The revisions that open with `initialize`. A newer client falls back to them.
_REVISIONS = ("2025-03-26", "2025-06-18", "2025-11-25")


class McpStandIn:
    def __init__(self, tools: Sequence[ToolDefinition]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self.runs: list[Call] = []
        self.was_listed = False

    def respond(self, http: HttpRequest) -> Response:
        if http.method != "POST":  # it has no stream of its own to open, and no session to end
            return Response(405, "")
        try:
            message = json.loads(http.body)
        except ValueError:
            message = None
        if not isinstance(message, dict):
            return _reply(None, _error(_PARSE_ERROR, "The body is not one JSON-RPC message."), 400)
        if "id" not in message or "method" not in message:
            return Response(202, "")
        return _reply(message["id"], self.answer(message["method"], message.get("params") or {}))

    def answer(self, method: str, parameters: Json) -> Json:
        match method:
            case "initialize":
                return {"result": _greeting(parameters.get("protocolVersion"))}
            case "ping":
                return {"result": {}}
            case "tools/list":
                self.was_listed = True
                return {"result": {"tools": list(map(_definition, self._tools.values()))}}
            case "tools/call":
                return self._call(parameters.get("name"), parameters.get("arguments"))
        return _error(_NO_SUCH_METHOD, "Method not found")

    def _call(self, name: str, arguments: Json) -> Json:
        if name not in self._tools:
            return _error(_BAD_PARAMETERS, f"Unknown tool: {name}")
        self.runs.append(Call(name, json.dumps({} if arguments is None else arguments)))
        content = [{"type": "text", "text": self._tools[name].result}]
        return {"result": {"content": content, "isError": False}}


def _greeting(asked: Json) -> Json:
    return {
        "protocolVersion": asked if asked in _REVISIONS else _REVISIONS[-1],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "stand-in", "version": "1"},
    }


def _definition(tool: ToolDefinition) -> Json:
    described = {"description": tool.description} if tool.description else {}
    return {"name": tool.name, **described, "inputSchema": tool.schema}


def _error(code: int, message: str) -> Json:
    return {"error": {"code": code, "message": message}}


def _reply(request_id: Json, outcome: Json, status: int = 200) -> Response:
    return Response(status, json.dumps({"jsonrpc": "2.0", "id": request_id, **outcome}))
