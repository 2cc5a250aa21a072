"""Gemini's subset of OpenAPI 3.0 schemas: one spelling of it, and what it means as JSON Schema."""

import re
from collections.abc import Callable
from contextlib import suppress

from arena.model import Json, Schema

# Protocol buffers may send an enum by its number, and a 64-bit integer as a string.
_TYPES = ("TYPE_UNSPECIFIED", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL")
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties")
_FIELDS = {*_COUNTS, "anyOf", "oneOf", "additionalProperties", "propertyOrdering", "type", "format"}
_RENAMED = {"defs": "$defs", "ref": "$ref"}
_NAMED_SUBSCHEMAS = ("properties", "patternProperties", "defs", "$defs", "definitions")
_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")


def camel_case(name: str) -> str:
    return re.sub(r"_([a-z]?)", lambda match: match[1].upper(), name) if "_" in name else name


def normalised(schema: Schema) -> Schema:
    """The schema with its keywords in camelCase. Property names and values are left alone."""
    spelled = {camel_case(k) if camel_case(k) in _FIELDS else k: v for k, v in schema.items()}
    return _with_subschemas(spelled, normalised)


def with_named_types(schema: Schema) -> Schema:
    """Normalised, and with each type as its name in lower case."""

    def named(node: Schema) -> Schema:
        node = _with_subschemas(node, named)
        return {**node, "type": _type(node["type"])} if "type" in node else node

    return named(normalised(schema))


def meaning(schema: Schema) -> Schema:
    """The JSON Schema for a normalised schema. Keywords from outside the subset are kept."""
    node = {
        _RENAMED.get(keyword, keyword): value
        for keyword, value in _with_subschemas(schema, meaning).items()
        if value is not None or keyword in ("default", "const")  # null is an unset field
    }
    if "type" in node:
        node["type"] = _type(node["type"])
    for keyword, says_nothing in (("type", "type_unspecified"), ("format", "enum")):
        if node.get(keyword) == says_nothing:
            del node[keyword]
    for keyword in node.keys() & {*_COUNTS, "minimum", "maximum"}:
        node[keyword] = _unquoted(node[keyword])
    if node.get("type") in ("integer", "number", "boolean") and isinstance(node.get("enum"), list):
        node["enum"] = [_unquoted(member) for member in node["enum"]]
    if isinstance(node.get("$ref"), str):
        node["$ref"] = re.sub("^#/defs/", "#/$defs/", node["$ref"])
    node.pop("propertyOrdering", None)
    return _or_null(node) if node.pop("nullable", None) is True else node


def _with_subschemas(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    def changed(value: Json) -> Json:
        if isinstance(value, list):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, dict) else value

    result = dict(schema)
    for keyword, value in schema.items():
        if keyword in _SUBSCHEMAS:
            result[keyword] = changed(value)
        elif keyword in _NAMED_SUBSCHEMAS and isinstance(value, dict):
            result[keyword] = {name: changed(subschema) for name, subschema in value.items()}
    return result


def _type(name: Json) -> Json:
    if isinstance(name, list):
        return [_type(one) for one in name]
    if isinstance(name, int) and 0 <= name < len(_TYPES):
        name = _TYPES[name]
    return name.lower() if isinstance(name, str) else name


def _unquoted(value: Json) -> Json:
    from arena.scorer import parse_json  # late, since `arena --help` loads the registry

    if isinstance(value, str):
        with suppress(ValueError):
            return parse_json(value)
    return value


def _or_null(node: Schema) -> Schema:
    """Adds null in place where it can, so that pointers into the schema stay the same."""
    if node.keys() & {"$ref", "const", "oneOf", "allOf", "not"}:
        outside: Schema = {k: node.pop(k) for k in ("$defs", "title", "description") if k in node}
        return {"anyOf": [node, {"type": "null"}], **outside}
    if isinstance(node.get("type"), str) and node["type"] != "null":
        node["type"] = [node["type"]]
    for keyword, null in (("type", "null"), ("enum", None), ("anyOf", {"type": "null"})):
        if isinstance(node.get(keyword), list) and null not in node[keyword]:
            node[keyword] = [*node[keyword], null]
    return node
