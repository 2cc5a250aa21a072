"""Ollama: /api/chat, /api/generate, and its own version of OpenAI's chat completions."""

import os

from arena.dialects.common import openai
from arena.dialects.dialect import Dialect, Host
from arena.dialects.ollama import parameters, side_routes, wire

_PORT = 11434


def _sdk_variables(base_url: str, key: str) -> dict[str, str]:
    return {
        "OLLAMA_HOST": base_url,
        "OLLAMA_API_BASE": base_url,  # as some frameworks name it
        "OLLAMA_BASE_URL": f"{base_url}/v1",  # for clients of the OpenAI-compatible route
    }


def _base_url() -> str:
    """OLLAMA_HOST may lack its scheme, and then its port too."""
    given = os.environ.get("OLLAMA_HOST", "").strip() or "127.0.0.1"
    if "://" in given:
        return given
    host, slash, path = given.partition("/")
    has_port = host.rpartition(":")[2].isdigit() and ":" in host
    return f"http://{host if has_port else f'{host}:{_PORT}'}{slash}{path}"


DIALECT = Dialect(
    name="ollama",
    default_model=side_routes.MODEL,
    rule_books=(wire.RULE_BOOK,),
    handles=wire.handles,
    read_request=wire.read_request,
    read_reply=wire.read_reply,
    write_reply=wire.write_reply,
    write_error=wire.write_error,
    history_refusal=lambda request: None,  # it takes messages in any order
    base_path=openai.OLLAMA_BASE_PATH,
    sdk_variables=_sdk_variables,
    side_route=side_routes.answer,
    hosts=(
        Host("ollama", None, ("OLLAMA_API_KEY",), find_url=_base_url, without_key=lambda: None),
    ),
    endpoint=lambda model, request: request.route,
    authenticate=openai.authenticate,
    with_parameters=parameters.with_parameters,
)
