"""The checks for llama.cpp's converter, which also turns Ollama's `format` into a grammar.

It reads a subschema in the first way that fits, and skips every other keyword there.
tests/providers/test_real_servers.py holds these checks to the real servers.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from arena.model import Schema
from arena.schema.keywords import BY_TYPE, CONSTRAINTS
from arena.schema.rules.checks import Hits
from arena.schema.tree import Node, Tree

_FORMATS = ("date", "time", "date-time", "uuid", "uuid1", "uuid2", "uuid3", "uuid4", "uuid5")
_OF_A_TYPE = frozenset().union(*BY_TYPE.values())
_PATTERN_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]?|\(\?[^:]|[$^]", re.DOTALL)
_GRAMMAR_ESCAPES = 'xuUtrn\\"[]-'
_LITERAL_ESCAPES = "^$.()|{}*+?"  # outside a character class, the converter unescapes these
_MOST_REPEATS = 2000


@lru_cache(maxsize=4)
def converted(tree: Tree) -> set[Node]:
    """The subschemas that the converter gets to."""
    found, waiting = {tree.root}, [tree.root]
    for node in waiting:
        read = _read(node)
        for step in (*(child for child in node.children if child.keyword in read), node.target):
            if step and step not in found:
                found.add(step)
                waiting.append(step)
    return found


def skipped_by_the_grammar(node: Node) -> Hits:
    if node.keyword == "allOf":
        return
    relevant = {
        k for kind in node.types for k in BY_TYPE.get(kind.replace("integer", "number"), ())
    }
    skipped = CONSTRAINTS - _read(node) - {"type"}
    for keyword, value in node.schema.items():
        says_nothing = value in ([], {}) or (keyword == "additionalProperties" and value is True)
        is_for_another_type = node.types and keyword in _OF_A_TYPE - relevant
        if keyword in skipped and not (says_nothing or is_for_another_type):
            yield keyword, ""


def merged_by_the_grammar(node: Node) -> Hits:
    if "allOf" in _read(node):
        yield "allOf", ""


def unanchored_pattern(node: Node) -> Hits:
    if (pattern := _pattern(node)) and not _is_anchored(pattern):
        yield "pattern", ""


def pattern_beyond_the_grammar(node: Node) -> Hits:
    pattern = _pattern(node)
    for token in _PATTERN_TOKEN.findall(pattern[1:-1]) if _is_anchored(pattern) else ():
        allowed = _GRAMMAR_ESCAPES + ("" if token.startswith("[") else _LITERAL_ESCAPES)
        unknown = [escape for escape in re.findall(r"\\.", token) if escape[1] not in allowed]
        if unknown or token[0] in "(^$":
            yield "pattern", unknown[0] if unknown else token
            return


def too_many_repeats(node: Node, keywords: list[str]) -> Hits:
    for keyword in keywords:
        count = node.schema.get(keyword)
        most = _MOST_REPEATS + 1 if "Items" in keyword else _MOST_REPEATS  # the first is no repeat
        if isinstance(count, int) and count > most and keyword in _read(node):
            yield keyword, f"{count:,}"


CHECKS: dict[str, Callable[..., Hits]] = {
    check.__name__: check
    for check in (
        skipped_by_the_grammar,
        merged_by_the_grammar,
        unanchored_pattern,
        pattern_beyond_the_grammar,
        too_many_repeats,
    )
}


def _pattern(node: Node) -> str:
    pattern = node.schema.get("pattern")
    return pattern if isinstance(pattern, str) and "pattern" in _read(node) else ""


def _is_anchored(pattern: str) -> bool:
    return pattern.startswith("^") and pattern.endswith("$")


def _read(node: Node) -> set[str]:
    """The keywords that shape the grammar here."""
    for keyword in ("$ref", "oneOf", "anyOf", "const", "enum"):
        if keyword in node.schema:
            return {keyword}
    readings = [_read_as(kind, node.schema) for kind in node.types] or [_read_as(None, node.schema)]
    return set().union(*readings)


def _read_as(kind: str | None, schema: Schema) -> set[str]:
    if kind in (None, "object") and "properties" in schema:
        return {"properties", "required", "additionalProperties"}
    if kind in (None, "object") and schema.get("additionalProperties", True) is not True:
        return {"additionalProperties"}
    if kind in (None, "object", "string") and "allOf" in schema:
        return {"allOf"}
    if kind == "array" or (kind is None and schema.keys() & {"items", "prefixItems"}):
        return {"items" if "items" in schema else "prefixItems", "minItems", "maxItems"}
    if kind in (None, "string") and "pattern" in schema:
        return {"pattern"}
    if kind in (None, "string") and schema.get("format") in _FORMATS:
        return {"format"}
    if kind in (None, "string"):
        return {"minLength", "maxLength"}
    if kind == "integer":
        lower = "minimum" if "minimum" in schema else "exclusiveMinimum"
        return {lower, "maximum" if "maximum" in schema else "exclusiveMaximum"}
    return set()
