"""Writes out a schema's references, for frameworks that take a schema in pieces."""

from typing import Any
from urllib.parse import unquote

from arena.worker.user_tools import InexpressibleError

_BY_NAME = ("properties", "patternProperties", "dependentSchemas")
_DATA = ("const", "default", "enum", "examples")
MOST_SUBSCHEMAS = 100_000


def written_out(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with each `$ref` replaced by what it points to, as a person would write it."""
    budget = iter(range(MOST_SUBSCHEMAS))

    def expand(node: Any, inside: tuple[str, ...]) -> Any:
        if next(budget, None) is None:
            raise InexpressibleError("the schema is too large with its references written out")
        if isinstance(node, list):
            return [expand(child, inside) for child in node]
        if not isinstance(node, dict):
            return node
        own = {
            key: {name: expand(child, inside) for name, child in value.items()}
            if key in _BY_NAME
            else (value if key in _DATA else expand(value, inside))
            for key, value in node.items()
            if key not in ("$ref", "$defs", "definitions")
        }
        if not isinstance(reference := node.get("$ref"), str):
            return own
        if reference in inside:
            raise InexpressibleError("the entry takes no $ref, and this schema refers to itself")
        target = expand(_pointed_to(schema, reference), (*inside, reference))
        if isinstance(target, dict) and target.keys() & own.keys() <= {"title", "description"}:
            return target | own
        return own | {"allOf": [target, *own.get("allOf", [])]}

    expanded: dict[str, Any] = expand(schema, ("#",))
    return expanded


def _pointed_to(schema: Any, reference: str) -> Any:
    start, *steps = unquote(reference).split("/")
    try:
        if start != "#":
            raise LookupError(start)
        for step in steps:
            name = step.replace("~1", "/").replace("~0", "~")
            schema = schema[int(name) if isinstance(schema, list) else name]
    except (LookupError, TypeError, ValueError):
        raise InexpressibleError(f"the reference {reference} cannot be written out") from None
    return schema
