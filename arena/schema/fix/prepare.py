"""Puts a schema in the one form that repairs know: draft 2020-12, each `$ref` into `$defs`."""

import re
from typing import Any

from jsonschema import Draft4Validator, Draft6Validator, Draft7Validator, Draft202012Validator

from arena.model import Schema
from arena.schema import metaschema
from arena.schema.fix.rewrite import DEFINITION, Rewrite, copy
from arena.schema.keywords import CONSTRAINTS
from arena.schema.tree import Node, Tree
from arena.scoring.references import draft_of
from arena.scoring.subschemas import DEFINITIONS, REFERENCES

_BEFORE_2019 = (Draft4Validator, Draft6Validator, Draft7Validator)
_IDENTIFIERS = ("$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$schema")
_READ_BY = {  # keywords that a validator reads as part of another
    "then": "if",
    "else": "if",
    "exclusiveMinimum": "minimum",
    "exclusiveMaximum": "maximum",
    "minContains": "contains",
    "maxContains": "contains",
}


def prepare(rewrite: Rewrite) -> None:
    tree, version = rewrite.tree, draft_of(rewrite.schema)
    names, moved = _point_at_definitions(tree)
    for node in tree.nodes:
        for keyword in (*DEFINITIONS, *_IDENTIFIERS):
            node.schema.pop(keyword, None)
        if version is not Draft202012Validator:
            _upgrade(node.schema, version)
        for name, subschema in node.properties.items():
            node.properties[name] = {} if subschema is True else subschema
    rewrite.schema["$defs"] = {name: _definition(target) for target, name in names.items()}
    if moved:
        rewrite.note(tree.root, "same meaning", "moved what each $ref names under $defs")
    if version is not Draft202012Validator:
        rewrite.note(tree.root, "same meaning", "rewrote the schema in draft 2020-12")
    rewrite.refresh()


def _point_at_definitions(tree: Tree) -> tuple[dict[Node, str], bool]:
    names: dict[Node, str] = {}
    taken: set[str] = set()
    moved = False
    for node in tree.nodes:
        if (target := node.target) is None:
            continue
        if target not in names:
            key = target.key or target.keyword or "Root"
            name = re.sub(r"[^\w.-]", "_", str(key), flags=re.ASCII)
            while name in taken:
                name += str(len(taken))
            names[target] = name
            taken.add(name)
        moved |= node.schema.get("$ref") != DEFINITION + names[target]
        for keyword in REFERENCES[1:]:
            node.schema.pop(keyword, None)
        node.schema["$ref"] = DEFINITION + names[target]
    return names, moved


def _definition(target: Node) -> Schema:
    return {"not": {}} if target.written is False else dict(copy(target.schema))


def _upgrade(schema: Schema, version: Any) -> None:
    old = version in _BEFORE_2019
    for keyword in schema.keys() & CONSTRAINTS - version.VALIDATORS.keys():
        if _READ_BY.get(keyword) not in version.VALIDATORS or (old and "Contains" in keyword):
            del schema[keyword]  # which meant nothing yet
    if old and "$ref" in schema:  # whose siblings meant nothing
        for keyword in schema.keys() & (CONSTRAINTS - {"$ref"}):
            del schema[keyword]
    for bound in ("Minimum", "Maximum"):
        if schema.get(f"exclusive{bound}") is True and bound.lower() in schema:
            schema[f"exclusive{bound}"] = schema.pop(bound.lower())
    rest = schema.pop("additionalItems", None)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        if rest is not None:
            schema["items"] = rest
    for name, needs in schema.pop("dependencies", {}).items():
        keyword = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
        schema.setdefault(keyword, {})[name] = needs
    while invalid := metaschema.invalid_keyword(
        schema, Draft202012Validator
    ):  # words that were not keywords then
        del schema[str(invalid.path[0])]
