"""The flaws of a schema as it was sent, for when its source is not known."""

from collections.abc import Iterator

from arena.dialects.neutral import Request, WireSchema
from arena.model import Schema, Slot
from arena.results import Flaw, Verdict
from arena.schema import fields, rules
from arena.schema.metaschema import malformed
from arena.schema.tree import Tree

VERDICT_BY_EFFECT: dict[str, Verdict] = {"refused": "rejected", "ignored": "ignored"}


def flaws_as_sent(wire: WireSchema, slot: Slot, model: str) -> list[Flaw]:
    return [*_emptied(wire, slot), *_by_rule(wire, slot, model)]


def flaws_together(request: Request) -> list[Flaw]:
    """The provider's limits that the request's schemas exceed only in sum."""
    sent = [(w.sent, w.rule_book, w.strict, slot, w.name) for slot, w in request.schemas]
    return [flaw_by_rule(each, "rejected", "") for each in rules.over_limits(sent, request.model)]


def enforced(wire: WireSchema, slot: Slot) -> Schema:
    """The schema that the provider enforces on a reply."""
    if not wire.strict:
        return {}
    return rules.as_enforced(wire.sent, wire.rule_book, strict=True, slot=slot)


def _by_rule(wire: WireSchema, slot: Slot, model: str) -> Iterator[Flaw]:
    for each in rules.findings(
        wire.sent, wire.rule_book, strict=wire.strict, slot=slot, name=wire.name, model=model
    ):
        if verdict := VERDICT_BY_EFFECT.get(each.effect):
            yield flaw_by_rule(each, verdict, fields.field_at(wire.sent, each.pointer))


def flaw_by_rule(found: rules.RuleFinding, verdict: Verdict, field: str) -> Flaw:
    return {
        "verdict": verdict,
        "pointer": found.pointer,
        "keyword": found.keyword,
        "message": found.message,
        "rule": found.rule,
        "fix": found.fix,
        "field": field,
    }


def _emptied(wire: WireSchema, slot: Slot) -> Iterator[Flaw]:
    """A flaw for each object that names no member and allows none, as a closed map does."""
    if malformed(wire.meaning):
        return
    schema = enforced(wire, slot)
    for node in Tree(schema).nodes:
        is_closed = node.schema.get("additionalProperties") is False
        has_members = node.properties or node.schema.get("patternProperties")
        field = fields.field_at(schema, node.pointer)
        if is_closed and field and "object" in node.types and not has_members:
            yield {
                "verdict": "tightened",
                "pointer": node.pointer,
                "keyword": "additionalProperties",
                "message": "it is sent as an object that allows no keys",
                "fix": "use a list of objects with a `key` and a `value` in place of the map.",
                "field": field,
                "emptied": True,
            }
