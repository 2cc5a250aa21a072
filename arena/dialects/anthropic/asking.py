"""Writes a request to the Messages API."""

from arena.dialects.common.reading import Fields
from arena.dialects.neutral import LEAST_THINKING_TOKENS, Request, WireSchema

THINKING = {"type": "enabled", "budget_tokens": LEAST_THINKING_TOKENS}


def write_request(request: Request) -> Fields:
    body: Fields = {
        "messages": [{"role": each.role, "content": each.text} for each in request.messages],
        "stream": request.stream,
    }
    if request.tools:
        body["tools"] = list(map(_tool, request.tools))
    if request.output:
        body["output_config"] = {"format": {"type": "json_schema", "schema": request.output.sent}}
    if request.thinking:
        body["thinking"] = THINKING
    return body


def _tool(wire: WireSchema) -> Fields:
    strict = {"strict": True} if wire.strict else {}
    return {"name": wire.name, "description": wire.description, "input_schema": wire.sent, **strict}
