"""What a difference between two schemas means for the fields of the one that was given."""

import copy
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import getitem

from arena.dialects.neutral import WireSchema
from arena.model import Case, Json, Schema
from arena.results import Flaw
from arena.schema import fields
from arena.schema.compare import Comparison, Difference, compare
from arena.schema.envelope import unwrapped
from arena.schema.keywords import takes_no_arguments
from arena.schema.tree import Nodes, Tree, accept, root_of
from arena.schema.values.causes import nodes_at
from arena.schema.values.shapes import Shape

# Any class of the same shape has `$ref`, `anyOf`, `default` and the like. These it need not have.
_INVENTIONS = ("allOf", "oneOf", "not", "if", "pattern", "patternProperties", "format")
_SAFE_INTEGER = 2**53 - 1


def compared(case: Case, wire: WireSchema) -> Comparison:
    """The comparison of a declared type with the schema that a request has for it."""
    return compare(case.schema, unwrapped(wire.meaning, case.details.get("key")))


def against_the_declared(case: Case, wire: WireSchema, by_rule: list[Flaw]) -> list[Flaw]:
    """How a request's schema differs from the case's, and then what the rules found in it."""
    meant = unwrapped(wire.meaning, case.details.get("key"))
    found = list(flaws_of(compared(case, wire), case, meant, strict=wire.strict))
    for flaw in (flaw for flaw in found if flaw.get("emptied")):
        node = Tree(case.schema).at(flaw["pointer"]).schema
        if node.get("properties") == {} and not node.get("additionalProperties"):
            flaw["emptied"], flaw["minor"] = False, True  # a class with no fields is no map
    for flaw in by_rule:
        flaw["field"] = field_as_sent(flaw["pointer"], wire.sent, meant)
    return [*found, *by_rule]


def flaws_of(comparison: Comparison, case: Case, sent: Json, *, strict: bool) -> Iterator[Flaw]:
    """A flaw for each difference. `strict` says that the model is held to what was sent."""
    has_no_arguments = case.slot == "tool" and takes_no_arguments(case.schema)
    for difference in comparison.differences:
        if has_no_arguments and difference.keyword == "additionalProperties":
            difference = replace(difference, minor=True)
        flaw = flaw_of(difference, case.schema, sent, strict=strict)
        if difference.minor:
            flaw["minor"] = True
        yield flaw


def flaw_of(difference: Difference, given: Schema, sent: Json, *, strict: bool) -> Flaw:
    flaw: Flaw = {
        "verdict": difference.verdict,
        "pointer": difference.pointer,
        "keyword": difference.keyword,
        "message": difference.message[:300],
        "field": "",
    }
    if difference.witness is None:
        return flaw
    flaw["witness"] = difference.witness
    if difference.at:
        flaw["at"] = difference.at
    if difference.in_prose:
        flaw["in_prose"] = True
    witness = json.loads(difference.witness)
    path = fields.path_in(witness, difference.at)
    flaw["field"], part = fields.field_in(given, witness, path), reduce(getitem, path, witness)
    if isinstance(part, dict) and difference.keyword in ("required", "additionalProperties"):
        ours, theirs = (nodes_at(root_of(schema), witness, path) for schema in (given, sent))
        if difference.keyword == "required":
            holder = flaw["field"]
            _name_the_missing(flaw, part, ours, theirs)
            made = (fields.member(holder, name) for name in _made_required(ours, theirs))
            also = [field for field in made if field != flaw["field"]]
            if also and difference.verdict == "tightened":
                flaw["also"] = also
        elif difference.verdict == "tightened" and not difference.minor:
            _name_the_shut_out(flaw, part, ours, theirs, strict=strict)
    return flaw


def _name_the_missing(flaw: Flaw, part: Json, ours: Nodes, theirs: Nodes) -> None:
    """Names in the flaw the member that one side requires, and its other name if it has one."""
    declared, offered = _named(ours, "properties"), _named(theirs, "properties")
    required = _named(theirs if flaw["verdict"] == "tightened" else ours, "required")
    name = next((name for name in required if name not in part), "")
    gone = [old for old in declared if old not in offered]
    unknown = [new for new in offered if new not in declared]
    for old, new in product(gone, unknown):
        if name in (old, new) and (len(unknown) == 1 or _letters(old) == _letters(new)):
            name, flaw["sent_as"] = old, new
            break
    if name:
        flaw["field"] = fields.member(flaw["field"], name)


def _made_required(ours: Nodes, theirs: Nodes) -> list[str]:
    """The optional members that are sent as required, and for which null is not allowed.

    An object has one difference for all of them, and the one that it names may be harmless.
    """
    optional = set(_named(ours, "properties")) - set(_named(ours, "required"))
    required = dict.fromkeys(name for name in _named(theirs, "required") if name in optional)
    return [name for name in required if not accept(Shape(theirs).member(name), None)]


def _name_the_shut_out(flaw: Flaw, part: Json, ours: Nodes, theirs: Nodes, *, strict: bool) -> None:
    declared, offered = _named(ours, "properties"), _named(theirs, "properties")
    dropped = next((name for name in part if name in declared and name not in offered), None)
    if dropped:
        flaw["field"] = fields.member(flaw["field"], dropped)
    if strict and (dropped or not offered):
        flaw["emptied"] = True


def field_as_sent(pointer: str, sent: Schema, meant: Schema) -> str:
    """The user's field for a pointer into what was sent, which may be wrapped in one member."""
    field = fields.field_at(sent, pointer)
    outer = list(sent.get("properties") or ())
    if len(outer) == 1 and outer[0] not in (meant.get("properties") or ()):
        return field.removeprefix(outer[0]).removeprefix(".")
    return field


def as_meant(as_class: Schema, given: Schema) -> Schema:
    """A class's schema, without what its language adds to every integer, format and map.

    Zod bounds an integer by what JavaScript can hold, spells a format out as a pattern, and says
    that a map's keys are strings. No user can avoid those, so they leave a feature tested.
    """
    patterns = [node.schema.get("pattern") for node in Tree(given).nodes]
    meant = copy.deepcopy(as_class)
    for schema in (node.schema for node in Tree(meant).nodes):
        for keyword, limit in (("minimum", -_SAFE_INTEGER), ("maximum", _SAFE_INTEGER)):
            if schema.get(keyword) == limit:
                del schema[keyword]
        if "format" in schema and "pattern" in schema and schema["pattern"] not in patterns:
            del schema["pattern"]
        if schema.get("propertyNames") == {"type": "string"}:
            del schema["propertyNames"]
    return meant


def unmeant(given: Schema, as_class: Schema | None) -> set[str]:
    """The keywords that a class has only from its language. A provider may ignore them."""
    return _keywords(as_class) - _keywords(as_meant(as_class, given)) if as_class else set()


def invented(given: Schema, as_class: Schema | None) -> set[str]:
    """The keywords that only the making of a class brought in."""
    if not as_class:
        return set()
    return (_keywords(as_meant(as_class, given)) - _keywords(given)) & {*_INVENTIONS}


def _keywords(schema: Schema) -> set[str]:
    return {keyword for node in Tree(schema).nodes for keyword in node.schema}


def _named(nodes: Nodes, keyword: str) -> list[str]:
    return [name for node in nodes for name in node.keywords.get(keyword, ())]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
