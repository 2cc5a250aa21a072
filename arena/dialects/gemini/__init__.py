"""Gemini's generateContent, on the Developer API and on Vertex AI."""

from arena.bodies import Body
from arena.dialects.common import reading, writing
from arena.dialects.dialect import Dialect, Outgoing
from arena.dialects.gemini import asking, parameters, wire
from arena.dialects.neutral import Response


def _sdk_variables(base_url: str, key: str) -> dict[str, str]:
    addresses = dict.fromkeys(("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"), base_url)
    addresses["GEMINI_API_BASE"] = f"{base_url}/v1beta"  # as some frameworks name it
    return addresses | dict.fromkeys(("GEMINI_API_KEY", "GOOGLE_API_KEY"), key)


def _side_route(method: str, path: str, body: Body) -> Response | None:
    if method == "POST" and reading.endpoint(path).endswith(":countTokens"):
        return Response(200, writing.compact({"totalTokens": writing.tokens(len(body))}))
    if method == "POST" and path == "/token":  # for a client with Google's default credentials
        return Response(200, writing.compact({"access_token": "local-token", "expires_in": 3600}))
    return None


def _authenticate(outgoing: Outgoing, key: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


DIALECT = Dialect(
    name="gemini",
    label="Gemini",
    maker="gemini",
    is_default=True,
    default_model="gemini-3.5-flash",
    rule_books=(wire.RULE_BOOK, wire.OPENAPI_RULE_BOOK),
    handles=wire.handles,
    read_request=wire.read_request,
    read_reply=wire.read_reply,
    write_reply=wire.write_reply,
    write_error=wire.write_error,
    history_refusal=wire.history_refusal,
    base_path="",
    sdk_variables=_sdk_variables,
    side_route=_side_route,
    endpoint=wire.endpoint,
    authenticate=_authenticate,
    write_request=asking.write_request,
    with_parameters=parameters.with_parameters,
)
