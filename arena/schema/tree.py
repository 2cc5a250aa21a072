"""A schema as a tree of its subschemas. Each knows where its `$ref` leads, and what it accepts.

The schema may be malformed in any way, and nothing here recurses or fetches.
"""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from jsonschema import Draft201909Validator, Draft202012Validator, ValidationError

from arena import scorer
from arena.model import Json, Schema
from arena.schema import effort
from arena.scoring import validation
from arena.scoring.references import References, draft_of
from arena.scoring.subschemas import (
    BY_NAME,
    DEFINITIONS,
    IN_PLACE,
    REFERENCES,
    JsonPath,
    subschemas,
)

# These act through another keyword, so a draft's validator does not list them.
_DEPENDENT = {"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains"}
_MAX_REMEMBERED = 500  # characters of a value; a search tries the same small ones again and again
_READ_SIBLINGS_OF_A_REF = (Draft201909Validator, Draft202012Validator)


class Node:
    """One subschema. Each place has one node, so nodes compare by identity."""

    def __init__(self, tree: Tree, written: Json, parent: Node | None, path: JsonPath) -> None:
        self.tree = tree
        self.written = written  # an object, `true` or `false`
        self.schema: Schema = written if isinstance(written, dict) else {}
        self.parent = parent
        self.pointer: str = parent.pointer + scorer.pointer(path) if parent else ""
        self.keyword = str(path[0]) if path else ""  # the parent's keyword that holds it
        self.key = path[-1] if len(path) > 1 else None  # its name or index under that keyword
        self.children: list[Node] = []  # but for `true` and `false`
        self.reference = reference_of(self.schema)
        self.target: Node | None = None  # where `reference` leads, if anywhere
        self._by_path: dict[JsonPath, Node] = {}

    def __repr__(self) -> str:
        return f"Node(#{self.pointer})"

    # What is written here, whatever the draft makes of it.

    @property
    def types(self) -> list[str]:
        declared = self.schema.get("type", [])
        return [str(t).lower() for t in (declared if isinstance(declared, list) else [declared])]

    @property
    def properties(self) -> Schema:
        declared = self.schema.get("properties")
        return declared if isinstance(declared, dict) else {}

    @property
    def required(self) -> list[str]:
        return [name for name in self.listed("required") if isinstance(name, str)]

    def listed(self, keyword: str) -> list[Json]:
        value = self.schema.get(keyword)
        return value if isinstance(value, list) else []

    @property
    def dangles(self) -> bool:
        return self.reference is not None and self.target in (None, self)

    # The nodes around it.

    def at(self, *path: str | int) -> Node:
        """The subschema directly inside, by its keyword and any name or index."""
        if path not in self._by_path:
            written = self.written
            for key in path:
                written = written[key]
            self._by_path[path] = Node(self.tree, written, self, path)
        return self._by_path[path]

    def each(self, keyword: str) -> list[Node]:
        """The subschemas in a keyword's list or table, if the draft reads that keyword."""
        held = self.keywords.get(keyword)
        keys = range(len(held)) if isinstance(held, list) else held or ()
        return [self.at(keyword, key) for key in keys]

    def lineage(self) -> Iterator[Node]:
        """Itself, then each ancestor up to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def below(self, *, definitions: bool = True) -> Iterator[Node]:
        """Itself, then each subschema written inside it. No `$ref` is followed."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            for child in reversed(node.children):
                if definitions or child.keyword not in DEFINITIONS:
                    waiting.append(child)

    def reachable(self) -> Iterator[Node]:
        """Each subschema that can apply to a value, once."""
        seen, starts = set(), [self]
        for start in starts:
            for node in () if start in seen else start.below(definitions=False):
                if node not in seen:
                    seen.add(node)
                    yield node
                    if node.target:
                        starts.append(node.target)

    # What it means. These are worked out once, so they are not for a tree that is being edited.

    @cached_property
    def keywords(self) -> Schema:
        """What constrains a value here under the schema's draft, with 2020-12's bounds."""
        if not isinstance(self.written, dict):
            return {} if self.written else {"enum": []}
        if "$ref" in self.schema and self.tree.draft not in _READ_SIBLINGS_OF_A_REF:
            return {"$ref": self.schema["$ref"]}
        known = self.tree.draft.VALIDATORS
        found = {k: v for k, v in self.schema.items() if _DEPENDENT.get(k, k) in known}
        flags = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
        for flag, bound in flags.items():
            if self.schema.get(flag) is True and bound in found:
                found[flag] = found.pop(bound)
        return found

    def without(self, keyword: str) -> Node:
        """A stand-in to build values from. Only `keywords` differs."""
        twin = copy.copy(self)
        twin.keywords = {k: v for k, v in self.keywords.items() if k != keyword}
        return twin

    def accepts(self, value: Json) -> bool:
        """Raises `UncheckableError` if the schema cannot be applied, or the effort is spent."""
        effort.spend(self._weight + effort.to_validate(value))
        try:
            text = json.dumps(value, allow_nan=False)
        except ValueError:  # NaN and Infinity are not JSON
            return False
        if len(text) <= _MAX_REMEMBERED:
            return _accepts(self.tree.references, self.pointer, text)
        return validation.fits(self.tree.references, self.pointer, value)

    def errors(self, value: Json) -> list[ValidationError]:
        effort.spend(self._weight + effort.to_validate(value))
        return validation.errors_at(self.tree.references, self.pointer, value)

    @cached_property
    def _weight(self) -> int:
        """How many subschemas a validator may visit here."""
        return len(list(self.below(definitions=False)))


class Tree:
    """A schema as nodes: each subschema once, parents first, and any that only a `$ref` shows."""

    def __init__(self, schema: Schema | bool, by_name: frozenset[str] = BY_NAME) -> None:
        self.draft = draft_of(schema)
        self.nodes: list[Node] = []
        self.root = Node(self, schema, None, ())
        self._by_name = by_name
        self._by_pointer: dict[str, Node] = {}
        self._add(self.root)
        for node in self.nodes:  # which grows, when a `$ref` leads under an unknown keyword
            if node.reference is not None:
                path = self.references.target(node.pointer, node.reference)
                node.target = None if path is None else self._reached(path)

    def at(self, pointer: str) -> Node:
        return self._by_pointer[pointer]

    @cached_property
    def references(self) -> References:
        return References(json.dumps(self.root.written))

    @cached_property
    def unresolved(self) -> list[Node]:
        return [node for node in self.nodes if node.reference is not None and not node.target]

    @cached_property
    def recursive(self) -> set[Node]:
        """A `$ref` of each cycle."""
        return set(self.cycles(lambda child: child.keyword not in DEFINITIONS))

    @cached_property
    def endless(self) -> set[Node]:
        """A `$ref` of each cycle that runs through required properties alone."""
        required = {(node, name) for node in self.nodes for name in node.required}
        return set(
            self.cycles(lambda c: c.keyword == "properties" and (c.parent, c.key) in required)
        )

    def fan_out(self) -> tuple[int, Node]:
        """The most subschemas that apply to one value, with each `$ref` written out, and where."""
        counts: dict[Node, int] = {}
        waiting = list(self.nodes)
        while waiting:  # ends, as a checked schema has no cycle of this sort
            node = waiting[-1]
            below = [child for child in node.children if child.keyword in IN_PLACE]
            if node.target:
                below.append(node.target)
            if unknown := [each for each in below if each not in counts]:
                waiting += unknown
            else:
                counts[waiting.pop()] = 1 + sum(counts[each] for each in below)
        widest = max(counts, key=counts.__getitem__)
        return counts[widest], widest

    def cycles(self, enters: Callable[[Node], bool]) -> list[Node]:
        """A `$ref` of each cycle that runs through `$ref`s and children that `enters` allows."""

        def steps(node: Node) -> Iterator[Node]:
            yield from filter(enters, node.children)
            if node.target:
                yield node.target

        if not any(node.target for node in self.nodes):
            return []
        closing: dict[Node, None] = {}
        done: set[Node] = set()
        for start in self.nodes:
            path = {} if start in done else {start: steps(start)}
            while path:
                step = next(path[next(reversed(path))], None)
                if step is None:
                    done.add(path.popitem()[0])
                elif step in path:
                    closing[next(node for node in reversed(path) if node.target)] = None
                elif step not in done:
                    path[step] = steps(step)
        return list(closing)

    def _add(self, top: Node) -> None:
        waiting = [top]
        while waiting:
            node = waiting.pop()
            self.nodes.append(node)
            self._by_pointer[node.pointer] = node
            node.children = [node.at(*path) for path, _ in subschemas(node.schema, self._by_name)]
            waiting += reversed(node.children)

    def _reached(self, path: JsonPath) -> Node:
        """The node that a `$ref` names. One outside schema position counts as a definition."""
        if known := self._by_pointer.get(scorer.pointer(path)):
            return known
        depth = next(n for n in range(len(path), -1, -1) if scorer.pointer(path[:n]) in self)
        node = self.at(scorer.pointer(path[:depth])).at(*path[depth:])
        if isinstance(node.written, dict):
            node.keyword, node.key = "$defs", path[-1]
            self._add(node)
        return node

    def __contains__(self, pointer: str) -> bool:
        return pointer in self._by_pointer


Nodes = tuple[Node, ...]  # all of which apply to one value


def root_of(schema: Schema | bool) -> Node:
    """Equal schemas share a tree, and all that was worked out about it. Do not edit it."""
    return _root_of(json.dumps(schema))


def accept(nodes: Nodes, value: Json) -> bool:
    return all(node.accepts(value) for node in nodes)


def reference_of(schema: Schema) -> str | None:
    return next((schema[k] for k in REFERENCES if isinstance(schema.get(k), str)), None)


@lru_cache(maxsize=1024)
def _root_of(text: str) -> Node:
    return Tree(json.loads(text)).root


@lru_cache(maxsize=32_768)
def _accepts(schema: References, pointer: str, value_text: str) -> bool:
    return validation.fits(schema, pointer, json.loads(value_text))
