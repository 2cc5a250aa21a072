"""Which grammar engine vLLM and SGLang give a schema to, and what is sure without running it.

tests/engines/test_servers.py holds the rules that use these to the real engines.
"""

from collections.abc import Iterator
from functools import lru_cache

from arena.model import Json, Schema
from arena.schema.keywords import CONSTRAINTS
from arena.schema.rules.checks import Hits
from arena.schema.tree import Node, Tree

_SURE_FORMATS = (
    "date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid",
)  # fmt: skip
_XGRAMMAR_FORMATS = (
    *_SURE_FORMATS, "uri-reference", "uri-template", "json-pointer", "relative-json-pointer",
)  # fmt: skip
_LENGTHS = {"minLength", "maxLength"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_READ_ALONE = {"$ref", "anyOf", "enum", "const"}  # XGrammar skips what stands beside these


def engines_of(server: str, schema: Schema) -> list[str]:
    """The engines that the server tries by default, in order, until one takes the schema."""
    if server == "sglang":
        return ["xgrammar"]
    objects = list(_objects(schema))
    has_patterns = any("patternProperties" in each for each in objects)
    other = "outlines" if has_patterns else "llguidance-1.7"
    return [other] if any(map(_is_kept_from_xgrammar, objects)) else ["xgrammar", other]


@lru_cache(maxsize=4)
def compiled_by_vllm(tree: Tree, engine: str) -> set[Node]:
    """The subschemas that this engine compiles, which are none unless vLLM tries it first."""
    is_first = engines_of("vllm", tree.root.schema)[0] == engine
    return set(tree.root.reachable()) if is_first else set()


def needs_the_engine(node: Node) -> Hits:
    """Finds each constraint that XGrammar is not sure to compile and to enforce."""
    constraints = [key for key in node.schema if key in CONSTRAINTS and key != "type"]
    return ((key, "") for key in constraints if not _is_sure(node, key, set(constraints)))


def _is_sure(node: Node, keyword: str, constraints: set[str]) -> bool:
    value = node.schema[keyword]
    if keyword == "$ref":
        return len(constraints) == 1 and node.target is not None
    if constraints & _READ_ALONE:
        return len(constraints) == 1 and value != []
    if not node.types:
        return False
    if keyword in _BOUNDS:
        is_small = type(value) in (int, float) and abs(value) <= 2**53
        return is_small and ("integer" not in node.types or value == int(value))
    if keyword == "format":
        is_for_text = "string" in node.types
        return not is_for_text or (value in _SURE_FORMATS and not constraints & _LENGTHS)
    if keyword == "required":
        return set(node.required) <= node.properties.keys()
    if keyword == "properties":
        return False not in node.properties.values()
    if keyword in ("items", "additionalProperties"):
        return isinstance(value, dict | bool)
    return keyword in (*_LENGTHS, "minItems", "maxItems")


def _objects(value: Json) -> Iterator[Schema]:
    """Every JSON object in it. vLLM does not tell a subschema from an example or a default."""
    waiting = [value]
    for each in waiting:
        if isinstance(each, dict):
            yield each
            waiting += each.values()
        elif isinstance(each, list):
            waiting += each


def _is_kept_from_xgrammar(schema: Schema) -> bool:
    named, keys = schema.get("type"), schema.keys()
    types = named if isinstance(named, list) else [named]
    if ("integer" in types or "number" in types) and "multipleOf" in keys:
        return True
    if "array" in types and keys & {"uniqueItems", "contains", "minContains", "maxContains"}:
        return True
    if "string" in types and "format" in keys and schema["format"] not in _XGRAMMAR_FORMATS:
        return True
    if "string" in types and _has_a_form_and_a_length(schema):
        return True
    if "object" in types and _has_keys_beyond_xgrammar(schema):
        return True
    return isinstance(schema.get("allOf"), list) and len(schema["allOf"]) > 1


def _has_keys_beyond_xgrammar(schema: Schema) -> bool:
    patterns = schema.get("patternProperties")
    if isinstance(patterns, dict) and ("properties" in schema or len(patterns) > 1):
        return True
    return "propertyNames" in schema and (
        _has_a_form_and_a_length(schema["propertyNames"])
        or bool(schema.keys() & {"properties", "patternProperties"})
        or schema.get("unevaluatedProperties", True) is not True
    )


def _has_a_form_and_a_length(schema: Json) -> bool:
    keys = set(schema) if isinstance(schema, dict) else set()
    return bool(keys & {"pattern", "format"} and keys & _LENGTHS)
