"""The checks for Ollama's `format`, which llama.cpp turns into a grammar.

Its converter reads a subschema in the first way that fits, and skips every other keyword there.
tests/providers/test_real_ollama.py holds these checks to the real server.
"""

import re
from collections.abc import Callable

from arena.model import Schema
from arena.schema.keywords import BY_TYPE, CONSTRAINTS
from arena.schema.rules.checks import Hits
from arena.schema.tree import Node

_FORMATS = ("date", "time", "date-time", "uuid")
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_OF_A_TYPE = frozenset().union(*BY_TYPE.values())
_PATTERN_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]?|\(\?", re.DOTALL)
_GRAMMAR_ESCAPES = 'xuUtrn\\"[]'
_LITERAL_ESCAPES = "^$.()|{}*+?"  # outside a character class, the converter unescapes these


def skipped_by_the_grammar(node: Node) -> Hits:
    if (read := _read(node)) is None or node.keyword == "allOf":
        return
    relevant = {
        k for kind in node.types for k in BY_TYPE.get(kind.replace("integer", "number"), ())
    }
    for keyword, value in node.schema.items():
        says_nothing = value in ([], {}) or (keyword == "additionalProperties" and value is True)
        is_for_another_type = node.types and keyword in _OF_A_TYPE - relevant
        if keyword in CONSTRAINTS - read - {"type"} and not (says_nothing or is_for_another_type):
            yield keyword, ""


def unknown_to_the_grammar(node: Node) -> Hits:
    is_merged = node.keyword == "allOf" or (node.parent and node.parent.keyword == "allOf")
    if _read(node) is None and not (is_merged and node.keyword != "properties"):
        yield "type", ""


def read_as_an_object(node: Node) -> Hits:
    if not node.schema and node.keyword not in ("additionalProperties", "allOf"):
        yield "", ""


def merged_by_the_grammar(node: Node) -> Hits:
    if "allOf" in (_read(node) or ()):
        yield "allOf", ""


def unanchored_pattern(node: Node) -> Hits:
    pattern = _pattern(node)
    if pattern is not None and not (pattern.startswith("^") and pattern.endswith("$")):
        yield "pattern", ""


def pattern_beyond_the_grammar(node: Node) -> Hits:
    for token in _PATTERN_TOKEN.findall(_pattern(node) or ""):
        allowed = _GRAMMAR_ESCAPES + ("" if token.startswith("[") else _LITERAL_ESCAPES)
        unknown = [escape for escape in re.findall(r"\\.", token) if escape[1] not in allowed]
        if unknown or token == "(?":
            yield "pattern", unknown[0] if unknown else token
            return


def repeats_over(node: Node, limit: int) -> Hits:
    for keyword in ("minLength", "maxLength", "minItems", "maxItems"):
        count = node.schema.get(keyword)
        if keyword in (_read(node) or ()) and isinstance(count, int) and count > limit:
            yield keyword, f"{count:,}"


CHECKS: dict[str, Callable[..., Hits]] = {
    check.__name__: check
    for check in (
        skipped_by_the_grammar,
        unknown_to_the_grammar,
        read_as_an_object,
        merged_by_the_grammar,
        unanchored_pattern,
        pattern_beyond_the_grammar,
        repeats_over,
    )
}


def _pattern(node: Node) -> str | None:
    pattern = node.schema.get("pattern")
    return pattern if isinstance(pattern, str) and "pattern" in (_read(node) or ()) else None


def _read(node: Node) -> set[str] | None:
    """The keywords that shape the grammar here, or None if the converter gives up."""
    for keyword in ("$ref", "oneOf", "anyOf", "const", "enum"):
        if keyword in node.schema:
            return {keyword}
    readings = [_read_as(kind, node.schema) for kind in node.types] or [_read_as(None, node.schema)]
    return None if None in readings else {keyword for each in readings for keyword in each or ()}


def _read_as(kind: str | None, schema: Schema) -> set[str] | None:
    if kind in (None, "object") and "properties" in schema:
        return {"properties", "required", "additionalProperties"}
    if kind in (None, "object") and schema.get("additionalProperties", True) is not True:
        return {"additionalProperties"}
    if kind in (None, "object", "string") and "allOf" in schema:
        return {"allOf"}
    if kind in (None, "array") and schema.keys() & {"items", "prefixItems"}:
        return {"items" if "items" in schema else "prefixItems", "minItems", "maxItems"}
    if kind in (None, "string") and "pattern" in schema:
        return {"pattern"}
    if kind in (None, "string") and schema.get("format") in _FORMATS:
        return {"format"}
    if kind == "string":
        return {"minLength", "maxLength"}
    if kind == "integer":
        lower = "minimum" if "minimum" in schema else "exclusiveMinimum"
        return {lower, "maximum" if "maximum" in schema else "exclusiveMaximum"}
    return set() if kind in _TYPES or not schema else None
