"""Writes a request to Converse."""

import json

from arena.dialects.anthropic.asking import THINKING
from arena.dialects.common.reading import Fields
from arena.dialects.neutral import Request, WireSchema


def write_request(request: Request) -> Fields:
    said = [{"role": each.role, "content": [{"text": each.text}]} for each in request.messages]
    body: Fields = {"messages": said}
    if request.tools:
        body["toolConfig"] = {"tools": [{"toolSpec": _spec(tool)} for tool in request.tools]}
    if output := request.output:
        structure = {"jsonSchema": {"name": output.name, "schema": json.dumps(output.sent)}}
        body["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": structure}}
    if request.thinking:
        body["additionalModelRequestFields"] = {"thinking": THINKING}
    return body


def _spec(wire: WireSchema) -> Fields:
    named = {"name": wire.name, "description": wire.description}
    strict = {"strict": True} if wire.strict else {}
    return {**named, "inputSchema": {"json": wire.sent}, **strict}
