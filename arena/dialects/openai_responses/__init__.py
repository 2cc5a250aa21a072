"""OpenAI's Responses API."""

from arena.dialects.common import openai
from arena.dialects.dialect import Dialect
from arena.dialects.openai_chat import side_routes
from arena.dialects.openai_responses import asking, parameters, wire

DIALECT = Dialect(
    name="openai-responses",
    label="OpenAI Responses",
    maker="openai",
    is_default=True,
    default_model=side_routes.MODEL,
    rule_books=(wire.RULE_BOOK,),
    handles=wire.handles,
    read_request=wire.read_request,
    read_reply=wire.read_reply,
    write_reply=wire.write_reply,
    write_error=openai.write_error,
    history_refusal=wire.history_refusal,
    base_path="/v1",
    sdk_variables=openai.sdk_variables,
    side_route=side_routes.answer,
    endpoint=lambda model, request: "/responses",
    authenticate=openai.authenticate,
    forwarded_headers=("openai-beta",),
    write_request=asking.write_request,
    with_parameters=parameters.with_parameters,
    lacks_parameters=("seed",),
)
