"""A copy of a schema that is safe to hand to a code generator."""

import keyword
import re

from arena.model import Json, Schema
from arena.schema.tree import Node, root_of
from arena.scoring.validation import UncheckableError

# Only these are copied, so no extension keyword reaches the generator.
_VALUES = {"type", "enum", "const", "default", "examples", "required", "title", "description"}
_VALUES |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern"}
_VALUES |= {"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}
_SCHEMAS = {"items", "additionalItems", "prefixItems", "additionalProperties", "propertyNames"}
_SCHEMAS |= {"allOf", "anyOf", "oneOf"}
_NAMED_SCHEMAS = {"properties", "patternProperties"}

# Pydantic has no type for the other formats, or needs another package, or respells valid values.
_FORMATS = ("date-time", "date", "time", "duration", "uuid", "ipv4", "uri")

_RESERVED = {"Annotated", "Any", "BaseModel", "ConfigDict", "Field", "Literal", "RootModel"}
_RESERVED |= {"AwareDatetime", "IPv4Address", "MISSING", "AnyUrl", "UUID", "Union", "Optional"}
_RESERVED |= {"StringConstraints", "TypeAliasType"}


class NoClassError(ValueError):
    """No class can be made from the schema. The message says why."""


def class_name(text: Json) -> str | None:
    """A class name that every provider also takes as the name of a tool."""
    words = re.findall("[A-Za-z0-9]+", text) if isinstance(text, str) else []
    name = "".join(word[0].upper() + word[1:] for word in words).lstrip("0123456789")[:56]
    name = name[:1].upper() + name[1:]
    return f"{name}Model" if name in _RESERVED or keyword.iskeyword(name) else name or None


def generator_input(schema: Schema, name: str) -> Schema:
    """Known keywords only. Each `$ref` is resolved here, and points into the copy's `$defs`."""
    root = root_of(schema)
    definitions: Schema = {}
    addresses = {root: "#"}

    def address(node: Node) -> str:
        if node.target is None:
            raise NoClassError(f"the $ref {node.reference!r} leads outside the schema")
        if node.target not in addresses:
            key = class_name(node.schema["$ref"].rpartition("/")[2]) or "Part"
            while key in definitions or key == name:
                key += "Part"
            addresses[node.target] = f"#/$defs/{key}"
            definitions[key] = {}  # holds the name while a recursive definition is copied
            definitions[key] = copy(node.target)
        return addresses[node.target]

    def copy(node: Node) -> Json:
        if not isinstance(node.written, dict):
            return bool(node.written)
        kept: Schema = {}
        for key, value in node.schema.items():
            if key in _VALUES or (key == "format" and value in _FORMATS):
                kept[key] = value
            elif key in _SCHEMAS and isinstance(value, list):
                kept[key] = [copy(node.at(key, index)) for index in range(len(value))]
            elif key in _SCHEMAS:
                kept[key] = copy(node.at(key))
            elif key in _NAMED_SCHEMAS:
                kept[key] = {label: copy(node.at(key, label)) for label in value}
            elif key == "$ref":
                kept[key] = address(node)
        if _has_unusable_default(node):
            del kept["default"]
        return _keeping_matched_members(kept)

    return {**copy(root), "title": name, "$defs": definitions}


def _has_unusable_default(node: Node) -> bool:
    """A class validates a default that is an object or a list, each time that it is used."""
    default = node.schema.get("default")
    if not isinstance(default, dict | list):
        return False
    if default != [] and not node.tree.recursive.isdisjoint(node.reachable()):
        return True  # the default would get a default of its own, until memory runs out
    try:
        return not node.accepts(default)
    except UncheckableError:
        return True


def _keeping_matched_members(schema: Schema) -> Schema:
    """A class with fields cannot match names to patterns, so such members become its extras."""
    if not (schema.get("properties") and schema.get("patternProperties")):
        return schema
    allowed = [*schema.pop("patternProperties").values(), schema.get("additionalProperties", True)]
    allowed = [option for option in allowed if option is not False]
    if not allowed:
        extras: Json = False
    elif True in allowed or {} in allowed:
        extras = True
    else:
        extras = {"anyOf": allowed} if len(allowed) > 1 else allowed[0]
    return {**schema, "additionalProperties": extras}
