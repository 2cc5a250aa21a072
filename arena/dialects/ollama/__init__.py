"""Ollama: /api/chat, /api/generate, and its own version of OpenAI's chat completions."""

from arena.dialects.common import openai
from arena.dialects.dialect import Dialect
from arena.dialects.ollama import asking, parameters, side_routes, wire


def _sdk_variables(base_url: str, key: str) -> dict[str, str]:
    return {
        "OLLAMA_HOST": base_url,
        "OLLAMA_API_BASE": base_url,  # as some frameworks name it
        "OLLAMA_BASE_URL": f"{base_url}/v1",  # for clients of the OpenAI-compatible route
    }


DIALECT = Dialect(
    name="ollama",
    label="Ollama",
    maker="ollama",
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
    endpoint=lambda model, request: request.route or wire.CHAT,
    authenticate=openai.authenticate,
    write_request=asking.write_request,
    with_parameters=parameters.with_parameters,
)
