"""Which keywords hold subschemas.

Only schema position counts: a property called `minimum`, or an object inside `default`, is no
keyword and no subschema. A malformed schema is read as far as it makes sense.
"""

from collections.abc import Iterable, Iterator

from arena.model import Json, Schema

DEFINITIONS = ("$defs", "definitions")
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
UNIONS = ("anyOf", "oneOf")
# Subschemas under these apply to the same value as their parent, not to a part of it.
IN_PLACE = (*UNIONS, "allOf", "not", "if", "then", "else", "dependentSchemas", "dependencies")
BY_NAME = frozenset(
    (*DEFINITIONS, "properties", "patternProperties", "dependentSchemas", "dependencies")
)
_ON_ITEMS = ("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains")
_ON_PROPERTIES = ("additionalProperties", "unevaluatedProperties", "propertyNames")
ONE_OR_A_LIST = frozenset((*IN_PLACE, *_ON_ITEMS, *_ON_PROPERTIES, "contentSchema")) - BY_NAME

JsonPath = tuple[str | int, ...]  # the keys and indexes that lead into a JSON value


def subschemas(
    schema: Schema, by_name: frozenset[str] = BY_NAME
) -> Iterator[tuple[JsonPath, Schema]]:
    """The subschemas directly inside, but for `true` and `false`."""
    for keyword, value in schema.items():
        members: Iterable[tuple[str | int, Json]] = ()
        if keyword in by_name and isinstance(value, dict):
            members = value.items()
        elif keyword in ONE_OR_A_LIST and isinstance(value, list):
            members = enumerate(value)
        elif keyword in ONE_OR_A_LIST and isinstance(value, dict):
            yield (keyword,), value
        yield from (((keyword, key), sub) for key, sub in members if isinstance(sub, dict))


def pointer(path: Iterable[str | int]) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)
