"""Writes a request to chat completions."""

from arena.dialects.common.reading import Fields
from arena.dialects.neutral import Request, WireSchema


def write_request(request: Request) -> Fields:
    body: Fields = {
        "messages": [{"role": each.role, "content": each.text} for each in request.messages],
        "stream": request.stream,
    }
    if request.tools:
        functions = (_named(tool) | {"parameters": tool.sent} for tool in request.tools)
        body["tools"] = [{"type": "function", "function": each} for each in functions]
    if output := request.output:
        wanted = _named(output) | {"schema": output.sent}
        body["response_format"] = {"type": "json_schema", "json_schema": wanted}
    if request.json_object:
        body["response_format"] = {"type": "json_object"}
    return body


def _named(wire: WireSchema) -> Fields:
    strict = {"strict": True} if wire.strict else {}  # some hosts know no such field
    return {"name": wire.name, "description": wire.description, **strict}
