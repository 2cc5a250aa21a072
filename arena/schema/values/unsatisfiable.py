"""Why no valid value was found: a contradiction in the schema, or the limits of the search."""

from dataclasses import dataclass, replace

from arena.model import Schema
from arena.schema.tree import Nodes, accept, root_of
from arena.schema.values import scalars
from arena.schema.values.search import MAX_DEPTH, NOTHING, Search
from arena.schema.values.shapes import MAX_SHAPES, Shape, conjuncts, shapes
from arena.scoring.validation import UncheckableError


@dataclass(frozen=True)
class Reason:
    pointer: str
    why: str
    proven: bool = True  # False where a value may exist, and the search found none


def why_no_value(schema: Schema) -> Reason:
    """The reason that no valid value was found for a schema."""
    try:
        return _reason((root_of(schema),), (), Search())
    except UncheckableError as error:
        return Reason("", str(error), proven=False)


def _reason(nodes: Nodes, above: tuple[Nodes, ...], search: Search) -> Reason:
    here = nodes[0].pointer
    if nodes in above:
        return Reason(here, "it requires itself, without end")
    if len(above) > MAX_DEPTH:
        return Reason(here, f"every value is over {MAX_DEPTH} levels deep", proven=False)
    # If no branch of its unions is possible, what they have in common may still show why.
    branches = shapes(nodes) or (Shape(tuple(conjuncts(nodes))),)
    found = []
    for shape in branches:
        for kind in shape.types or ["none"]:
            found.append(_reason_for_type(shape, kind, nodes, above, search))
            if not found[-1].proven:
                return found[-1]
    return replace(found[0], proven=len(branches) < MAX_SHAPES)


def _reason_for_type(
    shape: Shape, kind: str, nodes: Nodes, above: tuple[Nodes, ...], search: Search
) -> Reason:
    here = nodes[0].pointer
    search.step()
    if kind == "none":
        return Reason(here, "its types have nothing in common")
    if any(node.written is False for node in shape.nodes) or {} in shape.each("not"):
        return Reason(here, "it allows no value")
    if shape.members is not None and not any(accept(nodes, member) for member in shape.members):
        return Reason(here, "no value that it lists fits its other keywords")
    size = {"string": "Length", "array": "Items", "object": "Properties"}.get(kind, "")
    least, most = shape.span(size)
    if least > most:
        return Reason(here, f"min{size} is above max{size}")
    is_number = kind in ("integer", "number")
    if is_number and next(scalars.numbers(shape, whole=kind == "integer"), None) is None:
        return Reason(here, f"no {kind} lies within its bounds")
    if kind == "object" and len(shape.required) > most:
        return Reason(here, "it requires more members than maxProperties allows")
    needed = []
    if kind == "array":
        needed = [shape.item(index) for index in range(min(least, shape.tuple_length + 1))]
    for name in shape.required if kind == "object" else ():
        if any(node.written is False for node in shape.member(name)):
            return Reason(here, f"it requires {name!r} and also forbids it")
        needed.append(shape.member(name))
    for part in needed:
        if search.first(part) is NOTHING:
            return _reason(part, (*above, nodes), search)
    stated = sorted({keyword for node in shape.nodes for keyword in node.keywords} - {"$ref"})
    return Reason(here, f"no {kind} was found that fits its {', '.join(stated)}", proven=False)
