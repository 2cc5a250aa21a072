"""Tells a schema from the other JSON that people have to hand.

Any object is a valid schema, and one with no constraint allows every value. Nobody means that, and
no check of it could fail.
"""

from arena.escaping import one_line
from arena.model import Json, Schema
from arena.schema.keywords import CONSTRAINTS
from arena.scoring.subschemas import DEFINITIONS

FORMS = "give a JSON Schema, a tool definition, a request body or an OpenAPI document."

_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_ANNOTATIONS = {"title", "description", "default", "examples", "deprecated", "nullable", "id"}
_EVERYDAY_WORDS = {"type", "format", "items", "properties", "required", "dependencies", "pattern"}
_EVERYDAY_WORDS |= {"minimum", "maximum", "contains"}
_KEYWORDS = CONSTRAINTS | _ANNOTATIONS | set(DEFINITIONS)


def has_constraint(value: Json) -> bool:
    return isinstance(value, dict) and not CONSTRAINTS.isdisjoint(value)


def is_schema(value: Json) -> bool:
    """Whether it is meant as a schema that constrains a value. It may still be invalid."""
    if not has_constraint(value):
        return False
    if _names_a_draft(value) or _has_a_sure_keyword(value):
        return True
    # Data and request bodies also have members such as "type", "format" and "items".
    return not _foreign(value) and not isinstance(value.get("format"), dict)


def is_blank(value: Json) -> bool:
    """A schema of annotations alone, which is how some servers say that a tool takes nothing."""
    return isinstance(value, dict) and not _foreign(value) and CONSTRAINTS.isdisjoint(value)


def likeness(value: Json) -> tuple[str, str]:
    """What something that is no schema looks like, and what to give in its place."""
    if not isinstance(value, dict):
        return "it is no JSON object", FORMS
    if names := _defined(value):
        return "it has only definitions", f"name one, as in FILE#/{one_line(names[0], 80)}."
    if is_blank(value):
        return "it has no constraint, so every value fits", 'add "type" and "properties".'
    if value.keys() & {"devDependencies", "engines", "scripts"} or _lists_packages(value):
        return "it looks like a package.json", FORMS
    if "mcpServers" in value:
        return "it looks like an MCP client's settings", "give a server's tools/list result."
    if value.keys() & {"choices", "candidates", "stop_reason"}:
        return "it looks like a model's response", "give the request that asked for it."
    if value.keys() & {"messages", "contents"} or {"model", "input"} <= value.keys():
        return "it looks like a request with no tool and no output schema", FORMS
    if value.get("type") == "record" and "fields" in value:
        return "it looks like an Avro schema", "convert it to JSON Schema."
    if isinstance(value.get("$schema"), str) and not _names_a_draft(value):
        address = one_line(value["$schema"], 120)
        return f"it looks like data that follows {address}", "save that schema, and give it."
    if all(map(is_schema, value.values())):
        fix = 'put them in {"type": "object", "properties": {...}}.'
        return "it looks like properties with no object around them", fix
    if wrapping := keys_with_a_schema(value):
        key = one_line(wrapping[0], 60)
        return (
            f'it has no constraint, but "{key}" holds a schema',
            f"name that part, as in FILE#/{key}.",
        )
    return "it looks like a sample of data", "give the JSON Schema that describes such data."


def keys_with_a_schema(value: dict[str, Json]) -> list[str]:
    return [key for key, member in value.items() if is_schema(member) and "properties" in member]


def names_a_type(value: Schema) -> bool:
    types = value["type"] if isinstance(value.get("type"), list) else [value.get("type")]
    return any(isinstance(name, str) and name.lower() in _TYPES for name in types)


def _has_a_sure_keyword(schema: Schema) -> bool:
    properties = schema.get("properties")
    described = properties.values() if isinstance(properties, dict) else ()
    return (
        names_a_type(schema)
        or any(isinstance(member, dict) for member in described)
        or is_schema(schema.get("items"))
        or not schema.keys().isdisjoint(CONSTRAINTS - _EVERYDAY_WORDS)
    )


def _lists_packages(value: Schema) -> bool:
    needs = value.get("dependencies")
    return isinstance(needs, dict) and any(isinstance(each, str) for each in needs.values())


def _names_a_draft(schema: Schema) -> bool:
    return "//json-schema.org/" in str(schema.get("$schema"))


def _foreign(schema: Schema) -> list[str]:
    return [key for key in schema if key not in _KEYWORDS and not key.startswith(("$", "x-"))]


def _defined(schema: Schema) -> list[str]:
    tables = (keyword for keyword in DEFINITIONS if isinstance(schema.get(keyword), dict))
    return [f"{keyword}/{name}" for keyword in tables for name in schema[keyword]]
