"""A schema being rewritten, and the record of what each edit did to its meaning."""

import json
from dataclasses import dataclass
from typing import Literal

from arena.model import Json, Schema
from arena.schema.keywords import CONSTRAINTS
from arena.schema.rules.catalogue import Rule
from arena.schema.tree import Node, Tree

# "given up": more values fit. "tightened": fewer do. "reshaped": values take another form.
EditKind = Literal["given up", "tightened", "reshaped", "same meaning"]

DEFINITION = "#/$defs/"
MAX_COPIED = 100_000  # characters; inlining a `$ref` fan-out would otherwise never end


@dataclass(frozen=True)
class Change:
    pointer: str  # in the schema as it stood at that edit
    rule: str
    kind: EditKind
    what: str


class Rewrite:
    """A copy of a schema that repairs edit, with the list of their changes."""

    def __init__(self, schema: Schema, rule: Rule | None = None) -> None:
        self.schema: Schema = copy(schema)
        self.tree = Tree(self.schema)
        self.changes: list[Change] = []
        self.rule = rule  # the one that the next edits are for
        self._copied = 0

    def note(self, node: Node, kind: EditKind, what: str) -> None:
        self.changes.append(Change(node.pointer, self.rule.id if self.rule else "", kind, what))

    def refresh(self) -> None:
        """Reads the edited schema anew, less the definitions that nothing uses any more."""
        tree = Tree(self.schema)
        used, waiting = set(), [tree.root]
        while waiting:
            node = waiting.pop()
            waiting += (child for child in node.children if child.keyword != "$defs")
            if (target := node.target) and target.key not in used:
                used.add(target.key)
                waiting.append(target)
        kept = {name: sub for name, sub in self.schema.pop("$defs", {}).items() if name in used}
        self.schema = copy({**self.schema, "$defs": kept} if kept else self.schema)
        self.tree = Tree(self.schema)

    @property
    def can_copy(self) -> bool:
        return self._copied < MAX_COPIED

    def copy(self, schema: Schema) -> Schema:
        text = json.dumps(schema)
        self._copied += len(text)
        copied: Schema = json.loads(text)
        return copied

    def definition(self, schema: Schema) -> Schema:
        """What the schema's `$ref` names, or the schema itself if it has none."""
        if "$ref" not in schema:
            return schema
        named: Schema = self.schema["$defs"][schema["$ref"].removeprefix(DEFINITION)]
        return named

    def inlined(self, node: Node, schema: Json) -> Schema:
        """A subschema of `node`, with no `$ref` left at its top."""
        if not isinstance(schema, dict):
            return {} if schema else {"not": {}}
        result = dict(schema)
        while "$ref" in result:
            named = self.definition(result)
            reference = result.pop("$ref")
            if self.can_copy:
                result = self.merged(node, result, self.copy(named))
            else:
                self.note(node, "given up", f"{reference}, as inlining it takes too much room")
        return result

    def merged(self, node: Node, first: Schema, second: Schema) -> Schema:
        """One schema for both. Where one keyword cannot say both, the first's is kept."""
        result = dict(first)
        for keyword, theirs in second.items():
            ours = result.setdefault(keyword, theirs)
            if keyword in CONSTRAINTS and json.dumps(ours) != json.dumps(theirs):
                result[keyword] = self._both(node, keyword, ours, theirs)
        for part in (first, second):
            others = result.get("properties", {}).keys() - part.get("properties", {}).keys()
            if others and part.get("additionalProperties", True) not in (True, {}):
                self.note(node, "given up", "one part's limit on the other part's properties")
        if first.get("prefixItems") != second.get("prefixItems") and "items" in result:
            self.note(node, "given up", "one part's items, at the other part's tuple positions")
        return result

    def _both(self, node: Node, keyword: str, ours: Json, theirs: Json) -> Json:
        if keyword == "properties":
            shared = ours.keys() & theirs.keys()
            both = {name: self._both(node, "items", ours[name], theirs[name]) for name in shared}
            return {**ours, **theirs, **both}
        if keyword in ("items", "additionalProperties"):
            if isinstance(ours, dict) and isinstance(theirs, dict):
                return self.merged(node, ours, theirs)
            return theirs if ours is True or theirs is False else ours
        if keyword in ("required", "allOf"):
            return distinct([*ours, *theirs])
        if keyword.startswith(("min", "exclusiveMin", "max", "exclusiveMax")):
            return max(ours, theirs) if "min" in keyword.lower() else min(ours, theirs)
        if keyword == "type" and (common := _common_types(ours, theirs)):
            return one_or_list(common)
        if keyword == "enum" and (common := [v for v in ours if v in theirs]):
            return common
        self.note(
            node, "given up", f"the second of two {keyword} keywords that could not be merged"
        )
        return ours


def copy(value: Json) -> Json:
    return json.loads(json.dumps(value))


def distinct(values: list[Json]) -> list[Json]:
    return list({json.dumps(value, sort_keys=True): value for value in values}.values())


def one_or_list(types: list[str]) -> str | list[str]:
    return types[0] if len(types) == 1 else types


def any_of(schemas: list[Json]) -> Json:
    options = distinct(schemas)
    return copy(options[0] if len(options) == 1 else {"anyOf": options})


def replace(node: Node, schema: Schema) -> None:
    """Replaces a subschema in place, so that its parent sees it. The root keeps its `$defs`."""
    kept = {**schema, **{k: node.schema[k] for k in ("$defs",) if k in node.schema}}
    node.schema.clear()
    node.schema.update(kept)


def annotations(schema: Schema) -> Schema:
    return {k: value for k, value in schema.items() if k not in CONSTRAINTS and k != "$defs"}


def constraints(schema: Schema) -> Schema:
    return {k: value for k, value in schema.items() if k in CONSTRAINTS}


def describe(schema: Schema, words: str) -> None:
    schema["description"] = f"{schema.get('description', '')} {words}".strip()


def _common_types(ours: Json, theirs: Json) -> list[str]:
    def widened(types: Json) -> list[str]:
        names = types if isinstance(types, list) else [types]
        return [*names, "integer"] if "number" in names else names

    common = distinct([name for name in widened(ours) if name in widened(theirs)])
    return [name for name in common if name != "integer" or "number" not in common]
