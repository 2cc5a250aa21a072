"""Writes a request to generateContent."""

from arena.dialects.common.reading import Fields
from arena.dialects.gemini.wire import RULE_BOOK
from arena.dialects.neutral import Request, WireSchema


def write_request(request: Request) -> Fields:
    said = [{"role": each.role, "parts": [{"text": each.text}]} for each in request.messages]
    config: Fields = {}
    body: Fields = {"contents": said, "generationConfig": config}
    if request.tools:
        body["tools"] = [{"functionDeclarations": list(map(_declaration, request.tools))}]
    if any(tool.strict for tool in request.tools):
        body["toolConfig"] = {"functionCallingConfig": {"mode": "VALIDATED"}}
    if request.output or request.json_object:
        config["responseMimeType"] = "application/json"
    if output := request.output:
        is_json_schema = output.rule_book == RULE_BOOK
        config["responseJsonSchema" if is_json_schema else "responseSchema"] = output.sent
    return body


def _declaration(wire: WireSchema) -> Fields:
    key = "parametersJsonSchema" if wire.rule_book == RULE_BOOK else "parameters"
    return {"name": wire.name, "description": wire.description, key: wire.sent}
