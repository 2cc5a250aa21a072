"""Anthropic's Messages API."""

from arena.bodies import Body
from arena.dialects.anthropic import asking, parameters, wire
from arena.dialects.common import reading, writing
from arena.dialects.dialect import Dialect, Outgoing
from arena.dialects.neutral import Response


def _sdk_variables(base_url: str, key: str) -> dict[str, str]:
    return {
        "ANTHROPIC_BASE_URL": base_url,
        "ANTHROPIC_API_BASE": base_url,  # these two outrank it in some frameworks
        "ANTHROPIC_API_URL": base_url,
        "ANTHROPIC_API_KEY": key,
        "ANTHROPIC_VERTEX_BASE_URL": f"{base_url}/v1",
        "ANTHROPIC_BEDROCK_BASE_URL": base_url,
    }


def _side_route(method: str, path: str, body: Body) -> Response | None:
    counts = ("/messages/count_tokens", "/count-tokens:rawPredict")
    if method == "POST" and reading.endpoint(path).endswith(counts):
        return Response(200, writing.compact({"input_tokens": writing.tokens(len(body))}))
    return None


def _authenticate(outgoing: Outgoing, key: str | None) -> dict[str, str]:
    return {"x-api-key": key} if key else {}


DIALECT = Dialect(
    name="anthropic",
    label="Anthropic",
    maker="anthropic",
    is_default=True,
    default_model="claude-sonnet-4-6",
    rule_books=(wire.RULE_BOOK,),
    handles=wire.handles,
    read_request=wire.read_request,
    read_reply=wire.read_reply,
    write_reply=wire.write_reply,
    write_error=wire.write_error,
    history_refusal=wire.history_refusal,
    base_path="",
    sdk_variables=_sdk_variables,
    side_route=_side_route,
    endpoint=lambda model, request: "/v1/messages",
    authenticate=_authenticate,
    required_headers={"anthropic-version": "2023-06-01"},
    forwarded_headers=("anthropic-version", "anthropic-beta"),
    write_request=asking.write_request,
    with_parameters=parameters.with_parameters,
    lacks_parameters=("seed",),
)
