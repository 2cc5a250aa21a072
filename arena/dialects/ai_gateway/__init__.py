"""AI Gateway's own protocol, which the AI SDK speaks for a model such as "openai/gpt-5"."""

from arena.dialects.ai_gateway import side_routes, wire
from arena.dialects.common import openai
from arena.dialects.dialect import Dialect

DIALECT = Dialect(
    name="ai-gateway",
    label="AI Gateway",
    maker="ai-gateway",
    has_trials=False,
    default_model=side_routes.MODEL,
    rule_books=(wire.RULE_BOOK,),
    handles=wire.handles,
    with_headers=wire.with_headers,
    read_request=wire.read_request,
    read_reply=wire.read_reply,
    write_reply=wire.write_reply,
    write_error=wire.write_error,
    history_refusal=lambda request: None,  # that is up to the host behind it
    base_path="/v4/ai",
    sdk_variables=lambda base_url, key: {},  # it has none for an address, and a key would choose it
    side_route=side_routes.answer,
    endpoint=lambda model, request: wire.PATH,
    authenticate=openai.authenticate,
    with_parameters=lambda body, wanted, target: body,  # only a trial has any
)
