"""What OpenAI's two endpoints share."""

from typing import Literal

from arena.dialects.common import reading
from arena.dialects.common.reading import Fields, get, need
from arena.dialects.common.writing import compact
from arena.dialects.dialect import Outgoing
from arena.dialects.neutral import Response, WireSchema
from arena.model import Json, Schema

Choice = Literal["auto", "required", "none"]


OLLAMA_BASE_PATH = "/ollama"  # chat completions under it are the Ollama dialect's

ROLES: dict[str, Literal["system", "user", "assistant", "tool"]] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
}
_CHOICES: dict[str, Choice] = {
    "auto": "auto",
    "required": "required",
    "any": "required",  # Mistral's word
    "none": "none",
}
_ERRORS = {  # type and code
    401: ("invalid_request_error", "invalid_api_key"),
    429: ("requests", "rate_limit_exceeded"),
}


def sdk_variables(base_url: str, key: str) -> dict[str, str]:
    return {
        "OPENAI_BASE_URL": base_url,
        "OPENAI_API_BASE": base_url,  # the older name, which some frameworks still read
        "OPENAI_API_KEY": key,
        "AZURE_OPENAI_ENDPOINT": base_url.removesuffix("/v1"),
        "AZURE_OPENAI_API_KEY": key,
        "AZURE_API_BASE": base_url.removesuffix("/v1"),  # as some frameworks name them
        "AZURE_API_KEY": key,
    }


def authenticate(outgoing: Outgoing, key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def wire_schema(fields: Fields, schema: Schema, rule_book: str) -> WireSchema:
    return WireSchema(
        sent=schema,
        meaning=schema,
        rule_book=rule_book,
        strict=get(fields, "strict", bool),
        name=need(fields, "name", str),
        description=get(fields, "description", str),
    )


def tool_choice(choice: Json) -> tuple[Choice, str | None]:
    """Chat nests the details under a key named for the choice's type; Responses does not."""
    if choice is None or isinstance(choice, str):
        return _CHOICES[choice or "auto"], None
    kind = need(choice, "type", str)
    details = choice.get(kind, choice)
    if kind == "function":
        return "required", need(details, "name", str)
    if kind != "allowed_tools":
        return "required", None
    mode, allowed = _CHOICES[details["mode"]], get(details, "tools", list)
    return tool_choice(allowed[0]) if mode == "required" and len(allowed) == 1 else (mode, None)


def thinking(fields: Fields, effort: Json) -> bool | None:
    """Whether thinking is switched on or off, by the reasoning effort or by a host's own field."""
    return False if effort == "none" else reading.thinking(fields)


def write_error(status: int, message: str) -> Response:
    usual = ("server_error" if status >= 500 else "invalid_request_error", None)
    kind, code = _ERRORS.get(status, usual)
    error = {"message": message, "type": kind, "param": None, "code": code}
    return Response(status, compact({"error": error}))
