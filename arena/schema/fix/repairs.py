"""The repairs that a rule can name. Each edits one subschema in place, and notes what it did."""

import json
import re
from collections.abc import Callable
from itertools import count

from arena.escaping import one_line
from arena.model import Json, Schema
from arena.schema.fix import structure
from arena.schema.fix.rewrite import (
    Rewrite,
    annotations,
    any_of,
    constraints,
    describe,
    one_or_list,
    replace,
)
from arena.schema.keywords import CONSTRAINTS
from arena.schema.rules.checks import quoted
from arena.schema.rules.measures import MEASURES, is_defined_apart, optional_names
from arena.schema.tree import Node
from arena.scoring.subschemas import BY_NAME, ONE_OR_A_LIST, UNIONS

MAX_PROSE = 200  # characters of a dropped constraint that are worth telling the model
MAX_NAME = 64

_DEPENDANTS = {  # keywords that mean something else, or nothing, once this one is gone
    "if": ("then", "else"),
    "contains": ("minContains", "maxContains"),
    "patternProperties": ("additionalProperties",),
}


def drop(rewrite: Rewrite, node: Node, keyword: str) -> None:
    if keyword == "$ref":
        structure.without_reference(rewrite, node)
    elif keyword == "allOf":
        structure.flatten(rewrite, node, keyword)
    elif keyword == "prefixItems":
        one_item_schema(rewrite, node, keyword)
    elif keyword == "const":
        typed_enum(rewrite, node, keyword)
    elif keyword != "$defs":  # which goes by itself, with the last `$ref`
        _remove(rewrite, node, keyword)


def one_item_schema(rewrite: Rewrite, node: Node, keyword: str) -> None:
    schema, positions = node.schema, node.listed("prefixItems")
    rest = schema.get("items", True)
    if rest is False:
        schema["maxItems"] = min(len(positions), schema.get("maxItems", len(positions)))
    options: list[Json] = [{} if option is True else option for option in (*positions, rest)]
    if schema.get("maxItems", len(options)) <= len(positions):
        options.pop()
    options = [option for option in options if option is not False]
    schema["items"] = {} if {} in options else any_of(options or [{"type": "string"}])
    if keyword == "prefixItems":
        del schema[keyword]
        rewrite.note(node, "given up", "which schema belongs at which position of the tuple")
    else:
        rewrite.note(node, "same meaning", "gave items one schema")


def typed_enum(rewrite: Rewrite, node: Node, _: str) -> None:
    union = node.parent if node.keyword in UNIONS else None
    branches = union.listed(node.keyword) if union else []
    if union and "enum" not in union.schema and all(map(_is_one_value, branches)):
        del union.schema[node.keyword]
        union.schema["enum"] = [branch["const"] for branch in branches]
        titles = [f"{quoted([b['const']])}: {b['title']}" for b in branches if "title" in b]
        if titles:
            describe(union.schema, f"({'; '.join(titles)})")
        node = union
    elif "const" in node.schema:
        node.schema["enum"] = [node.schema.pop("const")]
    _imply_type(node)
    rewrite.note(node, "same meaning", "wrote the values as a typed enum")


def add_type(rewrite: Rewrite, node: Node, _: str) -> None:
    if node.parent and node.parent.types and node.keyword == "anyOf":
        structure.into_branches(rewrite, node.parent)
    elif _imply_type(node):
        literal = "const" in node.schema or "enum" in node.schema
        what = f"added type {quoted(node.types)}"
        rewrite.note(node, "same meaning" if literal else "tightened", what)
    elif node.parent is None:
        structure.object_root(rewrite, node, "type")
    else:
        structure.as_text(rewrite, node)


def declared_only(rewrite: Rewrite, node: Node, _: str) -> None:
    names = [name for name in node.required if name not in node.properties]
    others = node.schema.get("additionalProperties", True)
    if node.types and "object" not in node.types:
        del node.schema["required"]
        rewrite.note(node, "same meaning", "removed required, as this is no object")
    elif others is False or "patternProperties" in node.schema:
        node.schema["required"] = [name for name in node.required if name in node.properties]
        rewrite.note(node, "given up", f"that {quoted(names)} is required")
    else:
        declared: Schema = dict.fromkeys(names, {} if others is True else others)
        node.schema["properties"] = {**node.properties, **declared}
        rewrite.note(node, "same meaning", f"declared {quoted(names)}")


def close(rewrite: Rewrite, node: Node, _: str) -> None:
    values = node.schema.get("additionalProperties")
    is_map = not node.properties and (values is not None or "properties" not in node.schema)
    if "anyOf" in node.schema:  # whose branches may bring more properties
        structure.into_branches(rewrite, node)
    elif not is_map or node.parent is None:
        node.schema.setdefault("properties", {})
        node.schema["additionalProperties"] = False
        rewrite.note(node, "tightened", "no other properties are allowed")
    elif len(node.types) > 1:
        structure.split_types(rewrite, node)
    elif isinstance(values, dict) and values:
        fields = {"key": {"type": "string"}, "value": values}
        pair = {"type": "object", "properties": fields, "required": list(fields)}
        words: Schema = {k: node.schema[k] for k in ("title", "description") if k in node.schema}
        replace(node, {"type": "array", **words, "items": {**pair, "additionalProperties": False}})
        rewrite.note(node, "reshaped", 'the map is now an array of {"key", "value"} pairs')
    else:
        structure.as_text(rewrite, node)


def require_all(rewrite: Rewrite, node: Node, _: str) -> None:
    names = optional_names(node)
    node.schema["required"] = [*node.required, *names]
    optional = set(names)
    for child in node.children:
        if child.keyword == "properties" and child.key in optional:
            allow_null(child)
    rewrite.note(node, "reshaped", f"{quoted(names)}: now required, with null for absent")


def add_properties(rewrite: Rewrite, node: Node, _: str) -> None:
    node.schema["properties"] = {}
    rewrite.note(node, "same meaning", "added empty properties")


def rename_properties(rewrite: Rewrite, node: Node, _: str) -> None:
    names: dict[str, str] = {}
    taken = set(node.properties)
    for old in node.properties:
        stem = new = re.sub(r"[^a-zA-Z0-9_.-]", "_", old)[:MAX_NAME] or "_"
        numbers = count(2)
        while new != old and new in taken:
            new = f"{stem[: MAX_NAME - 8]}_{next(numbers)}"
        names[old] = new
        taken.add(new)
        if new != old:
            rewrite.note(node, "reshaped", f"{quoted([old])} is now called {quoted([new])}")
    node.schema["properties"] = {names[old]: sub for old, sub in node.properties.items()}
    if node.required:
        node.schema["required"] = list(dict.fromkeys(names.get(n, n) for n in node.required))


def drop_largest_enum(rewrite: Rewrite, *_: object) -> None:
    largest = max(rewrite.tree.nodes, key=lambda node: len(node.listed("enum")))
    if "enum" in largest.schema:
        _remove(rewrite, largest, "enum")


def fewer_optional(rewrite: Rewrite, *_: object) -> None:
    counted = (node for node in rewrite.tree.nodes if not is_defined_apart(node))
    optional = [(node, name) for node in counted for name in optional_names(node)]
    for node, name in optional[_limit(rewrite) :]:
        node.schema.setdefault("required", []).append(name)
        rewrite.note(node, "tightened", f"{quoted([name])} is now required")


def fewer_unions(rewrite: Rewrite, *_: object) -> None:
    unions = list(filter(MEASURES["union_properties"], rewrite.tree.nodes))
    for node in reversed(unions[_limit(rewrite) :]):
        if "anyOf" in node.schema:
            branches = node.schema.pop("anyOf")
            first = next((b for b in branches if b != {"type": "null"}), branches[0])
            replace(
                node, rewrite.merged(node, node.schema, first if isinstance(first, dict) else {})
            )
        else:
            node.schema["type"] = next(kind for kind in node.types if kind != "null")
        rewrite.note(node, "tightened", "only the union's first branch is left, and null is not")


def _limit(rewrite: Rewrite) -> int:
    assert rewrite.rule is not None
    return int(rewrite.rule.request["limit"])


def _remove(rewrite: Rewrite, node: Node, keyword: str) -> None:
    if keyword == "enum":
        _imply_type(node)
    value = node.schema.pop(keyword)
    said = f"{keyword}: {json.dumps(value, ensure_ascii=False)}"
    gone = [k for k in _DEPENDANTS.get(keyword, ()) if node.schema.pop(k, None) is not None]
    if keyword == "minItems" and value > 1:  # some providers take 1, and the rest drop it next
        node.schema[keyword] = 1
    if keyword not in CONSTRAINTS:
        rewrite.note(node, "same meaning", f"removed {one_line(keyword, 60)}")
        return
    if keyword not in BY_NAME | ONE_OR_A_LIST and len(said) <= MAX_PROSE:
        describe(node.schema, f"({said})")
    rewrite.note(node, "given up", ", ".join([one_line(said, 80), *gone]))


def _imply_type(node: Node) -> bool:
    if not node.types and (implied := structure.implied_types(node.schema)):
        node.schema["type"] = one_or_list(implied)
    return bool(node.types)


def _is_one_value(branch: object) -> bool:
    return isinstance(branch, dict) and constraints(branch).keys() - {"type"} == {"const"}


def allow_null(node: Node) -> None:
    rules, null = constraints(node.schema), {"type": "null"}
    branches = rules["anyOf"] if rules.keys() == {"anyOf"} else [rules]
    has_null = "null" in node.types and not rules.keys() & {"enum", "const", "anyOf"}
    if not has_null and null not in branches:
        replace(node, {**annotations(node.schema), "anyOf": [*branches, null]})


# In the order that they are tried: an object is closed only once its parts have been merged.
REPAIRS: dict[str, Callable[[Rewrite, Node, str], None]] = {
    "object_root": structure.object_root,
    "flatten": structure.flatten,
    "typed_enum": typed_enum,
    "drop": drop,
    "any_of": structure.one_of_as_any_of,
    "into_branches": structure.into_branches,
    "bare_any_of": structure.bare_any_of,
    "bare_reference": structure.bare_reference,
    "as_text": structure.as_text,
    "split_types": structure.split_types,
    "one_item_schema": one_item_schema,
    "add_type": add_type,
    "declared_only": declared_only,
    "rename_properties": rename_properties,
    "add_properties": add_properties,
    "close": close,
    "require_all": require_all,
    "drop_largest_enum": drop_largest_enum,
    "fewer_optional": fewer_optional,
    "fewer_unions": fewer_unions,
}
