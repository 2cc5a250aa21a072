"""What a rule can look for in the request around the schemas. A rule's `settings` names these."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from arena.dialects.neutral import Message, Request, WireSchema

# Fields that name something on the server, which adds to the request.
_ADDS_TOOLS = {"prompt", "agent_reference", "agent"}
_ADDS_MESSAGES = {*_ADDS_TOOLS, "previous_response_id", "conversation"}


@dataclass(frozen=True)
class Setting:
    is_in: Callable[[Request], object]  # whether a request has it
    add: Callable[[Request, WireSchema], Request]  # for a rule's example, with a plain schema


def _forces_a_missing_tool(request: Request) -> bool:
    name = request.named_tool
    if name is None or any(tool.name == name for tool in request.tools):
        return False
    if _ADDS_TOOLS.intersection(request.body or ()):
        return False
    # The API's own tools, such as its web search, are in the body and not among `tools`.
    return json.dumps(request.body).count(json.dumps(name)) == 1


def _is_free_to_call(request: Request) -> bool:
    return bool(request.tools) and request.tool_choice == "auto"


def _has_a_strict_tool(request: Request) -> bool:
    return any(tool.strict for tool in request.tools)


def _lacks_the_word_json(request: Request) -> bool:
    if _ADDS_MESSAGES.intersection(request.body or ()):
        return False
    return not any("json" in message.text.lower() for message in request.messages)


SETTINGS = {
    "tools": Setting(
        lambda request: request.tools and request.tool_choice != "none",
        lambda request, wire: replace(request, tools=(wire,)),
    ),
    "plain_tools": Setting(  # which the model is free to call or not
        lambda request: _is_free_to_call(request) and not _has_a_strict_tool(request),
        lambda request, wire: replace(request, tools=(replace(wire, strict=False),)),
    ),
    "strict_tools": Setting(  # likewise, and at least one is strict
        lambda request: _is_free_to_call(request) and _has_a_strict_tool(request),
        lambda request, wire: replace(request, tools=(replace(wire, strict=True),)),
    ),
    "unforced_tools": Setting(
        _is_free_to_call,
        lambda request, wire: replace(request, tools=(wire,)),
    ),
    "forced_tool": Setting(
        lambda request: request.tool_choice == "required",
        lambda request, wire: replace(request, tools=(wire,), tool_choice="required"),
    ),
    "missing_tool": Setting(
        _forces_a_missing_tool,
        lambda request, wire: replace(
            request, tools=(wire,), tool_choice="required", named_tool="absent"
        ),
    ),
    "format": Setting(
        lambda request: request.output,
        lambda request, wire: replace(request, output=wire),
    ),
    "json_mode": Setting(
        lambda request: request.json_object,
        lambda request, _: replace(request, json_object=True),
    ),
    "any_format": Setting(
        lambda request: request.output or request.json_object,
        lambda request, wire: replace(request, output=wire),
    ),
    "no_json_word": Setting(
        _lacks_the_word_json,
        lambda request, _: replace(request, messages=(Message("user", "Say yes."),)),
    ),
    "stream": Setting(
        lambda request: request.stream,
        lambda request, _: replace(request, stream=True),
    ),
    "thinking": Setting(
        lambda request: request.thinking,
        lambda request, _: replace(request, thinking=True),
    ),
    "thinking_not_off": Setting(  # for a model that thinks unless it is told not to
        lambda request: request.thinking is not False,
        lambda request, _: request,
    ),
}
