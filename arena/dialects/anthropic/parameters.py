"""A target's parameters, as the Messages API spells them."""

from arena.dialects.common.parameters import copy, drop, in_json, section
from arena.dialects.common.reading import Fields
from arena.dialects.dialect import Parameters
from arena.model import Target

_CHOICES = {"auto": "auto", "required": "any"}


@in_json
def with_parameters(fields: Fields, wanted: Parameters, target: Target) -> None:
    fields["model"] = target.model  # some frameworks take "a/b" or "a:b" apart
    copy(wanted, fields, "temperature", "top_p", "max_tokens")
    if wanted.values.get("reasoning_effort") == "none":
        fields["thinking"] = {"type": "disabled"}
    elif "reasoning_effort" in wanted.values:
        copy(wanted, section(fields, "output_config"), reasoning_effort="effort")
    if wanted.values.get("output_format") is False:
        fields.pop("output_format", None)
        drop(fields, "output_config", "format")
    for tool in fields.get("tools") or ():
        if "input_schema" in tool:
            copy(wanted, tool, "strict")
    if wanted.named_tool:
        fields["tool_choice"] = {"type": "tool", "name": wanted.named_tool}
    elif wanted.tool_choice:
        fields["tool_choice"] = {"type": _CHOICES[wanted.tool_choice]}
