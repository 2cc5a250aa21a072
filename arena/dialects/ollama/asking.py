"""Writes a request to Ollama's /api/chat."""

from arena.dialects.common.reading import Fields
from arena.dialects.neutral import Request
from arena.dialects.openai_chat import asking as openai_chat


def write_request(request: Request) -> Fields:
    body = openai_chat.write_request(request)
    if body.pop("response_format", None):
        body["format"] = request.output.sent if request.output else "json"
    return body
