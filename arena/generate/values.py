"""The values that a check serves: valid ones, and ones with a single thing wrong."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem

from arena import scorer
from arena.generate.accepted import Acceptor, path_of
from arena.model import Json, Schema, Slot
from arena.schema import fields
from arena.schema.keywords import takes_no_arguments
from arena.schema.tree import root_of
from arena.schema.values import causes
from arena.schema.values.examples import Example, examples
from arena.schema.values.positions import replaced
from arena.schema.values.search import NOTHING
from arena.schema.values.violations import Violation, null_for_optional, violations

MOST_TO_BEND = 24  # derived values that are bent to a class
MOST_FOR_THE_CLASS = 3
_OWN_CODE = ("value_error", "assertion_error")


@dataclass(frozen=True)
class Objected:
    """A value that fits the class's JSON Schema, and that the class rejects."""

    value: Json
    field: str
    why: str


@dataclass(frozen=True)
class Values:
    valid: Sequence[Example]  # empty if the class accepts none that was found
    invalid: Sequence[Violation] = ()  # each was made from one of `valid`
    invalid_found: int = 0  # before the limit
    objected: Sequence[Objected] = ()
    unreached: Sequence[str] = ()  # fields that no value which the class accepts holds
    lax: Sequence[tuple[str, Json]] = ()  # a field, and a value whose `true` there the class takes
    takes_field_names: bool = False  # the class accepts a field's own name beside its alias


def derive(
    schema: Schema, slot: Slot, given: Sequence[Json], limit: int, acceptor: Acceptor | None
) -> Values:
    """`limit` is of violations. Valid values get a quarter of it, and those that these need."""
    if slot == "tool" and takes_no_arguments(schema):
        return Values([Example({}, "minimal", title="no arguments")])
    listed = schema.get("examples") if acceptor else None
    valid = list(examples(schema, [*given, *(listed if isinstance(listed, list) else ())]))
    invalid = violations(schema, given)
    unreached: list[str] = []
    if acceptor:
        valid, everywhere = _bent(valid[:MOST_TO_BEND], acceptor), invalid
        bases = [example.value for example in valid]
        if not valid:
            return Values((), objected=_objected(acceptor, None))
        invalid = violations(schema, bases, only_given=True)
        held = {fields.field_at(schema, each.pointer) for each in invalid}
        wanted = (fields.field_at(schema, each.pointer) for each in everywhere)
        unreached = [field for field in dict.fromkeys(wanted) if field not in held]
    if slot == "tool":  # arguments that are no object say least, so only if they are all
        invalid = [each for each in invalid if isinstance(each.value, dict)] or invalid
    invalid += filter(None, [null_for_optional(schema, valid[0].value)])
    chosen = _most_telling(invalid, limit)
    if acceptor:
        chosen = [_with_no_other_fault(each, acceptor) for each in chosen]
    most_valid = max(limit // 4, len(given), 2)
    needed = {json.dumps(each.base, sort_keys=True) for each in chosen}
    valid = [
        example
        for place, example in enumerate(valid)
        if place < most_valid or json.dumps(example.value, sort_keys=True) in needed
    ]
    values = Values(valid, chosen, len(invalid), unreached=unreached)
    if acceptor is None:
        return values
    return replace(
        values,
        objected=_objected(acceptor, valid[0].value),
        lax=_true_for_integers(acceptor, valid[0].value) if slot == "tool" else (),
        takes_field_names=_takes_field_names(acceptor, valid[0].value),
    )


def _true_for_integers(acceptor: Acceptor, valid: Json) -> list[tuple[str, Json]]:
    members = valid.items() if isinstance(valid, dict) else ()
    tried = [(name, valid | {name: True}) for name, member in members if type(member) is int]
    bad = (each for each in tried if not scorer.is_valid(acceptor.schema, each[1]))
    return [each for each in bad if not acceptor.objections_to(each[1])][:MOST_FOR_THE_CLASS]


def _takes_field_names(acceptor: Acceptor, valid: Json) -> bool:
    """Whether the class reads its own dump by name back, with nothing lost."""
    (first,) = acceptor.read([valid])
    if not first.get("aliases"):
        return False
    (again,) = acceptor.read([json.loads(first["forms"][-1])])
    return again.get("forms") == first["forms"]


def _bent(derived: Sequence[Example], acceptor: Acceptor) -> list[Example]:
    found: dict[str, Example] = {}
    for example in derived:
        if (value := acceptor.accepted(example.value)) is not NOTHING:
            found.setdefault(json.dumps(value, sort_keys=True), replace(example, value=value))
    return list(found.values())


def _objected(acceptor: Acceptor, accepted: Json) -> list[Objected]:
    """One for each field: where possible, the accepted value with that part as it was derived."""
    found: dict[str, Objected] = {}
    for derived, objection in acceptor.objections:
        path = path_of(derived, objection)
        field, value = fields.field_in(acceptor.schema, derived, path), derived
        if field in found:
            continue
        if path_of(accepted, objection) == path:
            alone = replaced(accepted, path, reduce(getitem, path, derived))
            if scorer.is_valid(acceptor.schema, alone) and acceptor.objections_to(alone):
                value = alone
        found[field] = Objected(value, field, objection["message"].removeprefix("Value error, "))
    return list(found.values())[:MOST_FOR_THE_CLASS]


def _with_no_other_fault(violation: Violation, acceptor: Acceptor) -> Violation:
    """A validator that sums a list would reject a repeated item for a reason of its own."""
    objections = acceptor.objections_to(violation.value)
    if not objections or any(each["kind"] not in _OWN_CODE for each in objections):
        return violation

    def faults(value: Json) -> list[tuple[Json, ...]]:
        return [
            (each.path, each.keyword) for each in causes.causes_of(root_of(acceptor.schema), value)
        ]

    own = faults(violation.value)
    if any(path_of(violation.value, each) == own[0][0] for each in objections):
        return violation  # the class objects to that very place
    value = acceptor.mended(violation.value, lambda other: faults(other) == own)
    return violation if value is NOTHING else replace(violation, value=value, intended=None)


def _most_telling(invalid: Sequence[Violation], limit: int) -> list[Violation]:
    """One of each keyword before a second of any, so that types cannot crowd out the rest."""
    seen: Counter[str] = Counter()
    turns = []
    for index, violation in enumerate(invalid):
        seen[violation.keyword] += 1
        turns.append((seen[violation.keyword], index))
    return [invalid[index] for index in sorted(index for _, index in sorted(turns)[:limit])]
