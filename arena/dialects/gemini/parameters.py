"""A target's parameters, as generateContent spells them. The model is in the path."""

from arena.dialects.common.parameters import copy, in_json, section
from arena.dialects.common.reading import Fields
from arena.dialects.dialect import Parameters
from arena.dialects.gemini.openapi import camel_case
from arena.model import Target

_MODES = {"auto": "AUTO", "required": "ANY"}
_OUTPUT_FIELDS = ("responseMimeType", "responseSchema", "responseJsonSchema", "responseFormat")


@in_json
def with_parameters(fields: Fields, wanted: Parameters, target: Target) -> None:
    config = _section(fields, "generationConfig")
    copy(wanted, config, "temperature", "seed", top_p="topP", max_tokens="maxOutputTokens")
    effort = wanted.values.get("reasoning_effort")
    if effort == "none":
        config["thinkingConfig"] = {"thinkingBudget": 0}
    elif effort:
        config["thinkingConfig"] = {"thinkingLevel": effort.upper()}
    if wanted.values.get("output_format") is False:
        for name in _OUTPUT_FIELDS:
            config.pop(name, None)
    if not config:
        del fields["generationConfig"]
    if fields.get("tools") and (wanted.tool_choice or "strict" in wanted.values):
        _set_mode(_section(_section(fields, "toolConfig"), "functionCallingConfig"), wanted)


def _set_mode(calling: Fields, wanted: Parameters) -> None:
    if wanted.tool_choice:
        calling.clear()
        calling["mode"] = _MODES[wanted.tool_choice]
    if wanted.named_tool:
        calling["allowedFunctionNames"] = [wanted.named_tool]
    if "strict" in wanted.values and calling.get("mode") not in ("ANY", "NONE"):
        calling["mode"] = "VALIDATED" if wanted.values["strict"] else "AUTO"


def _section(fields: Fields, name: str) -> Fields:
    """A section with its keys in camelCase. The API refuses a field given in both spellings."""
    given = [fields.pop(key) or {} for key in list(fields) if camel_case(key) == name]
    fields[name] = {camel_case(key): value for one in given for key, value in one.items()}
    return section(fields, name)
