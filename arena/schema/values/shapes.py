"""A schema as alternatives: one shape for each way through its unions and conditions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from arena.model import Json
from arena.schema.tree import Node, Nodes, accept, root_of
from arena.scoring import validation
from arena.scoring.subschemas import REFERENCES

MAX_SHAPES = 128  # of one value
MAX_FORKS = 4_000  # tried while looking for them

TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")
_HINTS = {
    "object": {"properties", "required", "additionalProperties", "patternProperties"},
    "array": {"items", "prefixItems", "minItems", "maxItems", "contains", "uniqueItems"},
    "string": {"pattern", "format", "minLength", "maxLength"},
    "number": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
}


@dataclass(frozen=True)
class Shape:
    """A schema with one branch chosen in each of its unions and conditions."""

    nodes: Nodes = ()  # all apply, and their unions are already decided
    against: Nodes = ()  # none may apply: the `if` of each `else` that was taken
    branches: Nodes = ()  # the decisions

    def holds(self, value: Json) -> bool:
        """Whether a value that the schema accepts is of this shape."""
        return accept(self.branches, value) and not any(n.accepts(value) for n in self.against)

    def each(self, keyword: str) -> list[Json]:
        return [node.keywords[keyword] for node in self.nodes if keyword in node.keywords]

    def span(self, of: str) -> tuple[int, float]:
        """The least and the most "Length", "Items" or "Properties"."""
        least = max(self.each(f"min{of}"), default=0)
        return int(least), min(map(int, self.each(f"max{of}")), default=float("inf"))

    @cached_property
    def identity(self) -> frozenset[Node]:
        """The same for each `$ref` to one definition."""
        return frozenset(node for node in self.nodes if node.keywords.keys() - {"$ref"})

    @cached_property
    def types(self) -> list[str]:
        """The JSON types that are allowed, the likeliest first."""
        allowed = list(TYPES)
        for stated in self.each("type"):
            names = [stated] if isinstance(stated, str) else list(stated)
            if "number" in names:
                names.append("integer")
            allowed = [name for name in dict.fromkeys(names) if name in allowed]
        used = {keyword for node in self.nodes for keyword in node.keywords}
        return sorted(allowed, key=lambda t: (t == "null", not used & _HINTS.get(t, set())))

    @cached_property
    def members(self) -> list[Json] | None:
        """The only values allowed, where `const` or `enum` lists them."""
        lists = [[value] for value in self.each("const")] + self.each("enum")
        if not lists:
            return None
        first, *rest = sorted(lists, key=len)
        others = [set(map(_key, other)) for other in rest]
        return [value for value in first if all(_key(value) in other for other in others)]

    @cached_property
    def required(self) -> list[str]:
        return self.with_dependents([name for names in self.each("required") for name in names])

    @cached_property
    def names(self) -> list[str]:
        declared = [name for table in self.each("properties") for name in table]
        return list(dict.fromkeys(declared + self.required))

    def with_dependents(self, names: list[str]) -> list[str]:
        names = list(dict.fromkeys(names))
        for name in names:
            for table in self.each("dependentRequired") + self.each("dependencies"):
                if isinstance(table.get(name), list):
                    names += [other for other in table[name] if other not in names]
        return names

    def member(self, name: str) -> Nodes:
        """What applies to the property of this name."""
        found: list[Node] = []
        for node in self.nodes:
            patterns = node.keywords.get("patternProperties", ())
            own = [node.at("patternProperties", p) for p in patterns if validation.matches(p, name)]
            if name in node.keywords.get("properties", ()):
                own.insert(0, node.at("properties", name))
            if not own and "additionalProperties" in node.keywords:
                own.append(node.at("additionalProperties"))
            found += own
        return tuple(found) or self.under("unevaluatedProperties")

    def item(self, index: int) -> Nodes:
        found = []
        for node in self.nodes:
            legacy = isinstance(node.keywords.get("items"), list)
            head, rest = ("items", "additionalItems") if legacy else ("prefixItems", "items")
            if index < len(node.keywords.get(head, ())):
                found.append(node.at(head, index))
            elif rest in node.keywords:
                found.append(node.at(rest))
        return tuple(found) or self.under("unevaluatedItems")

    @cached_property
    def tuple_length(self) -> int:
        heads = self.each("prefixItems") + self.each("items")
        return max((len(head) for head in heads if isinstance(head, list)), default=0)

    def under(self, keyword: str) -> Nodes:
        return tuple(node.at(keyword) for node in self.nodes if keyword in node.keywords)

    @property
    def is_plainly_empty(self) -> bool:
        """A quick test that spares the search most mixed-up branches of tagged unions."""
        tags = (Shape(self.member(name)) for name in self.required)
        if self.types == ["object"] and any(not tag.types or tag.members == [] for tag in tags):
            return True
        if self.types == ["object"] and self._requires_what_it_forbids:
            return True
        return not self.types or self.members == []

    @property
    def _requires_what_it_forbids(self) -> bool:
        return any(
            node.keywords.keys() == {"required"} and set(node.required) <= set(self.required)
            for node in (*self.against, *self.under("not"))
        )


@lru_cache(maxsize=8192)
def shapes(nodes: Nodes) -> tuple[Shape, ...]:
    found: list[Shape] = []
    stack: list[tuple[Shape, tuple[list[Shape], ...]]] = [(Shape(), ([Shape(nodes)],))]
    for _ in range(MAX_FORKS):
        if not stack or len(found) == MAX_SHAPES:
            break
        shape, forks = stack.pop()
        if not forks:
            found.append(shape)
            continue
        for option in reversed(forks[0]):
            added = [node for node in conjuncts(option.nodes) if node not in shape.nodes]
            joined = Shape(
                (*shape.nodes, *added),
                shape.against + option.against,
                shape.branches + option.branches,
            )
            if not joined.is_plainly_empty:
                stack.append((joined, (*forks[1:], *(f for n in added for f in _forks(n)))))
    return tuple(found)


def shape_of(nodes: Nodes, value: Json) -> Shape:
    """The way through the schema that a valid value takes."""
    taken = (shape for shape in shapes(nodes) if shape.holds(value))
    return next(taken, None) or Shape(tuple(conjuncts(nodes)))


def type_of(value: Json) -> str:
    kinds = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
    return "null" if value is None else kinds.get(type(value), "object")


def conjuncts(nodes: Nodes) -> list[Node]:
    found = list(dict.fromkeys(nodes))
    for node in found:
        found += [other for other in _referred(node) + node.each("allOf") if other not in found]
    return found


def _referred(node: Node) -> list[Node]:
    if node.reference is None or node.keywords.keys().isdisjoint(REFERENCES):
        return []
    if node.target is None:
        raise validation.UncheckableError(f"the $ref {node.reference!r} leads nowhere")
    return [node.target]


def _forks(node: Node) -> Iterator[list[Shape]]:
    for keyword in ("anyOf", "oneOf"):
        if keyword in node.keywords:
            yield [Shape((branch,), branches=(branch,)) for branch in node.each(keyword)]
    if "if" in node.keywords:
        test, alone = node.at("if"), Shape((node,))
        then = Shape((test, *alone.under("then")), branches=(test,))
        yield [then, Shape(alone.under("else"), against=(test,))]
    for keyword in ("dependentSchemas", "dependencies"):
        table = node.keywords.get(keyword, {})
        names = [name for name, dependent in table.items() if not isinstance(dependent, list)]
        for name in names:
            present = root_of({"required": [name]})
            given = Shape((present, node.at(keyword, name)), branches=(present,))
            left_out = Shape(against=(present,))
            # Several often exclude each other, and the shapes that have them all would be empty.
            yield [left_out, given] if len(names) > 1 else [given, left_out]


def _key(value: Json) -> object:
    """Equal for values that JSON Schema holds equal: 1 is 1.0, and not true."""
    if isinstance(value, dict):
        return frozenset((name, _key(member)) for name, member in value.items())
    return tuple(map(_key, value)) if isinstance(value, list) else (type(value) is bool, value)
