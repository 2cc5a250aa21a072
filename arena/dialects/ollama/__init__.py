"""Ollama: /api/chat, /api/generate, and its own version of OpenAI's chat completions."""

import os
from ipaddress import ip_address

from arena.dialects.common import openai
from arena.dialects.dialect import Dialect, Host
from arena.dialects.ollama import parameters, side_routes, wire

_PORT = 11434
_KEY_ENV = "OLLAMA_API_KEY"


def _sdk_variables(base_url: str, key: str) -> dict[str, str]:
    return {
        "OLLAMA_HOST": base_url,
        "OLLAMA_API_BASE": base_url,  # as some frameworks name it
        "OLLAMA_BASE_URL": f"{base_url}/v1",  # for clients of the OpenAI-compatible route
    }


def _base_url() -> str:
    """OLLAMA_HOST may lack its scheme, and then its port too. A key leaves only encrypted."""
    given = os.environ.get("OLLAMA_HOST", "").strip() or "127.0.0.1"
    if "://" in given:
        return given
    host, slash, path = given.partition("/")
    name, _, port = host.rpartition(":")
    if not (":" in host and port.isdigit()):
        name, port = host, ""
    has_key = bool(os.environ.get(_KEY_ENV, "").strip())
    if name == "ollama.com" or port == "443" or (has_key and not _is_local(name)):
        return f"https://{given}"
    return f"http://{name}:{port or _PORT}{slash}{path}"


def _is_local(name: str) -> bool:
    try:
        address = ip_address(name.strip("[]"))
    except ValueError:
        return name in ("localhost", "")
    return address.is_loopback or address.is_unspecified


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
    hosts=(Host("ollama", None, (_KEY_ENV,), find_url=_base_url, without_key=lambda: None),),
    endpoint=lambda model, request: request.route,
    authenticate=openai.authenticate,
    with_parameters=parameters.with_parameters,
)
