"""Each copy of the schema under test that a framework put in a request."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from arena.dialects.neutral import Request, WireSchema
from arena.model import CLOSING_SCHEMA, Json, Schema, Slot
from arena.schema.envelope import unwrapped
from arena.schema.metaschema import malformed
from arena.schema.tree import Tree
from arena.traffic.asker import Asker
from arena.traffic.channel import Channel, channel_under_test, other_tools
from arena.traffic.tools import callable_tools, lifted_parameter, offered_tool

_OBJECT_START = re.compile(r'(?<!\{)\{\s*"')  # a template's doubled braces are not JSON
_SCHEMA_KEYS = {"properties", "items", "prefixItems", "$ref", "anyOf", "oneOf", "allOf", "enum"}
_CLOSING_WORDS = json.dumps(CLOSING_SCHEMA["properties"]["status"]["description"])


@dataclass(frozen=True)
class Copy:
    """One occurrence of the schema under test in a request."""

    where: Literal["output", "tool", "prompt"]
    meaning: Schema  # of the answer or the arguments alone, out of any envelope
    beside: tuple[str, ...] = ()  # names and descriptions that travel with it
    wires: tuple[WireSchema, ...] = ()  # what the provider's rules apply to

    @property
    def slot(self) -> Slot:
        return "tool" if self.where == "tool" else "output"


def copies_in(request: Request, asker: Asker) -> list[Copy]:
    """The request's copies of the schema under test: those on the wire, then in the prompt."""
    channel = channel_under_test(request, asker)
    return [*_on_the_wire(request, channel, asker), *_in_the_prompt(request, asker)]


def schemas_in_prompt(request: Request) -> list[Schema]:
    """Each well-formed schema of an object that the prompt spells out."""
    texts = (message.text for message in request.messages if message.role in ("system", "user"))
    found = (value for text in texts for value in _objects(text))
    return [value for value in found if _names_members(value) and not malformed(value)]


def _names_members(value: dict[str, Json]) -> bool:
    members = value.get("properties")
    return isinstance(members, dict) and any(isinstance(each, dict) for each in members.values())


def _on_the_wire(request: Request, channel: Channel, asker: Asker) -> Iterator[Copy]:
    if channel.wire is None:
        return
    wires = [channel.wire]
    if channel.tool and asker.slot == "output" and not channel.envelope:
        wires = other_tools(request, asker)  # a union may go out as one tool for each branch
        # A union may go out as one tool for each branch.
        ordinary = [offered_tool(request, name) for name in asker.tools]
        wires = [tool for tool in callable_tools(request) if tool not in ordinary]
    words = [w.meaning.get(key) for w in wires for key in ("title", "description")]
    words += [text for wire in wires for text in (wire.name, wire.description)]
    meaning = unwrapped(channel.wire.meaning, channel.key)
    if len(wires) > 1:
        branches = ({"$id": f"urn:tool:{n}", **wire.meaning} for n, wire in enumerate(wires))
        meaning = {"anyOf": list(branches)}
    if asker.slot == "tool":
        meaning = _under_its_parameter(meaning, asker.schema)
    beside = tuple(text for text in words if isinstance(text, str))
    yield Copy("tool" if channel.tool else "output", meaning, beside, tuple(wires))


def _under_its_parameter(sent: Schema, given: Schema) -> Schema:
    """The schema with any members that a framework lifted back under their parameter."""
    if not (name := lifted_parameter(sent, given)) or malformed(sent):
        return sent
    members = {name: {"$id": "urn:parameter", **sent}}
    closed = {"required": [name], "additionalProperties": False}
    return {"type": "object", "properties": members, **closed}


def _in_the_prompt(request: Request, asker: Asker) -> Iterator[Copy]:
    """The JSON object that is most like the schema: prompts hold examples of other schemas too."""
    texts = (message.text for message in request.messages if message.role in ("system", "user"))
    found = [value for text in texts for value in _objects(text) if value.keys() & _SCHEMA_KEYS]
    if asker.slot == "tool":
        found = [value for value in found if _CLOSING_WORDS not in json.dumps(value)]
    elif asker.schema_in_prompt:  # the harness's own, which a framework may repeat
        found = [value for value in found if value != asker.schema]
    names = _names(asker.schema)
    schemas = (_unwrapped(value, asker, names) for value in found)
    alike = [s for s in schemas if (_names(s) & names if names else not _names(s))]
    if alike:
        yield Copy("prompt", min(alike, key=lambda schema: len(_names(schema) ^ names)))


def _objects(text: str) -> Iterator[dict[str, Json]]:
    decoder, position = json.JSONDecoder(), 0
    while start := _OBJECT_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            # Past all that was read: a part of a broken object is not a copy.
            position = max(getattr(error, "pos", len(text)), start.end())
        else:
            yield value


def _names(schema: Schema) -> set[str]:
    return {name for node in Tree(schema).nodes for name in node.properties}


def _unwrapped(schema: Schema, asker: Asker, names: set[str]) -> Schema:
    members = schema.get("properties")
    for key in (envelope.key for envelope in asker.envelopes if envelope.key not in names):
        if isinstance(members, dict) and list(members) == [key] and isinstance(members[key], dict):
            words = {"description": schema["description"]} if "description" in schema else {}
            return words | unwrapped(schema, key)
    return schema
