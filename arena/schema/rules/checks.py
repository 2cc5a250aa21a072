"""What a rule can look for in one subschema. `when.check` names a function here.

Each takes the subschema and the rule's own settings, and yields the keyword at fault with
a detail for the message. The schema may be malformed in any way.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator

from jsonschema import Draft202012Validator

from arena.escaping import one_line
from arena.model import Json
from arena.schema import metaschema
from arena.schema.keywords import BY_TYPE, CONSTRAINTS
from arena.schema.rules.measures import optional_names, total
from arena.schema.tree import Node
from arena.scoring.subschemas import DEFINITIONS, IN_PLACE, UNIONS

Hits = Iterator[tuple[str, str]]

CHECKS: dict[str, Callable[..., Hits]] = {}

_PATTERN_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]?|\(\?<?[=!]|\{[\d,]*\}|[$^]", re.DOTALL)


def check(function: Callable[..., Hits]) -> Callable[..., Hits]:
    CHECKS[function.__name__] = function
    return function


def quoted(values: Iterable[Json]) -> str:
    return one_line(", ".join(json.dumps(value, ensure_ascii=False) for value in values), 100)


@check
def always(node: Node) -> Hits:
    yield "", ""


@check
def has(node: Node, keywords: list[str]) -> Hits:
    return ((keyword, "") for keyword in keywords if keyword in node.schema)


@check
def has_other_than(node: Node, keywords: list[str], only_constraints: bool = False) -> Hits:
    others = (keyword for keyword in node.schema if keyword not in keywords)
    return ((keyword, "") for keyword in others if keyword in CONSTRAINTS or not only_constraints)


@check
def holds_a_schema(node: Node, keyword: str) -> Hits:
    if isinstance(node.schema.get(keyword), dict) and node.schema[keyword]:
        yield keyword, ""


@check
def boolean_subschema(node: Node, inside: list[str]) -> Hits:
    for keyword in inside:
        held = node.schema.get(keyword)
        members = held.values() if keyword == "properties" and isinstance(held, dict) else held
        if isinstance(held, bool) or (isinstance(members, Iterable) and bool in map(type, members)):
            yield keyword, ""


@check
def value_over(node: Node, keyword: str | list[str], limit: int) -> Hits:
    for each in [keyword] if isinstance(keyword, str) else keyword:
        if isinstance(value := node.schema.get(each), int | float) and value > limit:
            yield each, str(value)


@check
def empty_list(node: Node, keywords: list[str]) -> Hits:
    return ((keyword, "") for keyword in keywords if node.schema.get(keyword) == [])


@check
def longer_list(node: Node, keyword: str, limit: int) -> Hits:
    if (count := len(node.listed(keyword))) > limit:
        yield keyword, f"{count:,}"


@check
def total_over(node: Node, measure: str, limit: int) -> Hits:
    if (count := total(node.tree, measure)) > limit:
        yield "", f"{count:,}"


@check
def invalid_in_2020_12(node: Node) -> Hits:
    if invalid := metaschema.invalid_keyword(node.schema, Draft202012Validator):
        yield str(invalid.path[0]), one_line(invalid.message, 100)


@check
def untyped(node: Node) -> Hits:
    if not node.types:
        yield "type", ""


@check
def type_list(node: Node) -> Hits:
    if isinstance(node.schema.get("type"), list):
        yield "type", ""


@check
def keyword_of_another_type(node: Node, keywords: list[str]) -> Hits:
    for keyword in keywords if node.types else ():
        if node.schema.get(keyword) and not any(keyword in BY_TYPE.get(t, ()) for t in node.types):
            yield keyword, ""


@check
def not_an_object(node: Node) -> Hits:
    if node.types != ["object"]:
        yield "type", ""


@check
def open_object(node: Node) -> Hits:
    if "object" in node.types and node.schema.get("additionalProperties") is not False:
        yield "additionalProperties", ""


@check
def empty_object(node: Node) -> Hits:
    if node.schema.get("additionalProperties") is False and not node.properties:
        yield "properties", ""


@check
def object_without_properties(node: Node) -> Hits:
    if "object" in node.types and "properties" not in node.schema:
        yield "properties", ""


@check
def required_without_properties(node: Node) -> Hits:
    if "required" in node.schema and not node.properties:
        yield "required", ""


@check
def nothing_required(node: Node) -> Hits:
    if "object" in node.types and not node.required:
        yield "required", ""


@check
def branch_not_an_object(node: Node) -> Hits:
    for child in (child for child in node.children if child.keyword in UNIONS):
        if (child.target or child).types != ["object"]:
            yield child.keyword, ""
            return


@check
def optional_properties(node: Node) -> Hits:
    if names := optional_names(node):
        yield "required", quoted(names)


@check
def undeclared_required(node: Node, inherited: bool = False) -> Hits:
    """Finds required names that are no property.

    With `inherited`, a name may be declared by any schema that applies to the same value.
    """
    names = [name for name in node.required if name not in node.properties]
    if names and inherited:
        owner = next(above for above in node.lineage() if above.keyword not in IN_PLACE)
        declared = {name for peer in _same_value(owner) for name in peer.properties}
        names = [name for name in names if name not in declared]
    if names:
        yield "required", quoted(names)


@check
def property_names_outside(node: Node, pattern: str) -> Hits:
    if names := [name for name in node.properties if not re.fullmatch(pattern, name)]:
        yield "properties", quoted(names)


@check
def undescribed(node: Node) -> Hits:
    sources = (n for n in (node, node.target) if n)
    if not any(source.schema.get("description") for source in sources):
        yield "description", ""


@check
def deeper_than(node: Node, levels: int) -> Hits:
    """Counts objects only, and through no `$ref`: the lowest count that a provider could mean."""
    if node.properties:
        depth = 0
        for above in node.lineage():
            if above.properties:
                depth += 1
            if above.keyword in DEFINITIONS:
                break
        if depth == levels + 1:
            yield "", ""


@check
def array_without_items(node: Node) -> Hits:
    if "array" in node.types and node.schema.get("items") is None:
        yield "items", ""


@check
def items_not_a_schema(node: Node, lists_only: bool = False) -> Hits:
    if isinstance(node.schema.get("items"), list if lists_only else bool | list):
        yield "items", ""


@check
def format_outside(node: Node, formats: list[str]) -> Hits:
    if "format" in node.schema and node.schema["format"] not in formats:
        yield "format", quoted([node.schema["format"]])


@check
def pattern_uses(node: Node, features: str) -> Hits:
    if isinstance(pattern := node.schema.get("pattern"), str):
        tokens = _PATTERN_TOKEN.findall(pattern)
        if used := next((token for token in tokens if re.fullmatch(features, token)), None):
            yield "pattern", used


@check
def compound_literal(node: Node) -> Hits:
    for keyword, values in (("const", [node.schema.get("const")]), ("enum", node.listed("enum"))):
        if any(isinstance(value, dict | list) for value in values):
            yield keyword, ""


@check
def enum_of_non_strings(node: Node) -> Hits:
    if any(value is not None and not isinstance(value, str) for value in node.listed("enum")):
        yield "enum", ""


@check
def literal_with_letters(node: Node) -> Hits:
    for keyword, values in (("const", [node.schema.get("const")]), ("enum", node.listed("enum"))):
        if any(isinstance(value, str) and value.lower() != value.upper() for value in values):
            yield keyword, ""


@check
def long_enum(node: Node, members: int, characters: int) -> Hits:
    strings = [value for value in node.listed("enum") if isinstance(value, str)]
    if len(strings) > members and (count := sum(map(len, strings))) > characters:
        yield "enum", f"{count:,}"


@check
def unmergeable_all_of(node: Node) -> Hits:
    parts = [child for child in node.children if child.keyword == "allOf"]
    nested = [k for part in parts for k in ("$ref", "anyOf", "allOf") if k in part.schema]
    kinds = [{t.replace("integer", "number") for t in part.types} for part in parts if part.types]
    if len(parts) > 1 and nested:
        yield "allOf", f"one of them holds {nested[0]}"
    elif kinds and not set.intersection(*kinds):
        yield "allOf", "their types conflict"


@check
def has_siblings(node: Node, keyword: str, allowed: str = "") -> Hits:
    others = (k for k in node.schema if k != keyword and not re.fullmatch(allowed, k))
    if keyword in node.schema and (siblings := list(others)):
        yield keyword, quoted(siblings)


@check
def reference_outside(node: Node, pattern: str) -> Hits:
    if isinstance(target := node.schema.get("$ref"), str) and not re.fullmatch(pattern, target):
        yield "$ref", quoted([target])


@check
def unresolved_reference(node: Node) -> Hits:
    if node.reference is not None and node.target is None:
        yield "$ref", quoted([node.reference])


@check
def recursion(node: Node, required_only: bool = False) -> Hits:
    if node in (node.tree.endless if required_only else node.tree.recursive):
        yield "$ref", ""


def _same_value(start: Node) -> set[Node]:
    found, waiting = {start}, [start]
    while waiting:
        node = waiting.pop()
        for step in (*(c for c in node.children if c.keyword in IN_PLACE), node.target):
            if step and step not in found:
                found.add(step)
                waiting.append(step)
    return found
