"""Rewrites a schema until providers accept it, with the repair that each rule names."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from arena.escaping import one_line
from arena.model import Schema, Slot
from arena.schema.compare import compare
from arena.schema.fix.prepare import prepare
from arena.schema.fix.repairs import REPAIRS
from arena.schema.fix.rewrite import Change, Rewrite
from arena.schema.rules import RuleFinding, findings
from arena.schema.tree import Node

__all__ = ["Change", "Fixed", "fix"]

MAX_ROUNDS = 500
MAX_SHOWN = 3  # values that fitted before the repairs, and do not now


@dataclass(frozen=True)
class Fixed:
    schema: Schema
    changes: tuple[Change, ...]
    left: tuple[RuleFinding, ...]  # what is still refused, or ignored


def fix(
    schema: Schema, providers: Sequence[str], *, strict: bool, slot: Slot, model: str = ""
) -> Fixed:
    """Rewrites a valid schema until these rule books accept it. One that they do is unchanged."""

    def troubles(current: Schema) -> list[RuleFinding]:
        found = (
            f
            for p in providers
            for f in findings(current, p, strict=strict, slot=slot, model=model)
        )
        return [f for f in found if f.effect in ("refused", "doubtful", "ignored")]

    left = troubles(schema)
    first = next((f for f in left if f.effect == "refused" or f.source.repair), None)
    if first is None:
        return Fixed(schema, (), tuple(left))
    rewrite = Rewrite(schema, first.source)
    prepare(rewrite)
    seen: set[int] = set()  # providers can contradict each other, and undo each other's repairs
    while len(seen) < MAX_ROUNDS and (state := hash(json.dumps(rewrite.schema))) not in seen:
        seen.add(state)
        _repair_some(rewrite, troubles(rewrite.schema))
        rewrite.refresh()
    _note_values_lost(schema, rewrite)
    return Fixed(
        rewrite.schema, tuple(dict.fromkeys(rewrite.changes)), tuple(troubles(rewrite.schema))
    )


def _note_values_lost(original: Schema, rewrite: Rewrite) -> None:
    """Giving a keyword up can also shut values out, as under `not`, so the result is tried."""
    kinds = {change.kind for change in rewrite.changes}
    if "given up" not in kinds or "reshaped" in kinds:
        return  # after a reshaping, no value of the old form is meant to fit
    rule = next(change.rule for change in rewrite.changes if change.kind == "given up")
    differences = compare(original, rewrite.schema).differences
    lost = {d.witness: d for d in differences if d.verdict == "tightened" and not d.minor}
    for witness, difference in islice(lost.items(), MAX_SHOWN):
        what = f"{one_line(witness or '', 120)} no longer fits: {one_line(difference.message, 80)}"
        rewrite.changes.append(Change(difference.pointer, rule, "tightened", what))


def _repair_some(rewrite: Rewrite, found: list[RuleFinding]) -> None:
    """Applies the first repair that is called for, wherever the findings still hold."""
    for name, repair in REPAIRS.items():
        edited: set[Node] = set()
        for finding in (f for f in found if f.source.repair == name):
            node, noted = rewrite.tree.at(finding.pointer), len(rewrite.changes)
            if edited.isdisjoint(node.lineage()):
                rewrite.rule = finding.source
                repair(rewrite, node, finding.keyword)
                edited.update(rewrite.tree.at(change.pointer) for change in rewrite.changes[noted:])
        if edited:
            return
