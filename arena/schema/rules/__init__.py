"""What providers refuse in a schema, and what they accept and then ignore.

The rules are data, in the providers' files, and a `book` names one provider's rules for one
dialect. A schema is given as it is sent: for "gemini-openapi", in that subset's own spelling.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from arena.dialects.gemini import openapi as gemini_openapi
from arena.dialects.neutral import AUTO_SUFFIX
from arena.model import Schema, Slot
from arena.schema.rules import engine
from arena.schema.rules.catalogue import (
    PORTABILITY,
    Effect,
    Rule,
    rules_for,
)
from arena.schema.rules.engine import RuleFinding
from arena.schema.rules.measures import total
from arena.schema.tree import Tree
from arena.scoring.subschemas import BY_NAME

__all__ = [
    "OPENAPI",
    "OPENAPI_SUBSETS",
    "PORTABILITY",
    "Effect",
    "RuleFinding",
    "as_enforced",
    "findings",
    "lets_capitals_differ",
    "over_limits",
]

OPENAPI = "gemini-openapi"
OPENAPI_SUBSETS = (OPENAPI, "vertex")

Sent = tuple[Schema, str, bool, Slot, str]  # a schema with its book, strictness, slot and name


def findings(
    schema: Schema,
    book: str,
    *,
    strict: bool,
    slot: Slot,
    name: str | None = None,
    model: str = "",
) -> list[RuleFinding]:
    """What a book's rules find in a schema, and in the `name` of its tool or format if given."""
    rules = rules_for(book, strict, slot, model)
    about_name = () if name is None else engine.misnamed(rules, name, book)
    return [*about_name, *_findings(json.dumps(schema), book, strict, slot, model)]


def over_limits(request_schemas: Iterable[Sent], model: str = "") -> list[RuleFinding]:
    """The limits that one request's schemas pass together, such as on the number of tools."""
    totals: Counter[Rule] = Counter()
    books: dict[Rule, str] = {}
    for schema, book, strict, slot, _ in request_schemas:
        for rule in rules_for(book, strict, slot, model):
            if "measure" in rule.request:
                totals[rule] += _total(json.dumps(schema), rule.request["measure"])
                books.setdefault(rule, book)
    return [f for rule in totals for f in engine.over_limit(rule, books[rule], totals[rule])]


def as_enforced(schema: Schema, book: str, *, strict: bool, slot: Slot) -> Schema:
    """What constrained decoding holds a reply to: the meaning, less what is known to be ignored."""
    enforced: Schema = json.loads(_as_enforced(json.dumps(schema), book, strict, slot))
    return enforced


def lets_capitals_differ(book: str, slot: Slot, model: str) -> bool:
    """Whether constrained decoding lets "Tower" through where the schema lists "tower"."""
    lax = (rule.any_capitals for rule in rules_for(book, True, slot, model) if rule.any_capitals)
    return any(not re.search(setting["unless_model"], model) for setting in lax)


@lru_cache(maxsize=4096)
def _findings(text: str, book: str, strict: bool, slot: Slot, model: str = "") -> list[RuleFinding]:
    tree = _tree(text, book in OPENAPI_SUBSETS)
    return engine.apply(rules_for(book, strict, slot, model), tree, book)


@lru_cache(maxsize=4)
def _tree(text: str, openapi: bool) -> Tree:
    if not openapi:
        return Tree(json.loads(text))
    return Tree(gemini_openapi.with_named_types(json.loads(text)), BY_NAME | {"defs"})


@lru_cache(maxsize=1024)
def _total(text: str, measure: str) -> int:
    return total(_tree(text, False), measure)


@lru_cache(maxsize=1024)
def _as_enforced(text: str, book: str, strict: bool, slot: Slot) -> str:
    schema = json.loads(text)
    if book in OPENAPI_SUBSETS:  # whose rules name nothing that is ignored
        return json.dumps(gemini_openapi.meaning(gemini_openapi.normalised(schema)))
    tree = Tree(schema)
    if book.endswith(AUTO_SUFFIX):
        return json.dumps(_made_strict(tree, book.removesuffix(AUTO_SUFFIX), slot))
    for found in _findings(text, book, strict, slot):
        node = tree.at(found.pointer)
        if found.source.applied_as and found.keyword in node.schema:
            _rename(node.schema, found.keyword, found.source.applied_as)
        elif found.effect == "ignored":
            del node.schema[found.keyword]
            for above in node.lineage():  # branches may now overlap, and no value would fit one
                if above.parent and above.keyword == "oneOf" and "oneOf" in above.parent.schema:
                    _rename(above.parent.schema, "oneOf", "anyOf")
    for node in Tree(schema).unresolved:  # they led into what was removed
        node.schema.pop("$ref", None)
    return json.dumps(schema)


def _rename(schema: Schema, keyword: str, other: str) -> None:
    if other in schema:
        schema["allOf"] = [*schema.get("allOf", []), {other: schema.pop(keyword)}]
    else:
        schema[other] = schema.pop(keyword)


def _made_strict(tree: Tree, book: str, slot: Slot) -> Schema:
    """The API's own rewrite. Where that is not enough, it serves the tool with no constraint."""
    for node in tree.nodes:
        if "object" in node.types:
            node.schema.setdefault("additionalProperties", False)
            node.schema["required"] = list(node.properties)
    found = findings(tree.root.schema, book, strict=True, slot=slot)
    return {} if any(f.effect == "refused" for f in found) else tree.root.schema
