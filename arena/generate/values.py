"""The values that a check of a named type serves: valid ones, and a choice of its faults."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from operator import getitem

from arena import scorer
from arena.generate.accepted import MOST_TO_BEND, Acceptor, listed_examples, path_of
from arena.generate.faults import TRUE, Fault, every_fault, with_no_other_fault
from arena.generate.saving import as_json
from arena.model import Json, Schema, Slot
from arena.schema import fields
from arena.schema.keywords import takes_no_arguments
from arena.schema.values.examples import Example, examples
from arena.schema.values.positions import replaced
from arena.schema.values.search import NOTHING
from arena.schema.values.violations import violations

MOST_FOR_THE_CLASS = 3


@dataclass(frozen=True)
class Objected:
    """A value that fits the class's JSON Schema, and that the class rejects."""

    value: Json
    field: str
    why: str


@dataclass(frozen=True)
class Values:
    valid: Sequence[Example]  # empty if the class accepts none that was found
    invalid: Sequence[Fault] = ()  # each was made from one of `valid`
    invalid_found: int = 0  # before the limit
    objected: Sequence[Objected] = ()
    unreached: Sequence[str] = ()  # fields that no value which the class accepts holds
    lax: Sequence[Fault] = ()  # each has `true` for a number, and the class takes it
    takes_field_names: bool = False  # the class accepts a field's own name beside its alias


def derive(
    schema: Schema, slot: Slot, given: Sequence[Json], limit: int, acceptor: Acceptor | None
) -> Values:
    """The valid and invalid values to serve.

    `limit` caps the invalid ones. The valid ones get a quarter of it, plus those that the invalid
    ones are made from.
    """
    if slot == "tool" and takes_no_arguments(schema):
        return Values([Example({}, "minimal", title="no arguments")])
    valid = list(examples(schema, [*given, *(listed_examples(schema) if acceptor else ())]))
    if acceptor and not (valid := _bent(valid[:MOST_TO_BEND], acceptor)):
        return Values((), objected=_objected(acceptor, None))
    faults = every_fault(schema, [example.value for example in valid], slot)
    invalid = [each for each in faults if each.sort != TRUE]
    chosen, most_valid = invalid[:limit], max(limit // 4, len(given), 2)
    needed = {each.valid for each in chosen}
    valid = [
        example
        for place, example in enumerate(valid)
        if place < most_valid or as_json(example.value) in needed
    ]
    if acceptor is None:
        return Values(valid, chosen, len(invalid))
    trues = (each for each in faults if each.sort == TRUE)
    lax = (each for each in trues if not acceptor.objections_to(json.loads(each.answer or "")))
    return Values(
        valid,
        [with_no_other_fault(each, acceptor) for each in chosen],
        len(invalid),
        objected=_objected(acceptor, valid[0].value),
        unreached=_unreached(schema, given, invalid),
        lax=list(islice(lax, MOST_FOR_THE_CLASS)),
        takes_field_names=_takes_field_names(acceptor, valid[0].value),
    )


def _unreached(schema: Schema, given: Sequence[Json], faults: Sequence[Fault]) -> list[str]:
    """The fields with a constraint that some value breaks, though none that the class accepts."""
    held = {"", *(fields.field_at(schema, each.pointer) for each in faults)}
    wanted = (fields.field_at(schema, each.pointer) for each in violations(schema, given))
    return [field for field in dict.fromkeys(wanted) if field not in held]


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
