"""A target's parameters, as chat completions and the routers that speak it spell them."""

from arena.dialects.common.parameters import copy, in_json, section
from arena.dialects.common.reading import Fields
from arena.dialects.dialect import Parameters
from arena.model import Target


@in_json
def with_parameters(fields: Fields, wanted: Parameters, target: Target) -> None:
    fields["model"] = target.model  # some frameworks take "a/b" or "a:b" apart
    copy(wanted, fields, "temperature", "top_p", "seed")
    if "max_tokens" in wanted.values:
        fields.pop("max_completion_tokens", None)
        fields.pop("max_tokens", None)
    copy(wanted, fields, "max_tokens", "reasoning_effort")
    if "host" in wanted.values:
        section(fields, "provider").update(order=[wanted.values["host"]], allow_fallbacks=False)
    if wanted.values.get("output_format") is False:
        fields.pop("response_format", None)
    functions = [tool.get("function") for tool in fields.get("tools") or ()]
    output = (fields.get("response_format") or {}).get("json_schema")
    for holder in filter(None, [*functions, output]):
        copy(wanted, holder, "strict")
    if wanted.named_tool:
        fields["tool_choice"] = {"type": "function", "function": {"name": wanted.named_tool}}
    elif wanted.tool_choice:
        fields["tool_choice"] = wanted.tool_choice
