"""What a difference between two schemas means for the fields of the one that was given."""

import json
import re
from functools import reduce
from operator import getitem

from arena.model import Json, Row, Schema
from arena.schema import fields
from arena.schema.compare import Difference
from arena.schema.tree import Nodes, Tree, root_of
from arena.schema.values.causes import nodes_at

# Any class of the same shape has `$ref`, `anyOf`, `default` and the like. These it need not have.
_INVENTIONS = ("allOf", "oneOf", "not", "if", "pattern", "patternProperties", "format")


def placed(difference: Difference, given: Schema, sent: Json, *, strict: bool) -> Row:
    """`field`, and where they apply `emptied` and `sent_as`."""
    if difference.witness is None:
        return {"field": ""}
    witness = json.loads(difference.witness)
    path = fields.path_in(witness, difference.at)
    field, part = fields.field_in(given, witness, path), reduce(getitem, path, witness)
    if not isinstance(part, dict) or difference.keyword not in ("required", "additionalProperties"):
        return {"field": field}
    ours, theirs = (nodes_at(root_of(schema), witness, path) for schema in (given, sent))
    declared, offered = _named(ours, "properties"), _named(theirs, "properties")
    is_tighter = difference.verdict == "tightened"
    if difference.keyword == "required":
        required = _named(theirs if is_tighter else ours, "required")
        name = next((name for name in required if name not in part), "")
        unknown = [other for other in offered if other not in declared]
        for old in (old for old in declared if old not in offered):
            for new in unknown:
                if name in (old, new) and (len(unknown) == 1 or _letters(old) == _letters(new)):
                    return {"field": fields.member(field, old), "sent_as": new}
        return {"field": fields.member(field, name) if name else field}
    if not is_tighter or difference.minor:
        return {"field": field}
    dropped = next((name for name in part if name in declared and name not in offered), None)
    place = {"field": fields.member(field, dropped) if dropped else field}
    # Only a provider that holds the model to the schema makes it certain.
    return place | {"emptied": True} if strict and (dropped or not offered) else place


def field_as_sent(pointer: str, sent: Schema, meant: Schema) -> str:
    """A rule points into what was sent, where a framework may have wrapped it in one member."""
    field = fields.field_at(sent, pointer)
    outer = list(sent.get("properties") or ())
    if len(outer) == 1 and outer[0] not in (meant.get("properties") or ()):
        return field.removeprefix(outer[0]).removeprefix(".")
    return field


def invented(given: Schema, as_class: Schema | None) -> set[str]:
    """The keywords that only the making of a class brought in."""
    return (_keywords(as_class) - _keywords(given)) & {*_INVENTIONS} if as_class else set()


def _keywords(schema: Schema) -> set[str]:
    return {keyword for node in Tree(schema).nodes for keyword in node.schema}


def _named(nodes: Nodes, keyword: str) -> list[str]:
    return [name for node in nodes for name in node.keywords.get(keyword, ())]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
