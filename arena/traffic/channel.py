"""How a request wants its answer: as text, through a tool, or inside an envelope."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from string import Template

from arena import scorer
from arena.dialects.neutral import CannotCarryError, Request, WireSchema
from arena.model import Envelope
from arena.results import Mechanism
from arena.scoring.validation import UncheckableError
from arena.traffic.asker import Asker
from arena.traffic.tools import callable_tools, is_named, offered_tool, only_property


@dataclass(frozen=True)
class Channel:
    """The part of a reply in which a request wants its answer."""

    mechanism: Mechanism
    wire: WireSchema | None = None  # the schema on the wire that describes the answer
    tool: str | None = None  # the tool that the answer travels through
    envelope: Envelope | None = None

    @property
    def strict(self) -> bool:
        return self.wire is not None and self.wire.strict

    @property
    def key(self) -> str | None:
        """The member that holds the answer, if the framework wraps it."""
        return self.envelope.key if self.envelope else None

    def wrap(self, payload: str) -> str:
        """The payload's own bytes in the envelope, which stays whole even if they are cut off."""
        envelope = self.envelope
        if envelope is None:
            return payload
        if envelope.key is not None:
            inner = json.dumps(payload, ensure_ascii=False) if envelope.quoted else payload
            payload = _under_key(envelope.key, inner)
        return fill(envelope, envelope.text, payload) if envelope.text else payload


def _under_key(key: str, payload: str) -> str:
    """The payload under `key`, with any fence or prose left around the whole object."""
    spans = _records(payload) or [(0, len(payload))]
    for start, end in reversed(spans):
        payload = f"{payload[:start]}{{{json.dumps(key)}: {payload[start:end]}}}{payload[end:]}"
    return payload


def _records(text: str) -> list[tuple[int, int]]:
    """The spans of whole objects and arrays, unless the text is a string or opens a broken one."""
    spans: list[tuple[int, int]] = []
    if text.lstrip().startswith('"'):
        return spans
    for opening in re.finditer(r"[{\[]", text):
        if spans and opening.start() < spans[-1][1]:
            continue
        try:
            spans.append((opening.start(), json.JSONDecoder().raw_decode(text, opening.start())[1]))
        except (ValueError, RecursionError):
            if not spans:
                break
    return spans


def fill(envelope: Envelope, template: str, payload: str, tool: str = "") -> str:
    for text in envelope.cannot_carry:
        if text in payload:
            raise CannotCarryError(f"the framework's envelope cannot hold {text!r}")
    keywords = _keywords(payload) if "$keywords" in template else ""
    values = {"payload": payload, "python": repr(payload), "keywords": keywords, "tool": tool}
    return Template(template).substitute(values)


def _keywords(payload: str) -> str:
    with suppress(ValueError):  # not JSON, or NaN, which has no literal
        arguments = json.loads(payload)
        if isinstance(arguments, dict) and ast.literal_eval(repr(arguments)) == arguments:
            return repr(arguments)
    raise CannotCarryError("the entry calls tools from Python, which takes a JSON object alone")


def channel_under_test(request: Request, asker: Asker) -> Channel:
    """The channel of `asker.schema`: the output, or the input of the tool under test."""
    if asker.slot == "output":
        return output_channel(request, asker)
    tool = offered_tool(request, asker.tools[0])
    return Channel("tool", tool, tool.name) if tool else Channel("prompt")


def other_tools(request: Request, asker: Asker) -> list[WireSchema]:
    """The callable tools that are not ordinary ones, so that they may take the answer."""
    offered = callable_tools(request)
    return [t for t in offered if not any(is_named(t.name, name) for name in asker.tools)]


def output_channel(request: Request, asker: Asker, answer: str = "") -> Channel:
    """The channel for the answer. Among several output tools, it takes one that `answer` fits."""
    others = other_tools(request, asker)
    plain = _unenveloped(request, others if asker.has_output_tools else [], answer)
    for envelope in asker.envelopes:
        if envelope.when and not any(envelope.when in m.text for m in request.messages):
            continue
        if envelope.without_schema and plain.mechanism != "prompt":
            continue
        if envelope.tool:
            tool = next((tool for tool in others if tool.name == envelope.tool), None)
            if tool and envelope.quoted:  # a string parameter carries no schema
                return Channel("prompt", None, tool.name, envelope)
            if tool:
                return Channel("tool", tool, tool.name, envelope)
        elif envelope.when or not envelope.key or _wraps(request, plain.wire, envelope.key, asker):
            return Channel(plain.mechanism, plain.wire, plain.tool, envelope)
    return plain


def _unenveloped(request: Request, output_tools: list[WireSchema], answer: str) -> Channel:
    if output_tools and (request.output is None or request.tool_choice == "required"):
        several = len(output_tools) > 1
        tool = next((t for t in output_tools if several and fits(t, answer)), output_tools[0])
        return Channel("tool", tool, tool.name)
    if request.output:
        return Channel("json_schema", request.output)
    return Channel("json_object" if request.json_object else "prompt")


def fits(tool: WireSchema, answer: str) -> bool:
    found = scorer.extract_json(answer)
    try:
        return found is not None and scorer.is_valid(tool.meaning, found.value)
    except UncheckableError:
        return False


def _wraps(request: Request, wire: WireSchema | None, key: str, asker: Asker) -> bool:
    """Whether the framework put the schema under `key`, on the wire or else in the prompt."""
    if only_property(asker.output_schema) == key:
        return False
    if wire is not None:
        return only_property(wire.meaning) == key
    requires = re.compile(rf'"required":\s*\[\s*{re.escape(json.dumps(key))}\s*\]').search
    in_prompt = any(requires(message.text) for message in request.messages)
    return in_prompt and not requires(json.dumps(asker.output_schema))
