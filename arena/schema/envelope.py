"""The schema of an answer that a framework has wrapped under one key."""

from copy import deepcopy

from arena.model import Schema
from arena.schema.tree import Node, Tree
from arena.scorer import pointer
from arena.scoring.subschemas import DEFINITIONS


def unwrapped(schema: Schema, key: str | None) -> Schema:
    """What `schema` says of its member `key`. Each `$ref` leads where it did, or still nowhere."""
    members = schema.get("properties")
    if key is None or not (isinstance(members, dict) and isinstance(members.get(key), dict)):
        return schema
    outer = deepcopy(schema)
    inner: Schema = outer["properties"][key]
    shared = [name for name in DEFINITIONS if name not in inner]
    within, needs_outer = f"#{pointer(('properties', key))}/", False
    for node in Tree(outer).nodes:
        reference = node.schema.get("$ref")
        if not isinstance(reference, str) or _has_its_own_base(node):
            continue
        if (path := f"{reference}/").startswith(within):
            node.schema["$ref"] = "#" + reference[len(within) - 1 :]
        elif path.startswith("#/") and path.split("/")[1] not in shared:
            node.schema["$ref"], needs_outer = f"#/$defs/envelope{reference[1:]}", True
    result = {name: outer[name] for name in shared if name in outer} | inner
    if needs_outer:
        outer["properties"][key] = {"$ref": "#"}
        result["$defs"] = {**result.get("$defs", {}), "envelope": outer}
    return result


def _has_its_own_base(node: Node) -> bool:
    """Whether an `$id` makes a `$ref` such as "#/$defs/a" start here, and not at the root."""
    references = node.tree.references
    return references.target(node.pointer, "#") != references.target("", "#")
