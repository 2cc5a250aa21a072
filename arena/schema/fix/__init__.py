"""Rewrites a schema until providers accept it, with the repair that each rule names."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from arena.inert import one_line
from arena.model import Schema, Slot
from arena.schema.fix.draft import Change, Draft
from arena.schema.fix.prepare import prepare
from arena.schema.fix.repairs import REPAIRS
from arena.schema.rules import Finding, findings
from arena.schema.tree import Node
from arena.schema.witness import compare

__all__ = ["Change", "Fixed", "fix"]

MAX_ROUNDS = 500
MAX_SHOWN = 3  # values that fitted before the repairs, and do not now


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
    _note_values_lost(schema, draft)
    return Fixed(draft.schema, tuple(dict.fromkeys(draft.changes)), tuple(troubles(draft.schema)))


def _note_values_lost(original: Schema, draft: Draft) -> None:
    """Giving a keyword up can also shut values out, as under `not`, so the result is tried."""
    kinds = {change.kind for change in draft.changes}
    if "given up" not in kinds or "reshaped" in kinds:
        return  # after a reshaping, no value of the old form is meant to fit
    rule = next(change.rule for change in draft.changes if change.kind == "given up")
    differences = compare(original, draft.schema).differences
    lost = {d.witness: d for d in differences if d.verdict == "tightened" and not d.minor}
    for witness, difference in islice(lost.items(), MAX_SHOWN):
        what = f"{one_line(witness or '', 120)} no longer fits: {one_line(difference.message, 80)}"
        draft.changes.append(Change(difference.pointer, rule, "tightened", what))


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
