"""What an application asks a model for, read from a request alone."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from arena.dialects.neutral import Request, WireSchema
from arena.model import Schema, Slot
from arena.schema.described import with_described_constraints
from arena.traffic.channel import Channel
from arena.traffic.copies import schemas_in_prompt
from arena.traffic.tools import callable_tools

UNNAMED = "reply"


@dataclass(frozen=True)
class Ask:
    """Structured output that a request wants: its answer, or the arguments of one tool."""

    name: str
    slot: Slot
    channel: Channel
    stated: Schema | None  # None where JSON is wanted, and no schema says which
    # Where the request has been tied to the user's code:
    subject: str = ""  # its name there
    origin: str = ""  # tells apart the lines and the routes that send it
    declared: Schema | None = None

    @classmethod
    def of_tool(cls, tool: WireSchema, slot: Slot = "tool") -> "Ask":
        return cls(tool.name, slot, Channel("tool", tool, tool.name), tool.meaning)

    @cached_property
    def schema(self) -> Schema | None:
        if self.declared is not None or self.stated is None:
            return self.declared
        return with_described_constraints(self.stated)

    @property
    def label(self) -> str:
        """The name that the user knows, even if a framework sent it under another."""
        title = _title(self.stated or {})
        if self.subject or self.slot != "output" or title == UNNAMED:
            return self.subject or self.name
        # A framework may send every format under one name, which then tells none apart.
        is_named_otherwise = title.lower() not in self.name.lower().replace("_", "")
        return (
            title
            if self.channel.tool or (is_named_otherwise and title.isidentifier())
            else self.name
        )

    @cached_property
    def identity(self) -> str:
        """A key that differs for the same schema on another provider or in another mode."""
        channel = self.channel
        route = [channel.mechanism, channel.strict, channel.wire and channel.wire.rule_book]
        return json.dumps([self.name, self.slot, route, self.stated, self.origin])


@dataclass(frozen=True)
class RequestAsks:
    """All that one request asks for."""

    every: Sequence[Ask]
    answer: Ask | None
    to_call: Sequence[Ask] = ()  # the tools that the model may call


def asked(
    request: Request, output_tools: Collection[str], call_tools: Collection[str]
) -> RequestAsks:
    to_call = [Ask.of_tool(tool) for tool in callable_tools(request) if tool.name in call_tools]
    return RequestAsks(
        all_asked(request, output_tools), answer_asked(request, output_tools), to_call
    )


def answer_asked(request: Request, output_tools: Collection[str] = ()) -> Ask | None:
    """The answer that is asked for. None if prose will do, or if an ordinary tool is forced.

    `output_tools` are globs for the tools that are known to take the answer. Any other may be real
    code, whatever its name, and even if the request forces it.
    """
    may_answer_natively = request.output and not must_call_a_tool(request)
    for glob in () if may_answer_natively else output_tools:
        for tool in callable_tools(request):
            if fnmatchcase(tool.name, glob):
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


def _title(schema: Schema) -> str:
    title = schema.get("title")
    return title if isinstance(title, str) and title else UNNAMED
