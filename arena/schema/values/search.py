"""A bounded search for values that fit. It counts steps, not time, so it always ends alike."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Final

from arena import scorer
from arena.model import Json
from arena.schema.effort import size
from arena.schema.tree import Nodes, accept, root_of
from arena.schema.values import scalars
from arena.schema.values.shapes import Shape, shapes, type_of
from arena.scoring.validation import UncheckableError

MAX_STEPS = 20_000  # in one search: a candidate costs a step for each of its parts
MAX_DEPTH = 64
MAX_MISSES = 60  # candidates in a row that one shape may get wrong
MAX_SIZE = 2_000  # items or properties
NOTHING: Final = object()  # `None` is a value


class Search:
    """A full value has its optional parts, and a minimal one has not."""

    def __init__(self) -> None:
        self._steps = 0
        self._open: list[Shape] = []  # the containers that are being built, outermost first
        self._filled: set[frozenset[object]] = set()  # filling each once keeps recursion small

    def first(self, nodes: Nodes, *, full: bool = False) -> Json:
        return next(self.values(nodes, full=full), NOTHING)

    def values(self, nodes: Nodes, *, full: bool = False) -> Iterator[Json]:
        """Raises `UncheckableError` when the schema cannot be applied or the steps run out."""
        for shape in sorted(shapes(nodes), key=lambda shape: shape.types == ["null"]):
            for kind in shape.types:
                yield from self.of_kind(nodes, shape, kind, full=full)

    def of_kind(self, nodes: Nodes, shape: Shape, kind: str, *, full: bool) -> Iterator[Json]:
        misses = 0
        for candidate in self._candidates(shape, kind, full):
            self.step(size(candidate))
            if accept(nodes, candidate) and shape.holds(candidate):
                misses = 0
                yield candidate
            elif (misses := misses + 1) > MAX_MISSES:
                return

    def step(self, cost: int = 1) -> None:
        self._steps += cost
        if self._steps > MAX_STEPS:
            raise UncheckableError(f"the search for a value gave up after {MAX_STEPS:,} steps")

    def _candidates(self, shape: Shape, kind: str, full: bool) -> Iterable[Json]:
        if shape.members is not None:
            return [member for member in shape.members if type_of(member) == kind]
        if kind in ("object", "array"):
            if self._open.count(shape) > 1 or len(self._open) > MAX_DEPTH:
                return []
            full = full and shape.identity not in self._filled
            built = self._objects(shape, full) if kind == "object" else self._arrays(shape, full)
            return chain(self._inside(shape, built), _suggested(shape, kind))
        if kind == "string":
            texts = scalars.strings(shape)
            return chain(islice(texts, 30), _suggested(shape, kind), texts)
        if kind in ("integer", "number"):
            far = (scalars.numbers(shape, whole=kind == "integer", near=n) for n in (-7, 1007))
            near = scalars.numbers(shape, whole=kind == "integer")
            return chain(islice(near, 12), *(islice(f, 2) for f in far), near)
        return [True, False] if kind == "boolean" else [None]

    def _inside(self, shape: Shape, built: Iterator[Json]) -> Iterator[Json]:
        """Keeps `_open` right although generators take turns."""
        while True:
            self.step()
            self._open.append(shape)
            try:
                value = next(built, NOTHING)
            finally:
                self._open.pop()
            if value is NOTHING:
                return
            yield value

    def _objects(self, shape: Shape, full: bool) -> Iterator[Json]:
        least, _ = shape.span("Properties")
        if least > MAX_SIZE:
            return
        if full:
            self._filled.add(shape.identity)
        known: dict[str, Json] = {}

        def build(names: Iterable[str]) -> dict[str, Json]:
            wanted = shape.with_dependents([*shape.required, *names])
            for name in wanted:
                if name not in known:
                    known[name] = self.first(shape.member(name), full=full)
            ordered = dict.fromkeys([name for name in shape.names if name in wanted] + wanted)
            return {name: known[name] for name in ordered if known[name] is not NOTHING}

        minimal = build([])
        if len(minimal) < len(shape.required):
            return
        optional = [name for name in shape.names if name not in minimal]
        is_map = not shape.names or any(shape.each("patternProperties"))
        is_map |= any(isinstance(held, dict) for held in shape.each("additionalProperties"))
        unnamed = max(least - len(shape.names), 1 if is_map else 0)
        optional += islice(self.free_names(shape), unnamed)
        base = build(optional if full else optional[: max(least - len(minimal), 0)])
        yield base
        if full:
            yield from (build(n for n in optional if n != left) for left in optional[:12])
            yield minimal
        for name in base:
            others = islice(self.values(shape.member(name)), 1, 12)
            yield from ({**base, name: other} for other in others)
        yield from (build([name]) for name in optional)
        yield build(optional)
        yield from (build([name]) for name in islice(self.free_names(shape), 3))

    def free_names(self, shape: Shape) -> Iterator[str]:
        """Names that an object may hold beyond those it declares."""
        rules = (root_of({"type": "string"}), *shape.under("propertyNames"))
        patterns = [pattern for table in shape.each("patternProperties") for pattern in table]
        sources = [(*rules, root_of({"pattern": pattern})) for pattern in patterns]
        if False not in shape.each("additionalProperties"):
            sources.append(rules)
        names = (name for source in sources for name in self.values(source))
        return (name for name in _distinct(names) if name not in shape.names)

    def _arrays(self, shape: Shape, full: bool) -> Iterator[Json]:
        least, most = shape.span("Items")
        wanted = shape.under("contains")
        matches = int(max(shape.each("minContains"), default=1)) if wanted else 0
        least = max(least, matches)
        if least > MAX_SIZE:
            return
        if full:
            self._filled.add(shape.identity)
        usual = int(min(max(least, shape.tuple_length or 1), most))
        lengths = [usual, least] if full or shape.tuple_length else [least, usual]
        for length in dict.fromkeys([*lengths, int(min(usual + 1, most))]):
            for skip in range(4 if length else 1):
                items: list[Json] = []
                for index in range(length):
                    nodes = shape.item(index) + (wanted if index >= length - matches else ())
                    options = islice(self.values(nodes, full=full), skip, None)
                    if any(shape.each("uniqueItems")):
                        options = islice((o for o in options if not _among(o, items)), 1)
                    if (item := next(options, NOTHING)) is NOTHING:
                        break
                    items.append(item)
                if len(items) < length:
                    break
                yield items


def _suggested(shape: Shape, kind: str) -> Iterator[Json]:
    for node in shape.nodes:
        listed = node.schema.get("examples")
        offered = [*(listed if isinstance(listed, list) else ()), node.schema.get("default")]
        yield from (value for value in offered if type_of(value) == kind)


def _among(value: Json, others: list[Json]) -> bool:
    return value in others and any(scorer.same(value, other) for other in others)


def _distinct(names: Iterable[str]) -> Iterator[str]:
    seen = set()
    for name in names:
        if name not in seen:
            seen.add(name)
            yield name
