"""Variants of a tool's schema, each with one kind of change that a client may take better."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from arena.model import Schema
from arena.schema import fields
from arena.schema.fix import repairs, structure
from arena.schema.fix.prepare import prepare
from arena.schema.fix.rewrite import Rewrite, annotations, any_of, replace
from arena.schema.tree import Node, Tree
from arena.scoring.subschemas import UNIONS

MOST_PASSES = 8  # an edit can bring more of the same, as an inlined definition does

_NULL = {"type": "null"}
# A constraint is no longer lost once it is taken out, which helps nobody.
_LOST = ("loosened", "ignored")


@dataclass(frozen=True)
class Variant:
    schema: Schema
    advice: str  # the change, as the tool's owner would make it
    fields: tuple[str, ...]  # that it touches
    no_cure_for: tuple[str, ...]  # kinds of finding


@dataclass(frozen=True)
class _Edit:
    advice: str
    fits: Callable[[Node], object]
    apply: Callable[[Rewrite, Node, str], object]
    keyword: str = ""
    follows_references: bool = False
    no_cure_for: tuple[str, ...] = ()


def variants(schema: Schema) -> Iterator[Variant]:
    """A variant for each edit that the schema has a place for, the mildest first."""
    tree = Tree(schema)
    has_references = any(node.reference for node in tree.nodes)
    for edit in _EDITS:
        if not (places := _places(tree, edit)):
            continue
        touched = dict.fromkeys(fields.field_under(tree.root, node.pointer) for node in places)
        rewrite, is_prepared = Rewrite(schema), has_references and edit.follows_references
        if is_prepared:  # which changes more than the edit does, so the others go without
            prepare(rewrite)
        for _ in range(MOST_PASSES):
            if not (places := _places(rewrite.tree, edit)):
                yield Variant(rewrite.schema, edit.advice, tuple(touched), edit.no_cure_for)
                break
            for node in reversed(places):
                edit.apply(rewrite, node, edit.keyword)
            if is_prepared:
                rewrite.refresh()
            rewrite.tree = Tree(rewrite.schema)


def _places(tree: Tree, edit: _Edit) -> list[Node]:
    return [node for node in tree.nodes if edit.fits(node)]


def _is_bare_root(node: Node) -> bool:
    return not node.parent and not node.schema.keys() & {"properties", "$ref", "allOf", *UNIONS}


def _lacks_items(node: Node) -> bool:
    return "array" in node.types and not (node.schema.get("items") or "prefixItems" in node.schema)


def _is_untyped(node: Node) -> bool:
    is_a_value = node.keyword in ("properties", "items")
    return is_a_value and not node.schema.keys() & {"type", "$ref", "allOf", *UNIONS}


def _is_a_map(node: Node) -> bool:
    is_open = node.schema.get("additionalProperties") is not False
    is_plain = node.types == ["object"] and not node.schema.keys() & {"$ref", "allOf", *UNIONS}
    return bool(node.parent) and is_plain and is_open and not node.properties


def _has_typed_values(node: Node) -> bool:
    values = node.schema.get("additionalProperties")
    return isinstance(values, dict) and bool(values)


def _is_optional(node: Node) -> bool:
    holder = node.parent
    return bool(holder and node.keyword == "properties" and node.key not in holder.required)


def _names_null(node: Node) -> bool:
    return "null" in node.types or _NULL in node.listed("anyOf")


def _is_nullable(node: Node) -> bool:
    return _names_null(node) and len(node.listed("anyOf") or node.types) > 1


def _without_null(_: Rewrite, node: Node, __: str) -> None:
    if "default" in node.schema and node.schema["default"] is None:
        del node.schema["default"]
    if branches := [each for each in node.listed("anyOf") if each != _NULL]:
        rest = any_of(branches)
        replace(node, {**(rest if isinstance(rest, dict) else {}), **annotations(node.schema)})
    else:
        kinds = [kind for kind in node.types if kind != "null"]
        node.schema["type"] = kinds[0] if len(kinds) == 1 else kinds


def _require(node: Node) -> None:
    assert node.parent is not None
    node.parent.schema["required"] = [*node.parent.required, node.key]


def _require_with_null(_: Rewrite, node: Node, __: str) -> None:
    _require(node)
    repairs.allow_null(node)


def _require_a_value(rewrite: Rewrite, node: Node, _: str) -> None:
    _require(node)
    if _is_nullable(node):
        _without_null(rewrite, node, "")


def _without(keyword: str) -> _Edit:
    advice = f"take out each `{keyword}`, and say it in the description"
    return _Edit(
        advice, lambda node: keyword in node.schema, repairs.drop, keyword, no_cure_for=_LOST
    )


def _at_the_root(keyword: str) -> _Edit:
    return _Edit(
        f"merge the branches of the root's `{keyword}` into one object",
        lambda node: not node.parent and node.listed(keyword),
        structure.flatten,
        keyword,
        follows_references=True,
        no_cure_for=_LOST,
    )


_EDITS = (
    _Edit('add `"properties": {}` to the root', _is_bare_root, repairs.add_properties),
    _Edit(
        'say what the items of each array are, as in `"items": {"type": "string"}`',
        _lacks_items,
        lambda _, node, __: node.schema.update(items={"type": "string"}),
    ),
    _Edit(
        "give each value a `type`, with a string of JSON text for one that can be anything",
        _is_untyped,
        repairs.add_type,
    ),
    _Edit(
        "write each definition out in place of its `$ref`",
        lambda node: "$ref" in node.schema and not node.tree.recursive,
        lambda rewrite, node, _: structure.inline(rewrite, node),
        follows_references=True,
    ),
    _Edit(
        "merge the parts of each `allOf`",
        lambda node: node.listed("allOf"),
        structure.flatten,
        "allOf",
        follows_references=True,
    ),
    _Edit(
        "write each `const` as an `enum`", lambda node: "const" in node.schema, repairs.typed_enum
    ),
    _Edit(
        "write each `oneOf` as an `anyOf`",
        lambda node: node.parent and "oneOf" in node.schema,
        structure.one_of_as_any_of,
        no_cure_for=_LOST,
    ),
    _Edit(
        "write each list of types as an `anyOf`",
        lambda node: len(node.types) > 1 and "anyOf" not in node.schema,
        structure.split_types,
    ),
    _Edit(
        'take out each `"additionalProperties": false`',
        lambda node: node.schema.get("additionalProperties") is False,
        lambda _, node, __: node.schema.pop("additionalProperties"),
        no_cure_for=_LOST,
    ),
    _Edit(
        "allow null for each optional property, and read null as absent",
        lambda node: _is_optional(node) and not _names_null(node),
        lambda _, node, __: repairs.allow_null(node),
        no_cure_for=_LOST,
    ),
    _Edit(
        "do not allow null for an optional property, which can be left out anyway",
        lambda node: _is_optional(node) and _is_nullable(node),
        _without_null,
        no_cure_for=_LOST,
    ),
    *map(_without, ("propertyNames", "format", "pattern", "default")),
    *map(_at_the_root, UNIONS),
    _Edit(
        "use an array of objects with a `key` and a `value` in place of each map",
        lambda node: _is_a_map(node) and _has_typed_values(node),
        repairs.close,
    ),
    _Edit(
        "take a string of JSON text in place of each object that has no `properties`",
        _is_a_map,
        structure.as_text,
        no_cure_for=_LOST,
    ),
    _Edit(
        "require every property, and allow null for those that were optional",
        _is_optional,
        _require_with_null,
        no_cure_for=_LOST,
    ),
    _Edit(
        "require every property, and take null out of those that were optional",
        _is_optional,
        _require_a_value,
        no_cure_for=(*_LOST, "tightened"),  # the model would still have to invent one
    ),
)
