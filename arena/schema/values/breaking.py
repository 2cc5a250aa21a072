"""Candidates that break one keyword at one place, and change as little else as they can."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice

from arena import scorer
from arena.model import Json, Schema
from arena.schema.tree import Node, accept, root_of
from arena.schema.values import scalars
from arena.schema.values.patterns import MAX_LENGTH
from arena.schema.values.positions import Position
from arena.schema.values.search import MAX_SIZE, NOTHING, Search
from arena.schema.values.shapes import TYPES, Shape, shapes, type_of

_SAMPLES: tuple[Json, ...] = ("alpha", 7, 2.5, True, {}, [], None)
_UNEXPECTED = "unexpected"
_BEYOND = {
    "minimum": "exclusiveMaximum",
    "maximum": "exclusiveMinimum",
    "exclusiveMinimum": "maximum",
    "exclusiveMaximum": "minimum",
}
# These only carry subschemas, and those only constrain by themselves when they are `false`.
_CARRIERS = (
    *("$ref", "$dynamicRef", "$recursiveRef", "allOf", "if", "then", "else"),
    *("dependentSchemas", "patternProperties", "prefixItems"),
)
_CLOSERS = (
    *("items", "additionalItems", "unevaluatedItems"),
    *("additionalProperties", "unevaluatedProperties"),
)
_SIZED = {"Length": "string", "Items": "array", "Properties": "object"}


@dataclass(frozen=True)
class Breaking:
    """A value that breaks a constraint."""

    value: Json  # for the position, not the whole
    intended: Json = NOTHING  # where one repair is plainly the right one


@dataclass(frozen=True)
class Constraint:
    """One keyword of one subschema, which a value can break."""

    node: Node
    keyword: str
    detail: tuple[str | int, ...] = ()  # one name of `required`, say

    @property
    def pointer(self) -> str:
        return self.node.pointer + scorer.pointer([self.keyword, *self.detail])

    @property
    def setting(self) -> Json:
        setting = self.node.keywords[self.keyword]
        for key in self.detail:
            setting = setting[key]
        return setting


def constraints(node: Node) -> Iterator[Constraint]:
    """The constraints that a node itself states. Its subschemas state their own."""
    for keyword, setting in node.keywords.items():
        if keyword == "required":
            yield from (Constraint(node, keyword, (index,)) for index in range(len(setting)))
        elif keyword in ("dependentRequired", "dependencies"):
            for name, others in setting.items():
                indexes = range(len(others) if isinstance(others, list) else 0)
                yield from (Constraint(node, keyword, (name, index)) for index in indexes)
        elif keyword == "properties":
            banned = (name for name in setting if setting[name] is False)
            yield from (Constraint(node, keyword, (name,)) for name in banned)
        elif keyword in _CLOSERS:
            if setting is False:
                yield Constraint(node, keyword)
        elif keyword not in _CARRIERS:
            yield Constraint(node, keyword)


def breaking_values(position: Position, constraint: Constraint) -> Iterator[Breaking]:
    """The likeliest first. Each breaks the constraint's node; the caller checks the whole."""
    candidates = islice(_candidates(position, constraint), 300)
    found = (each if isinstance(each, Breaking) else Breaking(each) for each in candidates)
    return (breaking for breaking in found if _breaks(constraint, breaking.value))


def _breaks(constraint: Constraint, value: Json) -> bool:
    if constraint.keyword in ("type", "enum", "const", "pattern", "format", "multipleOf"):
        return not root_of({constraint.keyword: constraint.setting}).accepts(value)
    return not constraint.node.accepts(value)


def _candidates(position: Position, constraint: Constraint) -> Iterator[Json]:
    value, keyword, setting = position.value, constraint.keyword, constraint.setting
    kind = type_of(value)
    if keyword == "type":
        yield from _other_types(position, constraint)
    elif keyword in ("enum", "const"):
        if kind == "string":
            yield "unlisted"
        yield from _without(position, constraint, kinds=(kind, *TYPES), each=100)
    elif keyword in ("anyOf", "oneOf"):
        for pair in islice(combinations(constraint.node.each("oneOf"), 2), 30):
            yield from islice(Search().values(pair), 1)
        yield from _other_types(position, constraint)
    elif keyword == "not":
        forbidden = constraint.node.at("not")
        for shape in shapes((forbidden,))[:4]:
            both = Shape(_relaxed(position, constraint).nodes + shape.nodes)
            for other in both.types:
                yield from islice(Search().of_kind((), both, other, full=False), 3)
    elif keyword[:3] in ("min", "max") and _SIZED.get(keyword[3:]) == kind:
        yield from _other_sizes(position, constraint)
    elif kind in ("integer", "number") and keyword in (*_BEYOND, "multipleOf"):
        whole = "number" not in position.shape.types
        beyond = {_BEYOND[keyword]: setting} if keyword in _BEYOND else {}
        near = setting if beyond else value
        for shape in (_relaxed(position, constraint, beyond), Shape((root_of(beyond),))):
            yield from islice(scalars.numbers(shape, whole=whole, near=near), 3)
        if keyword == "multipleOf":
            yield value + setting / 2
    elif kind == "string" and keyword in ("pattern", "format"):
        wrong = f"not a {setting}" if keyword == "format" else f"{value}!"
        texts = (wrong, f"!{value}", value.swapcase(), f"{value[:-1]}!")
        yield from (scalars.resized(text, *position.shape.span("Length")) for text in texts)
        yield from _without(position, constraint, each=20)
    elif kind == "object":
        yield from _objects(position, constraint)
    elif kind == "array":
        yield from _arrays(position, constraint)


def _other_types(position: Position, constraint: Constraint) -> Iterator[Json]:
    value = position.value
    if value is not None and not isinstance(value, str):
        yield Breaking(json.dumps(value), value)
    elif accept(position.nodes, "7"):
        yield Breaking(7, "7")
    yield from _SAMPLES
    yield from _without(position, constraint, kinds=TYPES, each=1)


def _other_sizes(position: Position, constraint: Constraint) -> Iterator[Json]:
    value, of = position.value, constraint.keyword[3:]
    too_few = constraint.keyword.startswith("min")
    size = int(constraint.setting) + (-1 if too_few else 1)
    if not 0 <= size <= (MAX_LENGTH if of == "Length" else MAX_SIZE):
        return
    if too_few and isinstance(value, dict):
        yield dict(sorted(value.items(), key=lambda m: m[0] not in position.shape.required)[:size])
    elif too_few:
        yield value[:size]
    yield from _without(position, constraint, {("max" if too_few else "min") + of: size})
    if not too_few and isinstance(value, dict):
        yield value | {f"{_UNEXPECTED}_{n}": "alpha" for n in range(size - len(value))}
    elif not too_few:
        filler = "x" if of == "Length" else [7]
        yield ((value or filler) * size)[:size]


def _objects(position: Position, constraint: Constraint) -> Iterator[Json]:
    value, keyword, setting = position.value, constraint.keyword, constraint.setting
    if keyword in ("required", "dependentRequired", "dependencies"):
        rest = {name: member for name, member in value.items() if name != setting}
        if keyword == "required" or constraint.detail[0] in rest:
            yield rest
    elif keyword == "properties":
        yield {**value, constraint.detail[0]: "alpha"}
    elif keyword == "propertyNames":
        member = next(iter(value.values()), "alpha")
        yield from ({**value, name: member} for name in ("Not allowed!", "", "x" * 300, "a"))
    elif setting is False:
        relaxed = _relaxed(position, constraint)
        names = [*relaxed.names, _UNEXPECTED, *islice(Search().free_names(relaxed), 2)]
        for name in (name for name in names if name not in value):
            member = Search().first(relaxed.member(name))
            yield Breaking({**value, name: "alpha" if member is NOTHING else member}, value)


def _arrays(position: Position, constraint: Constraint) -> Iterator[Json]:
    value, keyword = position.value, constraint.keyword
    if keyword == "uniqueItems":
        yield from ([*head, value[0]] for head in (value, value[:-1]) if head)
    elif keyword.endswith(("contains", "Contains")) and "contains" in constraint.node.keywords:
        wanted = constraint.node.at("contains")
        if keyword == "maxContains":
            found = [item for item in value if wanted.accepts(item)]
            yield value + found * min(int(constraint.setting), MAX_SIZE)
        for item in islice(Search().values(position.shape.item(len(value))), 12):
            yield [item if wanted.accepts(old) else old for old in value]
        yield value[:-1]
    elif constraint.setting is False:
        item = Search().first(_relaxed(position, constraint).item(len(value)))
        yield [*value, "alpha" if item is NOTHING else item]


def _relaxed(position: Position, constraint: Constraint, more: Schema | None = None) -> Shape:
    relaxed = constraint.node.without(constraint.keyword)
    nodes = [relaxed if node is constraint.node else node for node in position.shape.nodes]
    return Shape((*nodes, root_of(more or {})))


def _without(
    position: Position,
    constraint: Constraint,
    more: Schema | None = None,
    *,
    kinds: tuple[str, ...] = (),
    each: int = 3,
) -> Iterator[Json]:
    """Values that would fit but for this constraint."""
    shape = _relaxed(position, constraint, more)
    for kind in dict.fromkeys(kinds or [type_of(position.value)]):
        if kind in shape.types:
            wanted = each if shape.members else min(each, 12)
            yield from islice(Search().of_kind((), shape, kind, full=False), wanted)
