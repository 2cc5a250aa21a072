"""What an application asks a model for, read from a request alone."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from arena.dialects.neutral import Request, WireSchema
from arena.model import Schema, Slot
from arena.schema.described import with_described_constraints
from arena.traffic.channel import Channel
from arena.traffic.copies import schemas_in_prompt
from arena.traffic.tools import callable_tools

UNNAMED = "reply"

# What frameworks call the tool that has no body, and only takes the answer.
_FOR_THE_ANSWER = re.compile(
    r"final_(result(_\w+)?|answer|output)|structured_output|set_model_response|json(_tool_call)?"
)
_A_CLASS = re.compile(r"[A-Z][a-z][A-Za-z0-9]*")
_AN_ACTION = re.compile(
    r"(Add|Book|Call|Cancel|Charge|Create|Delete|Drop|Edit|Exec(ute)?|Fetch|Get|Issue|Pay|Post"
    r"|Read|Refund|Remove|Run|Save|Search|Send|Set|Transfer|Update|Write|Bash|Shell)(?![a-z])"
)


@dataclass(frozen=True)
class Ask:
    """Structured output that a request wants: its answer, or the arguments of one tool."""

    name: str
    slot: Slot
    channel: Channel
    stated: Schema | None  # None where JSON is wanted, and no schema says which

    @classmethod
    def of_tool(cls, tool: WireSchema, slot: Slot = "tool") -> "Ask":
        return cls(tool.name, slot, Channel("tool", tool, tool.name), tool.meaning)

    @cached_property
    def schema(self) -> Schema | None:
        return None if self.stated is None else with_described_constraints(self.stated)

    @property
    def label(self) -> str:
        """What its author calls it, where a framework gave the tool a name of its own."""
        title = _title(self.stated or {})
        return title if _FOR_THE_ANSWER.fullmatch(self.name) and title != UNNAMED else self.name

    @cached_property
    def identity(self) -> str:
        """Another provider or mode makes another thing of the same schema."""
        channel = self.channel
        route = [channel.mechanism, channel.strict, channel.wire and channel.wire.rule_book]
        return json.dumps([self.name, self.slot, route, self.stated])


def answer_asked(request: Request, output_tools: Collection[str] = ()) -> Ask | None:
    """None where prose will do, or where only a tool of the application's may be called."""
    if tool := _tool_for_the_answer(request, output_tools):
        return Ask.of_tool(tool, "output")
    if must_call_a_tool(request):
        return None
    if wire := request.output:
        name = wire.name or _title(wire.meaning)
        return Ask(name, "output", Channel("json_schema", wire), wire.meaning)
    channel = Channel("json_object" if request.json_object else "prompt")
    if schemas := schemas_in_prompt(request):
        return Ask(_title(schemas[-1]), "output", channel, schemas[-1])
    prompts = (message.text for message in request.messages if message.role in ("system", "user"))
    if request.json_object or any(re.search(r"\bjson\b", text, re.I) for text in prompts):
        return Ask(UNNAMED, "output", channel, None)
    return None


def all_asked(request: Request, output_tools: Collection[str] = ()) -> list[Ask]:
    """The answer, and then every other schema that the request carries."""
    answer = answer_asked(request, output_tools)
    asks = [answer] if answer else []
    for slot, wire in request.schemas:
        if answer and wire is answer.channel.wire:
            continue
        if slot == "tool":
            asks.append(Ask.of_tool(wire))
        else:
            name = wire.name or _title(wire.meaning)
            asks.append(Ask(name, slot, Channel("json_schema", wire), wire.meaning))
    return asks


def must_call_a_tool(request: Request) -> bool:
    return request.tool_choice == "required" and bool(request.tools)


def _tool_for_the_answer(request: Request, named: Collection[str]) -> WireSchema | None:
    """Any other tool may be real code, so a doubt means None."""
    offered = callable_tools(request)
    if chosen := next((tool for tool in offered if tool.name in named), None):
        return chosen
    if not offered or (request.output and not must_call_a_tool(request)):
        return None
    if usual := next((tool for tool in offered if _FOR_THE_ANSWER.fullmatch(tool.name)), None):
        return usual
    if not must_call_a_tool(request):
        return None
    if request.named_tool and len(request.tools) == 1:
        return offered[0]
    # A class among functions, where frameworks put the one for the answer.
    classes = [tool for tool in request.tools if _A_CLASS.fullmatch(tool.name)]
    if classes == offered[-1:] and not _AN_ACTION.match(classes[0].name):
        return classes[0]
    return None


def _title(schema: Schema) -> str:
    title = schema.get("title")
    return title if isinstance(title, str) and title else UNNAMED
