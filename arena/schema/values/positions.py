"""The places in a valid value, each with the parts of the schema that apply there."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from arena.model import Json
from arena.schema.tree import Nodes
from arena.schema.values.shapes import Shape, shape_of
from arena.scoring.subschemas import JsonPath

MAX_USES = 3  # more than one, as a union around a use can hide what goes wrong there


@dataclass(frozen=True)
class Position:
    """A place in a valid value, with the subschemas that apply there."""

    whole: Json
    path: JsonPath
    value: Json
    nodes: Nodes
    shape: Shape

    def holding(self, other: Json) -> Json:
        """The whole value, with something else in this place."""
        return replaced(self.whole, self.path, other)


class Visits:
    """Lets each place in a schema through once, and a shared definition at its first few uses."""

    def __init__(self) -> None:
        self._uses: dict[Hashable, set[Hashable]] = {}

    def is_new(self, shape: Shape, variant: Hashable = None) -> bool:
        uses = self._uses.setdefault((shape.identity, shape.against, variant), set())
        if shape in uses or len(uses) == MAX_USES:
            return False
        uses.add(shape)
        return True


def positions(nodes: Nodes, whole: Json) -> Iterator[Position]:
    """Shallow places first."""
    queue: list[tuple[JsonPath, Json, Nodes]] = [((), whole, nodes)]
    for path, value, here in queue:
        shape = shape_of(here, value)
        yield Position(whole, path, value, here, shape)
        if isinstance(value, dict):
            queue += [((*path, name), value[name], shape.member(name)) for name in value]
        elif isinstance(value, list):
            head = value[: shape.tuple_length + 1]  # the rest are alike
            queue += [((*path, i), item, shape.item(i)) for i, item in enumerate(head)]


def replaced(whole: Json, path: JsonPath, other: Json) -> Json:
    if not path:
        return other
    copy = whole.copy()
    copy[path[0]] = replaced(whole[path[0]], path[1:], other)
    return copy
