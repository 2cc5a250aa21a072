"""Valid values derived from a schema: with and without its optional parts, and for each branch."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from arena import scorer
from arena.model import Json, Schema
from arena.schema import effort
from arena.schema.tree import Nodes, accept, root_of
from arena.schema.values.positions import Position, Visits, positions
from arena.schema.values.search import NOTHING, Search
from arena.schema.values.shapes import Shape, conjuncts, shapes, type_of
from arena.scoring.validation import UncheckableError

MAX_EXAMPLES = 200


@dataclass(frozen=True)
class Example:
    value: Json  # shared between callers: copy it before changing it
    kind: str  # "given", "full", "minimal" or "branch"
    pointer: str = ""  # of the branch
    title: str = ""


def examples(schema: Schema | bool, given: Sequence[Json] = ()) -> tuple[Example, ...]:
    """Valid values, each verified by the scorer, with the fullest first. There may be none."""
    return examples_of((root_of(schema),), json.dumps(given))


@lru_cache(maxsize=1024)
def examples_of(roots: Nodes, given: str = "[]") -> tuple[Example, ...]:
    """Values that all of these schemas accept."""
    found: dict[str, Example] = {}
    with effort.limited(), suppress(UncheckableError):
        for example in _derive(roots, json.loads(given)):
            found.setdefault(json.dumps(example.value, sort_keys=True), example)
            if len(found) == MAX_EXAMPLES:
                break
    return tuple(found.values())


def _derive(roots: Nodes, given: list[Json]) -> Iterator[Example]:
    found = [Example(v, "given", title="your example") for v in given if accept(roots, v)]
    for kind, title in (("full", "every optional part"), ("minimal", "no optional part")):
        with effort.limited(), suppress(UncheckableError):
            value = Search().first(roots, full=kind == "full")
            if value is not NOTHING:
                found.append(Example(value, kind, title=title))
    yield from found
    visits = Visits()
    for example in found:  # grows, as a branch may hold branches
        for position in positions(roots, example.value):
            if visits.is_new(Shape(tuple(conjuncts(position.nodes)))):
                for branch in _branches(roots, position):
                    found.append(branch)
                    yield branch


def _branches(roots: Nodes, position: Position) -> Iterator[Example]:
    for shape in shapes(position.nodes):
        kinds = _stated_kinds(shape)
        for kind in kinds:
            is_this_kind = len(kinds) == 1 or _alike(kind, type_of(position.value))
            if shape != position.shape or not is_this_kind:
                yield from _of_branch(roots, position, shape, kind, full=True)
            if kind == "object" and len(shape.names) > len(shape.required):
                yield from _of_branch(roots, position, shape, kind, full=False)


def _of_branch(
    roots: Nodes, position: Position, shape: Shape, kind: str, *, full: bool
) -> Iterator[Example]:
    """One whole value that takes this branch here, if one of the first few tries fits."""
    for option in islice(Search().of_kind(position.nodes, shape, kind, full=full), 6):
        if accept(roots, whole := position.holding(option)):
            yield _described(whole, position, shape, kind if full else f"bare {kind}")
            return


def _described(value: Json, position: Position, shape: Shape, kind: str) -> Example:
    decided = shape.branches or shape.against or position.nodes
    pointer = decided[-1].pointer if decided else ""
    title = f"{kind} at {scorer.pointer(position.path) or 'the root'}"
    if shape.branches or shape.against:
        title += f" that {'fits' if shape.branches else 'fails'} {pointer or 'a dependency'}"
    return Example(value, "branch", pointer, title)


def _stated_kinds(shape: Shape) -> list[str]:
    if shape.members is not None:
        return list(dict.fromkeys(map(type_of, shape.members)))
    if not shape.each("type"):
        return shape.types[:1]
    return [kind for kind in shape.types if kind != "integer" or "number" not in shape.types]


def _alike(stated: str, found: str) -> bool:
    return stated == found or (stated, found) == ("number", "integer")
