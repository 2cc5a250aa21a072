"""The places in a valid value, each with the parts of the schema that apply there."""

from collections.abc import Iterator
from dataclasses import dataclass

from arena.model import Json
from arena.schema.nodes import Nodes
from arena.schema.shapes import Shape, shape_of

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Site:
    whole: Json
    path: Path
    value: Json
    nodes: Nodes
    shape: Shape

    def holding(self, other: Json) -> Json:
        """The whole value, with something else in this place."""
        return replaced(self.whole, self.path, other)


def sites(nodes: Nodes, whole: Json) -> Iterator[Site]:
    """Shallow places first."""
    queue: list[tuple[Path, Json, Nodes]] = [((), whole, nodes)]
    for path, value, here in queue:
        shape = shape_of(here, value)
        yield Site(whole, path, value, here, shape)
        if isinstance(value, dict):
            queue += [((*path, name), value[name], shape.member(name)) for name in value]
        elif isinstance(value, list):
            head = value[: shape.tuple_length + 1]  # the rest are alike
            queue += [((*path, i), item, shape.item(i)) for i, item in enumerate(head)]


def replaced(whole: Json, path: Path, other: Json) -> Json:
    if not path:
        return other
    copy = whole.copy()
    copy[path[0]] = replaced(whole[path[0]], path[1:], other)
    return copy
