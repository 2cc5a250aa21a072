"""The flaws of a request as it was sent, for when its schemas' source is not known."""

from collections.abc import Iterable, Iterator

from arena.dialects.neutral import Request, WireSchema
from arena.model import Schema, Slot
from arena.results import Caution, Flaw, Verdict
from arena.schema import fields, rules
from arena.schema.metaschema import malformed
from arena.schema.rules import RuleFinding, requests
from arena.schema.tree import Tree

VERDICT_BY_EFFECT: dict[str, Verdict] = {"refused": "rejected", "ignored": "ignored"}


def flaws_as_sent(wire: WireSchema, slot: Slot, model: str) -> list[Flaw]:
    by_rule = flaws_by_rule(requests.about_a_schema(wire, slot, model), wire.sent)
    return [*_emptied(wire, slot), *by_rule]


def flaws_together(request: Request) -> list[Flaw]:
    """What the provider refuses in the request's settings, or in its schemas only in sum."""
    return flaws_by_rule(requests.about_the_whole(request), {})


def enforced(wire: WireSchema, slot: Slot) -> Schema:
    """The schema that the provider enforces on a reply."""
    if not wire.strict:
        return {}
    return rules.as_enforced(wire.sent, wire.rule_book, strict=True, slot=slot)


def flaws_by_rule(found: Iterable[RuleFinding], sent: Schema) -> list[Flaw]:
    return [
        flaw_by_rule(each, VERDICT_BY_EFFECT[each.effect], fields.field_at(sent, each.pointer))
        for each in found
        if each.effect in VERDICT_BY_EFFECT
    ]


def flaw_by_rule(found: RuleFinding, verdict: Verdict, field: str) -> Flaw:
    flaw: Flaw = {
        "verdict": verdict,
        "pointer": found.pointer,
        "keyword": found.keyword,
        "message": found.message,
        "rule": found.rule,
        "fix": found.fix,
        "field": field,
    }
    if found.source.settings:
        flaw["settings"] = list(found.source.settings)
    return flaw


def caution(found: RuleFinding, field: str) -> Caution | None:
    """The rule's finding as a caution, if its effect is one."""
    if found.effect not in ("uncallable", "maybe_uncallable", "doubtful", "unknown"):
        return None
    return {
        "effect": found.effect,
        "rule": found.rule,
        "field": field,
        "keyword": found.keyword,
        "message": found.message,
        "fix": found.fix,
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
