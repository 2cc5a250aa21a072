"""JSON Schema's keywords, by what they say about a value."""

from arena.model import Schema
from arena.scoring.subschemas import IN_PLACE, REFERENCES

BY_TYPE = {
    "object": (
        *("properties", "required", "additionalProperties", "patternProperties", "propertyNames"),
        *("minProperties", "maxProperties", "dependentRequired", "unevaluatedProperties"),
    ),
    "array": (
        *("items", "prefixItems", "additionalItems", "unevaluatedItems", "uniqueItems"),
        *("minItems", "maxItems", "contains", "minContains", "maxContains"),
    ),
    "string": ("minLength", "maxLength", "pattern", "format"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
# Those that can make a value invalid. The others are annotations, identifiers and definitions.
CONSTRAINTS = frozenset(("type", "enum", "const", *IN_PLACE, *REFERENCES)).union(*BY_TYPE.values())


def takes_no_arguments(schema: Schema) -> bool:
    """Whether a tool's schema constrains nothing, as `{"type": "object"}` does."""
    return not any(schema[key] for key in schema.keys() & CONSTRAINTS - {"type"})
