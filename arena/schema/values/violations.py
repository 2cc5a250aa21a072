"""Invalid values derived from a schema: one for each constraint that can be broken."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from arena.model import Json, Schema
from arena.schema import effort
from arena.schema.tree import Node, Nodes, root_of
from arena.schema.values.breaking import Constraint, breaking_values, constraints
from arena.schema.values.examples import examples, examples_of
from arena.schema.values.positions import Position, Visits, positions
from arena.schema.values.search import NOTHING
from arena.schema.values.shapes import type_of
from arena.scoring.subschemas import JsonPath
from arena.scoring.validation import UncheckableError

MAX_VIOLATIONS = 2_000
MAX_PARTS = 60  # of a value, in which a shared definition is broken again
MAX_STALLS = 3  # each may have waited for a pattern's time limit


@dataclass(frozen=True)
class Violation:
    value: Json
    pointer: str  # of the constraint, in the schema
    keyword: str
    path: JsonPath  # in `base`, of the part that is wrong or missing
    intended: str | None = None  # what a correct repair gives, as JSON text
    base: Json = None  # the valid value that it was made from


@effort.limited()
def violations(schema: Schema | bool, given: Sequence[Json] = ()) -> list[Violation]:
    """Invalid values. Each is a valid one with one change, which the scorer then rejects."""
    return violations_of(schema, (example.value for example in examples(schema, given)))


@effort.limited()
def violations_of(
    schema: Schema | bool, valid: Iterable[Json], *, each_use: bool = False
) -> list[Violation]:
    """The violations that can be made from these values.

    A definition that several fields share is broken in one of them, or with `each_use` in all.
    """
    found: dict[tuple[str, JsonPath], Violation] = {}
    written: set[str] = set()
    stalls = 0
    root = root_of(schema)
    for position, constraint in _targets_in((root,), valid, each_use=each_use):
        key = constraint.pointer, position.path if each_use else ()
        if key not in found:
            try:
                violation = _best(root, position, constraint)
            except UncheckableError:
                violation, stalls = None, stalls + 1
            if violation and json.dumps(violation.value) not in written:
                found[key] = violation
                written.add(json.dumps(violation.value))
        if stalls == MAX_STALLS or len(found) == MAX_VIOLATIONS:
            break
    return list(found.values())


@effort.limited()
def null_for_optional(schema: Schema, valid: Json) -> Violation | None:
    """Models write `null` for a member that they mean to leave out, and many checks let it by."""
    root = root_of(schema)
    for name in valid if isinstance(valid, dict) else ():
        without = {key: member for key, member in valid.items() if key != name}
        if name in root.keywords.get("properties", ()) and name not in schema.get("required", ()):
            with suppress(UncheckableError):
                if root.accepts(without) and not root.accepts(value := valid | {name: None}):
                    place = root.at("properties", name).pointer
                    intended = json.dumps(without)
                    return Violation(value, f"{place} (null)", "null", (name,), intended, valid)
    return None


def targets(roots: Nodes, given: str = "[]") -> Iterator[tuple[Position, Constraint]]:
    """Each constraint, with a place in a valid value where it applies."""
    yield from _targets_in(roots, (example.value for example in examples_of(roots, given)))


def _targets_in(
    roots: Nodes, valid: Iterable[Json], *, each_use: bool = False
) -> Iterator[tuple[Position, Constraint]]:
    visits = Visits()
    for value in valid:
        with suppress(UncheckableError):
            for number, position in enumerate(positions(roots, value)):
                is_new = visits.is_new(position.shape, type_of(position.value))
                if is_new or (each_use and number < MAX_PARTS):
                    # A branch's constraints say more than its union does, so they go first.
                    stated = [c for node in position.shape.nodes for c in constraints(node)]
                    stated.sort(key=lambda c: c.keyword in ("anyOf", "oneOf"))
                    yield from ((position, constraint) for constraint in stated)


def _best(root: Node, position: Position, constraint: Constraint) -> Violation | None:
    """The first that breaks nothing else, or failing that the first."""
    best = None
    for breaking in islice(breaking_values(position, constraint), 12):
        value = position.holding(breaking.value)
        problems = root.errors(value)
        if len(problems) == 1 or (problems and not best):
            intended = position.holding(breaking.intended)
            repairable = breaking.intended is not NOTHING and root.accepts(intended)
            best = Violation(
                value,
                constraint.pointer,
                constraint.keyword,
                _path(position, constraint),
                json.dumps(intended) if repairable else None,
                position.whole,
            )
        if len(problems) == 1:
            break
    return best


def _path(position: Position, constraint: Constraint) -> JsonPath:
    names_a_member = constraint.detail and constraint.keyword != "properties"
    return (*position.path, constraint.setting) if names_a_member else position.path
