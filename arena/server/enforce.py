"""What a real provider adds: it refuses some requests, and constrains replies when asked to."""

import json
import re
from contextlib import suppress
from functools import lru_cache

from arena.dialects.dialect import Dialect
from arena.dialects.neutral import CannotCarryError, Request
from arena.model import Schema, Slot
from arena.traffic.channel import Channel

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def refusal(request: Request, dialect: Dialect) -> str | None:
    from arena.schema.rules import requests

    return requests.refusal(request) or dialect.history_refusal(request)


def constrained(answer: str, channel: Channel, model: str) -> str:
    """The nearest answer that fits the schema on the wire, which may be weaker than the user's."""
    from arena.schema import rules
    from arena.schema.envelope import unwrapped
    from arena.schema.values import nearest

    wire, envelope = channel.wire, channel.envelope
    if envelope and (envelope.text or envelope.quoted):
        return answer  # the decoder sees one string, and no structure inside it
    if channel.mechanism == "json_object":
        return nearest.nearest_json(answer)
    if wire is None or not wire.strict:
        return answer
    slot: Slot = "tool" if channel.tool else "output"
    enforced = rules.as_enforced(wire.sent, wire.rule_book, strict=True, slot=slot)
    if rules.lets_capitals_differ(wire.rule_book, slot, model):
        _allow_capitals_of(answer, enforced)
    fitted = _nearest(answer, json.dumps(unwrapped(enforced, channel.key)))
    if fitted is None:
        raise CannotCarryError("no value was found that fits the schema on the wire")
    return fitted


def _allow_capitals_of(answer: str, schema: Schema) -> None:
    """Adds to each `enum` and `const` the answer's own spelling of the strings that it lists."""
    from arena.schema.tree import Tree

    written: dict[str, set[str]] = {}
    for quoted in _STRING.findall(answer):
        with suppress(ValueError):
            text = json.loads(quoted)
            written.setdefault(text.lower(), set()).add(text)
    for node in Tree(schema).nodes:
        listed = [node.schema["const"]] if "const" in node.schema else node.listed("enum")
        texts = [value for value in listed if isinstance(value, str)]
        if others := {s for text in texts for s in written.get(text.lower(), ())} - set(texts):
            node.schema.pop("const", None)
            node.schema["enum"] = [*listed, *sorted(others)]


@lru_cache(maxsize=4096)
def _nearest(answer: str, schema_text: str) -> str | None:
    from arena.schema.values import nearest

    return nearest.nearest(answer, json.loads(schema_text))
