"""Repairs to how a schema is put together: its root, unions, `allOf` and `$ref`s."""

from arena.model import Json, Schema
from arena.schema.fix.rewrite import Rewrite, annotations, any_of, constraints, describe, replace
from arena.schema.keywords import BY_TYPE
from arena.schema.rules.checks import quoted
from arena.schema.tree import Node
from arena.schema.values.shapes import type_of
from arena.scoring.subschemas import UNIONS

_TYPE_OF_KEYWORD = {keyword: kind for kind, keywords in BY_TYPE.items() for keyword in keywords}


def object_root(rewrite: Rewrite, node: Node, _: str) -> None:
    if "$ref" in node.schema:
        inline(rewrite, node)
    elif "object" in node.types or (not node.types and _describes_objects(rewrite, node)):
        node.schema["type"] = "object"
        rewrite.note(node, "tightened", "the value must be an object")
    else:
        value = {**constraints(node.schema), **annotations(node.schema)}
        wrapper = {"type": "object", "properties": {"value": value}, "required": ["value"]}
        replace(node, {**wrapper, "additionalProperties": False})
        rewrite.note(node, "reshaped", 'the value now comes wrapped, as {"value": ...}')


def flatten(rewrite: Rewrite, node: Node, keyword: str) -> None:
    """Folds `allOf`, or a union of objects, into the schema that holds it."""
    held = node.schema.pop(keyword)
    if keyword not in ("allOf", *UNIONS):
        rewrite.note(node, "given up", f"{keyword} at the root")
        return
    parts = [rewrite.inlined(node, part) for part in held]
    if keyword == "allOf":
        rewrite.note(node, "same meaning", "merged the parts of allOf")
    else:
        rewrite.note(node, "given up", f"{keyword}: which properties go together")
        if names := _left_open_by_some(parts):
            what = f"{quoted(names)}: now checked in every value, and not in some branches alone"
            rewrite.note(node, "tightened", what)
        parts = [_covering(parts)]
    for part in parts:
        replace(node, rewrite.merged(node, node.schema, part))


def one_of_as_any_of(rewrite: Rewrite, node: Node, _: str) -> None:
    branches = node.schema.pop("oneOf")
    if "anyOf" in node.schema:
        rewrite.note(node, "given up", "oneOf, as it stood beside an anyOf")
    else:
        node.schema["anyOf"] = branches
        rewrite.note(node, "given up", "that only one branch may fit: oneOf is now anyOf")


def into_branches(rewrite: Rewrite, node: Node, keyword: str = "anyOf") -> None:
    if node.parent is None and node.types == ["object"]:  # a root has to keep its type
        flatten(rewrite, node, keyword)
        return
    branches, shared = node.schema.pop(keyword), constraints(node.schema)
    if not rewrite.can_copy:
        rewrite.note(node, "given up", f"{keyword}, as spelling it out takes too much room")
        return
    whole = [rewrite.merged(node, rewrite.inlined(node, b), rewrite.copy(shared)) for b in branches]
    replace(node, {**annotations(node.schema), keyword: whole})
    rewrite.note(node, "same meaning", f"moved the keywords beside {keyword} into each branch")


def bare_any_of(rewrite: Rewrite, node: Node, keyword: str) -> None:
    """Leaves nothing beside `anyOf`. Even the title and the description go into the branches."""
    if constraints(node.schema).keys() - {keyword}:
        into_branches(rewrite, node)
    elif node.parent is None:
        object_root(rewrite, node, "type")
    else:
        branches = node.schema.pop(keyword)
        whole = [{**node.schema, **b} if isinstance(b, dict) else b for b in branches]
        replace(node, {keyword: whole})
        rewrite.note(node, "same meaning", f"moved the keywords beside {keyword} into each branch")


def split_types(rewrite: Rewrite, node: Node, _: str = "") -> None:
    if len(node.types) == 1:
        node.schema["type"] = node.types[0]
    elif "anyOf" in node.schema:
        into_branches(rewrite, node)
    else:
        branches = [_of_type(constraints(node.schema), kind) for kind in node.types]
        possible = [branch for branch in branches if branch.get("enum") != []]
        replace(node, {**annotations(node.schema), **any_of(possible or branches[:1])})
    rewrite.note(node, "same meaning", "wrote the list of types as branches")


def bare_reference(rewrite: Rewrite, node: Node, _: str) -> None:
    if rewrite.can_copy and not rewrite.tree.recursive:
        inline(rewrite, node)
    else:
        siblings = ", ".join(k for k in node.schema if k not in ("$ref", "$defs"))
        replace(node, {"$ref": node.schema["$ref"]})
        rewrite.note(node, "given up", f"{siblings}, beside a $ref")


def without_reference(rewrite: Rewrite, node: Node) -> None:
    cuts = [n for n in rewrite.tree.nodes if n in rewrite.tree.recursive and "$ref" in n.schema]
    for cut in cuts:
        as_text(rewrite, cut)
    if "$ref" in node.schema and rewrite.can_copy:
        inline(rewrite, node)
    elif "$ref" in node.schema:
        as_text(rewrite, node)


def inline(rewrite: Rewrite, node: Node) -> None:
    reference = node.schema["$ref"]
    replace(node, rewrite.inlined(node, node.schema))
    rewrite.note(node, "same meaning", f"inlined {reference}")


def as_text(rewrite: Rewrite, node: Node, _: str = "") -> None:
    """The last resort, for what a provider cannot describe at all."""
    words: Schema = {k: node.schema[k] for k in ("title", "description") if k in node.schema}
    replace(node, {"type": "string", **words})
    describe(node.schema, "Written as JSON text.")
    rewrite.note(node, "reshaped", "now a string of JSON text, which you must parse and check")


def implied_types(schema: Schema) -> list[str]:
    """The types of its literals, or else those that its keywords are about."""
    literals = [schema["const"]] if "const" in schema else schema.get("enum", [])
    about = (_TYPE_OF_KEYWORD[keyword] for keyword in schema if keyword in _TYPE_OF_KEYWORD)
    kinds = list(dict.fromkeys(map(type_of, literals) if literals else about))
    return [kind for kind in kinds if kind != "integer" or "number" not in kinds]


def _describes_objects(rewrite: Rewrite, node: Node) -> bool:
    parts = [part for keyword in ("allOf", *UNIONS) for part in node.listed(keyword)]
    schemas = [node.schema, *(rewrite.definition(p) for p in parts if isinstance(p, dict))]
    kinds = [schema.get("type") or (implied_types(schema) or ["object"])[0] for schema in schemas]
    return all(kind == "object" for kind in kinds)


def _covering(branches: list[Schema]) -> Schema:
    """One object that has every branch's properties, and requires what they all require."""
    options: dict[str, list[Json]] = {}
    for branch in branches:
        for name, subschema in branch.get("properties", {}).items():
            options.setdefault(name, []).append(subschema)
    demands = [branch.get("required", []) for branch in branches]
    covering = {
        "properties": {name: any_of(subschemas) for name, subschemas in options.items()},
        "required": [name for name in demands[0] if all(name in names for names in demands)],
    }
    return {keyword: value for keyword, value in covering.items() if value}


def _left_open_by_some(branches: list[Schema]) -> list[str]:
    """Names that one branch constrains, and another allows with no schema of their own."""
    tables = [branch.get("properties", {}) for branch in branches]
    constrained = [name for table in tables for name in table if table[name] not in (True, {})]
    open_ = [b for b in branches if b.get("additionalProperties") is not False]
    return [
        name
        for name in dict.fromkeys(constrained)
        if any(name not in branch.get("properties", {}) for branch in open_)
    ]


def _of_type(schema: Schema, kind: str) -> Schema:
    family = "number" if kind == "integer" else kind
    branch = {k: v for k, v in schema.items() if _TYPE_OF_KEYWORD.get(k, family) == family}
    if "enum" in branch:
        kinds = ("number", "integer") if kind == "number" else (kind,)
        branch["enum"] = [value for value in branch["enum"] if type_of(value) in kinds]
    return {**branch, "type": kind}
