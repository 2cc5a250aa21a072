"""Gemini's generateContent, on the Developer API and on Vertex AI."""

from arena.dialects.dialect import Dialect, Outgoing
from arena.dialects.gemini import asking, parameters, side_routes, wire


def _sdk_variables(base_url: str, key: str) -> dict[str, str]:
    addresses = dict.fromkeys(("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"), base_url)
    addresses["GEMINI_API_BASE"] = f"{base_url}/v1beta"  # as some frameworks name it
    return addresses | dict.fromkeys(("GEMINI_API_KEY", "GOOGLE_API_KEY"), key)


def _authenticate(outgoing: Outgoing, key: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


DIALECT = Dialect(
    name="gemini",
    label="Gemini",
    maker="gemini",
    is_default=True,
    default_model=side_routes.MODEL,
    rule_books=(wire.RULE_BOOK, wire.OPENAPI_RULE_BOOK),
    handles=wire.handles,
    read_request=wire.read_request,
    read_reply=wire.read_reply,
    write_reply=wire.write_reply,
    write_error=wire.write_error,
    history_refusal=wire.history_refusal,
    base_path="",
    sdk_variables=_sdk_variables,
    side_route=side_routes.answer,
    endpoint=wire.endpoint,
    authenticate=_authenticate,
    write_request=asking.write_request,
    with_parameters=parameters.with_parameters,
)
