"""Writes a target's parameters into a request, so that they hold through any entry."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress

from arena import dialects
from arena.dialects.channel import offered_tool
from arena.dialects.gemini_openapi import camel_case
from arena.dialects.neutral import MalformedError, Request
from arena.model import Json, Trial

Fields = dict[str, Json]


def shaped(trial: Trial, path: str, body: str, *, has_replied: bool = False) -> str:
    """The request as it is sent on. One that needs no change keeps its bytes."""
    target = trial.target
    with suppress(MalformedError):  # which the provider reports when it reads the request
        request = dialects.BY_NAME[target.dialect].read_request(path, body)
        wanted = _wanted(trial, request, has_replied)
        fields = json.loads(body)
        _WRITERS[target.dialect](fields, wanted, target.provider)
        if target.dialect != "gemini":
            fields["model"] = target.model  # some frameworks take "a/b" or "a:b" apart
        _merge(fields, wanted.get("body", {}))
        return body if fields == request.body else json.dumps(fields)
    return body


def _wanted(trial: Trial, request: Request, has_replied: bool) -> Fields:
    wanted = {**trial.case.parameters, **trial.target.parameters}
    if "seed" in wanted:
        wanted["seed"] += trial.repeat  # or every repeat would be the same trial
    choice = wanted.pop("tool_choice", None)
    ours = [found for tool in trial.case.tools if (found := offered_tool(request, tool.name))]
    # Forced on every turn, a model could never answer.
    if choice and ours and not has_replied:
        # "required" alone would let the model escape to a tool that the framework added.
        crowded = choice == "required" and len(ours) == 1 < len(request.tools)
        wanted["forced"] = choice != "auto"
        wanted["named"] = ours[0].name if choice == "named" or crowded else None
    return wanted


def _openai_chat(fields: Fields, wanted: Fields, provider: str) -> None:
    _copy(wanted, fields, "temperature", "top_p", "seed")
    if "max_tokens" in wanted:
        names = ("max_completion_tokens", "max_tokens")
        for name in names:
            fields.pop(name, None)
        fields[names[provider != "openai"]] = wanted["max_tokens"]
    if "reasoning_effort" in wanted and provider == "openrouter":
        _section(fields, "reasoning")["effort"] = wanted["reasoning_effort"]
    else:
        _copy(wanted, fields, "reasoning_effort")
    if provider == "openrouter":  # or a host may drop the very parameter that is under test
        _section(fields, "provider")["require_parameters"] = True
    if "host" in wanted:
        _section(fields, "provider").update(order=[wanted["host"]], allow_fallbacks=False)
    if wanted.get("output_format") is False:
        fields.pop("response_format", None)
    functions = [tool.get("function") for tool in fields.get("tools") or ()]
    _set_strict(wanted, *functions, (fields.get("response_format") or {}).get("json_schema"))
    if "forced" in wanted:
        named = wanted["named"] and {"type": "function", "function": {"name": wanted["named"]}}
        fields["tool_choice"] = named or ("required" if wanted["forced"] else "auto")


def _openai_responses(fields: Fields, wanted: Fields, provider: str) -> None:
    _copy(wanted, fields, "temperature", "top_p", max_tokens="max_output_tokens")
    if "reasoning_effort" in wanted:
        _section(fields, "reasoning")["effort"] = wanted["reasoning_effort"]
    if wanted.get("output_format") is False:
        _drop(fields, "text", "format")
    holders = [*(fields.get("tools") or ()), (fields.get("text") or {}).get("format") or {}]
    _set_strict(wanted, *(one for one in holders if one.get("type") in ("function", "json_schema")))
    if "forced" in wanted:
        named = wanted["named"] and {"type": "function", "name": wanted["named"]}
        fields["tool_choice"] = named or ("required" if wanted["forced"] else "auto")


def _anthropic(fields: Fields, wanted: Fields, provider: str) -> None:
    _copy(wanted, fields, "temperature", "top_p", "max_tokens")
    if wanted.get("reasoning_effort") == "none":
        fields["thinking"] = {"type": "disabled"}
    elif "reasoning_effort" in wanted:
        _section(fields, "output_config")["effort"] = wanted["reasoning_effort"]
    if wanted.get("output_format") is False:
        fields.pop("output_format", None)
        _drop(fields, "output_config", "format")
    _set_strict(wanted, *(tool for tool in fields.get("tools") or () if "input_schema" in tool))
    if "forced" in wanted:
        named = wanted["named"] and {"type": "tool", "name": wanted["named"]}
        fields["tool_choice"] = named or {"type": "any" if wanted["forced"] else "auto"}


def _gemini(fields: Fields, wanted: Fields, provider: str) -> None:
    config = _gemini_section(fields, "generationConfig")
    _copy(wanted, config, "temperature", "seed", top_p="topP", max_tokens="maxOutputTokens")
    if effort := wanted.get("reasoning_effort"):
        level = {"thinkingBudget": 0} if effort == "none" else {"thinkingLevel": effort.upper()}
        config["thinkingConfig"] = level
    if wanted.get("output_format") is False:
        for name in ("responseMimeType", "responseSchema", "responseJsonSchema", "responseFormat"):
            config.pop(name, None)
    if not config:
        del fields["generationConfig"]
    if fields.get("tools") and ("forced" in wanted or "strict" in wanted):
        calling = _gemini_section(_gemini_section(fields, "toolConfig"), "functionCallingConfig")
        if "forced" in wanted:
            calling.clear()
            calling["mode"] = "ANY" if wanted["forced"] else "AUTO"
            calling.update({"allowedFunctionNames": [wanted["named"]]} if wanted["named"] else {})
        if "strict" in wanted and calling.get("mode") not in ("ANY", "NONE"):
            calling["mode"] = "VALIDATED" if wanted["strict"] else "AUTO"


_WRITERS: dict[str, Callable[[Fields, Fields, str], None]] = {
    "openai-chat": _openai_chat,
    "openai-responses": _openai_responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
}


def _copy(wanted: Fields, into: Fields, *same: str, **renamed: str) -> None:
    names = {name: name for name in same} | renamed
    into.update({theirs: wanted[ours] for ours, theirs in names.items() if ours in wanted})


def _set_strict(wanted: Fields, *holders: Fields | None) -> None:
    for holder in filter(None, holders):
        _copy(wanted, holder, "strict")


def _section(fields: Fields, name: str) -> Fields:
    section: Fields = fields.get(name) or {}
    fields[name] = section
    return section


def _gemini_section(fields: Fields, name: str) -> Fields:
    """Each field has two spellings, and the API refuses one that is given in both."""
    given = [fields.pop(key) or {} for key in list(fields) if camel_case(key) == name]
    fields[name] = {camel_case(key): value for one in given for key, value in one.items()}
    return _section(fields, name)


def _drop(fields: Fields, section: str, name: str) -> None:
    _section(fields, section).pop(name, None)
    if not fields[section]:
        del fields[section]


def _merge(fields: Fields, extra: Mapping[str, Json]) -> None:
    for name, value in extra.items():
        if isinstance(value, dict) and isinstance(fields.get(name), dict):
            _merge(fields[name], value)
        else:
            fields[name] = value
