"""Anthropic's Messages API."""

from arena.dialects.anthropic import asking, parameters, side_routes, wire
from arena.dialects.dialect import Dialect, Outgoing


def _sdk_variables(base_url: str, key: str) -> dict[str, str]:
    return {
        "ANTHROPIC_BASE_URL": base_url,
        "ANTHROPIC_API_BASE": base_url,  # these two outrank it in some frameworks
        "ANTHROPIC_API_URL": base_url,
        "ANTHROPIC_API_KEY": key,
        "ANTHROPIC_VERTEX_BASE_URL": f"{base_url}/v1",
        "ANTHROPIC_BEDROCK_BASE_URL": base_url,
    }


def _authenticate(outgoing: Outgoing, key: str | None) -> dict[str, str]:
    return {"x-api-key": key} if key else {}


DIALECT = Dialect(
    name="anthropic",
    label="Anthropic",
    maker="anthropic",
    is_default=True,
    default_model=side_routes.MODEL,
    rule_books=(wire.RULE_BOOK,),
    handles=wire.handles,
    read_request=wire.read_request,
    read_reply=wire.read_reply,
    write_reply=wire.write_reply,
    write_error=wire.write_error,
    history_refusal=wire.history_refusal,
    base_path="",
    sdk_variables=_sdk_variables,
    side_route=side_routes.answer,
    endpoint=lambda model, request: "/v1/messages",
    authenticate=_authenticate,
    required_headers={"anthropic-version": "2023-06-01"},
    forwarded_headers=("anthropic-version", "anthropic-beta"),
    write_request=asking.write_request,
    with_parameters=parameters.with_parameters,
    lacks_parameters=("seed",),
)
