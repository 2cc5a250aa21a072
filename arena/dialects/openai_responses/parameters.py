"""A target's parameters, as the Responses API spells them."""

from arena.dialects.common.parameters import copy, drop, in_json, section
from arena.dialects.common.reading import Fields
from arena.dialects.dialect import Parameters
from arena.model import Target


@in_json
def with_parameters(fields: Fields, wanted: Parameters, target: Target) -> None:
    fields["model"] = target.model  # some frameworks take "a/b" or "a:b" apart
    copy(wanted, fields, "temperature", "top_p", max_tokens="max_output_tokens")
    if "reasoning_effort" in wanted.values:
        copy(wanted, section(fields, "reasoning"), reasoning_effort="effort")
    if wanted.values.get("output_format") is False:
        drop(fields, "text", "format")
    output = (fields.get("text") or {}).get("format") or {}
    for holder in [*(fields.get("tools") or ()), output]:
        if holder.get("type") in ("function", "json_schema"):
            copy(wanted, holder, "strict")
    if wanted.named_tool:
        fields["tool_choice"] = {"type": "function", "name": wanted.named_tool}
    elif wanted.tool_choice:
        fields["tool_choice"] = wanted.tool_choice
