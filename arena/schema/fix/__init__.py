"""Rewrites a schema until providers accept it, with the repair that each rule names."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from arena.model import Schema, Slot
from arena.schema.fix.draft import Change, Draft
from arena.schema.fix.prepare import prepare
from arena.schema.fix.repairs import REPAIRS
from arena.schema.rules import Finding, findings
from arena.schema.tree import Node

__all__ = ["Change", "Fixed", "fix"]

MAX_ROUNDS = 500


@dataclass(frozen=True)
class Fixed:
    schema: Schema
    changes: tuple[Change, ...]
    left: tuple[Finding, ...]  # what is still refused, or ignored


def fix(schema: Schema, providers: Sequence[str], *, strict: bool, slot: Slot) -> Fixed:
    """`schema` must have passed `check_schema`. One that needs no repair comes back as it is."""

    def troubles(current: Schema) -> list[Finding]:
        found = (f for p in providers for f in findings(current, p, strict=strict, slot=slot))
        return [f for f in found if f.effect in ("refused", "ignored")]

    left = troubles(schema)
    first = next((f for f in left if f.effect == "refused" or f.source.repair), None)
    if first is None:
        return Fixed(schema, (), tuple(left))
    draft = Draft(schema, first.source)
    prepare(draft)
    seen: set[int] = set()  # providers can contradict each other, and undo each other's repairs
    while len(seen) < MAX_ROUNDS and (state := hash(json.dumps(draft.schema))) not in seen:
        seen.add(state)
        _repair_some(draft, troubles(draft.schema))
        draft.refresh()
    return Fixed(draft.schema, tuple(dict.fromkeys(draft.changes)), tuple(troubles(draft.schema)))


def _repair_some(draft: Draft, found: list[Finding]) -> None:
    """Applies the first repair that is called for, wherever the findings still hold."""
    for name, repair in REPAIRS.items():
        edited: set[Node] = set()
        for finding in (f for f in found if f.source.repair == name):
            node, noted = draft.tree.at(finding.pointer), len(draft.changes)
            if edited.isdisjoint(node.lineage()):
                draft.rule = finding.source
                repair(draft, node, finding.keyword)
                edited.update(draft.tree.at(change.pointer) for change in draft.changes[noted:])
        if edited:
            return
