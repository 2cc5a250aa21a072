"""A target's parameters, as Converse spells them. The model is in the path."""

from arena.dialects.common.parameters import copy, drop, in_json, section
from arena.dialects.common.reading import Fields
from arena.dialects.dialect import Parameters
from arena.model import Target

_CHOICES = {"auto": "auto", "required": "any"}


@in_json
def with_parameters(fields: Fields, wanted: Parameters, target: Target) -> None:
    if wanted.values.keys() & {"temperature", "top_p", "max_tokens"}:
        config = section(fields, "inferenceConfig")
        copy(wanted, config, "temperature", top_p="topP", max_tokens="maxTokens")
    if wanted.values.get("reasoning_effort") == "none":
        drop(fields, "additionalModelRequestFields", "thinking")
    elif "reasoning_effort" in wanted.values:
        copy(wanted, section(fields, "outputConfig"), reasoning_effort="effort")
    if wanted.values.get("output_format") is False:
        drop(fields, "outputConfig", "textFormat")
    if tools := fields.get("toolConfig"):
        _for_tools(tools, wanted)


def _for_tools(config: Fields, wanted: Parameters) -> None:
    for tool in config.get("tools") or ():
        if "toolSpec" in tool:
            copy(wanted, tool["toolSpec"], "strict")
    if wanted.named_tool:
        config["toolChoice"] = {"tool": {"name": wanted.named_tool}}
    elif wanted.tool_choice:
        config["toolChoice"] = {_CHOICES[wanted.tool_choice]: {}}
