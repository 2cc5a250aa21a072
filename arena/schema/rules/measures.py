"""What providers count. A rule names one of these as its `measure`, and sums it over a schema."""

import json
from collections.abc import Callable

from arena.schema.tree import Node, Tree
from arena.scoring.subschemas import DEFINITIONS


def is_union_property(node: Node) -> bool:
    return node.keyword == "properties" and ("anyOf" in node.schema or len(node.types) > 1)


def optional_names(node: Node) -> list[str]:
    required = set(node.required)
    return [name for name in node.properties if name not in required]


def _characters(node: Node) -> int:
    name = node.key if node.keyword in ("properties", *DEFINITIONS) else None
    texts = (name, node.schema.get("const"), *node.listed("enum"))
    return sum(len(text) for text in texts if isinstance(text, str))


def is_defined_apart(node: Node) -> bool:
    """Whether only a `$ref` leads to it. Anthropic's limits count no such property."""
    return any(above.keyword in DEFINITIONS for above in node.lineage())


def _json_characters(node: Node) -> int:
    return 0 if node.parent else len(json.dumps(node.schema, separators=(",", ":")))


MEASURES: dict[str, Callable[[Node], int]] = {
    "schemas": lambda node: node.parent is None,
    "properties": lambda node: len(node.properties),
    "optional_properties": lambda node: 0 if is_defined_apart(node) else len(optional_names(node)),
    "union_properties": lambda node: is_union_property(node) and not is_defined_apart(node),
    "enum_values": lambda node: len(node.listed("enum")),
    "characters": _characters,
    "json_characters": _json_characters,
}


def total(tree: Tree, measure: str) -> int:
    return sum(map(MEASURES[measure], tree.nodes))
