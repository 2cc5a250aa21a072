"""Writes a request to the Responses API."""

from arena.dialects.common.reading import Fields
from arena.dialects.neutral import AUTO_SUFFIX, Request, WireSchema


def write_request(request: Request) -> Fields:
    body: Fields = {
        "input": [{"role": each.role, "content": each.text} for each in request.messages],
        "stream": request.stream,
        "store": False,
    }
    if request.tools:
        body["tools"] = [
            {"type": "function", **_named(tool), "parameters": tool.sent} for tool in request.tools
        ]
    if output := request.output:
        body["text"] = {"format": {"type": "json_schema", **_named(output), "schema": output.sent}}
    if request.json_object:
        body["text"] = {"format": {"type": "json_object"}}
    return body


def _named(wire: WireSchema) -> Fields:
    strict = {} if wire.rule_book.endswith(AUTO_SUFFIX) else {"strict": wire.strict}
    return {"name": wire.name, "description": wire.description, **strict}
