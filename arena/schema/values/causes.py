"""Which part of a schema a rejection comes from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from jsonschema import ValidationError

from arena.model import Json
from arena.schema.tree import Node, Nodes, accept
from arena.schema.values.shapes import Shape, shape_of, shapes, type_of
from arena.scoring import validation
from arena.scoring.subschemas import JsonPath


@dataclass(frozen=True)
class Cause:
    path: JsonPath  # into the value
    keyword: str
    setting: Json
    message: str


def causes_of(root: Node, value: Json) -> list[Cause]:
    return list(_innermost(validation.errors(root.written, value)))


def nodes_at(root: Node, value: Json, path: JsonPath) -> Nodes:
    """What applies at a place in a value, or else at the nearest place above that has a say."""
    nodes: Nodes = (root,)
    for key in path:
        shape = closest_shape(nodes, value)
        below = shape.member(key) if isinstance(key, str) else shape.item(key)
        if not below:
            return nodes
        nodes, value = below, value[key]
    return nodes + closest_shape(nodes, value).nodes


def closest_shape(nodes: Nodes, value: Json) -> Shape:
    """The branch that a value takes, or that an invalid one seems to have meant."""
    if accept(nodes, value):
        return shape_of(nodes, value)

    def fit(shape: Shape) -> tuple[bool, int]:
        members = value.items() if isinstance(value, dict) else ()
        known = [accept(shape.member(k), v) for k, v in members if k in shape.names]
        return type_of(value) in shape.types, sum(known)

    return max(shapes(nodes), key=fit, default=Shape(nodes))


def _innermost(errors: Iterable[ValidationError]) -> Iterator[Cause]:
    for error in errors:
        by_branch = groupby(error.context or (), key=lambda inner: inner.relative_schema_path[0])
        branches = [list(inner) for _, inner in by_branch if error.validator in ("anyOf", "oneOf")]
        meant = [inner for inner in branches if not any(map(_is_other_type, inner))]
        if len(meant) > 1:
            meant = [inner for inner in meant if not any(map(_is_other_tag, inner))]
        if len(meant) == 1:
            yield from _innermost(meant[0])
        else:
            keyword = str(error.validator or "false")
            yield Cause(tuple(error.absolute_path), keyword, error.validator_value, error.message)


def _is_other_type(error: ValidationError) -> bool:
    return error.validator == "type" and not error.relative_path


def _is_other_tag(error: ValidationError) -> bool:
    return error.validator in ("const", "enum") and len(error.relative_path) <= 1
