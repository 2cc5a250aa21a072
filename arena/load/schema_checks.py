"""Is this a schema that can be applied, in bounded time and with nothing fetched?"""

import json
import sys
from collections.abc import Iterator
from itertools import islice

from jsonschema import Draft3Validator

from arena.errors import InputError, Problem
from arena.escaping import one_line
from arena.load.text import check_nesting
from arena.model import Json, Schema
from arena.schema import metaschema
from arena.schema.tree import Node, Tree
from arena.scorer import pointer
from arena.scoring import validation
from arena.scoring.references import draft_of
from arena.scoring.subschemas import IN_PLACE, REFERENCES

MAX_CHARACTERS = 2_000_000
MAX_SUBSCHEMAS = 20_000
MAX_PATTERN_BYTES = 64 * 2**20  # compiling writes each `{n}` out
MAX_PROBLEMS = 10

SchemaFault = tuple[str, str, str]  # pointer, what, fix

_EXCLUSIVE = "give the bound itself, as a number. `true` is draft 4's form, and needs its $schema."
_FIXES = {
    "type": "use object, array, string, integer, number, boolean or null, in lower case.",
    "required": 'list the names once each on the object that has them: "required": ["name"].',
    "items": 'give one schema. In draft 2020-12, a list of schemas goes under "prefixItems".',
    "exclusiveMinimum": _EXCLUSIVE,
    "exclusiveMaximum": _EXCLUSIVE,
}


def check_schema(schema: Json, file: object, place: str = "") -> None:
    """Raises `InputError`, with the JSON pointer of each invalid."""
    check_nesting(schema, file)
    problems = [
        Problem(what, fix, str(file), ", ".join(filter(None, (place, at and f"at {at}"))))
        for at, what, fix in islice(_flaws(schema), MAX_PROBLEMS)
    ]
    if problems:
        raise InputError(*problems)


def _flaws(schema: Json) -> Iterator[SchemaFault]:
    if not isinstance(schema, dict):
        yield "", "not a schema", 'give a JSON object, such as {"type": "object"}.'
    elif too_much := _past_limits(schema):
        yield "", too_much, "split the schema, or remove definitions that it does not use."
    elif (draft := draft_of(schema)) is Draft3Validator:
        yield "/$schema", "draft 3 is not supported", "use a draft from 4 to 2020-12."
    else:
        tree = Tree(schema)
        for node in tree.nodes:
            yield from _invalid_keywords(node, draft)
        yield from _invalid_patterns(tree)
        yield from map(_unresolved, tree.unresolved)
        for node in tree.cycles(lambda child: child.keyword in IN_PLACE):
            what = "this $ref leads back to itself without entering a property or an item"
            yield node.pointer + "/$ref", what, "point it at a schema that describes a value."


def _past_limits(schema: Schema) -> str | None:
    try:
        size = len(json.dumps(schema, ensure_ascii=False, allow_nan=False))
    except (TypeError, ValueError):
        return "the schema holds a value that is not JSON, such as a date or an infinite number"
    if size > MAX_CHARACTERS:
        return f"the schema is over the limit of {MAX_CHARACTERS:,} characters"
    if size > 2 * MAX_SUBSCHEMAS and len(Tree(schema).nodes) > MAX_SUBSCHEMAS:
        return f"the schema is over the limit of {MAX_SUBSCHEMAS:,} subschemas"
    return None


def _invalid_keywords(node: Node, draft: object) -> Iterator[SchemaFault]:
    if invalid := metaschema.invalid_keyword(node.schema, draft):
        keyword = str(invalid.path[0]) if invalid.path else ""
        what = f"not a valid schema: {one_line(invalid.message, 200)}"
        fix = _FIXES.get(keyword, "correct that value, or name the schema's draft in $schema.")
        yield node.pointer + pointer(invalid.path), what, fix
    elif any(not isinstance(node.schema.get(keyword, ""), str) for keyword in REFERENCES):
        yield node.pointer + "/$ref", "a $ref must be a string", 'write it as "#/$defs/NAME".'


def _invalid_patterns(tree: Tree) -> Iterator[SchemaFault]:
    fix = "fix or simplify the regular expression."
    compiled_bytes = 0
    for pattern, at in _patterns(tree).items():
        try:
            compiled_bytes += sys.getsizeof(validation.compile_pattern(pattern))
        except validation.UncheckableError as error:
            yield at, one_line(str(error), 200), fix
        except (RecursionError, OverflowError, LookupError, ValueError):
            yield at, "the pattern cannot be compiled", fix
        if compiled_bytes > MAX_PATTERN_BYTES:
            yield at, f"the compiled patterns pass {MAX_PATTERN_BYTES >> 20} MB in all", fix
            return


def _patterns(tree: Tree) -> dict[str, str]:
    """Each pattern, with the first pointer to it."""
    found: dict[str, str] = {}
    for node in tree.nodes:
        if isinstance(pattern := node.schema.get("pattern"), str):
            found.setdefault(pattern, node.pointer + "/pattern")
        if isinstance(by_pattern := node.schema.get("patternProperties"), dict):
            for name in by_pattern:
                found.setdefault(name, node.pointer + pointer(("patternProperties", name)))
    return found


def _unresolved(node: Node) -> SchemaFault:
    reference = node.reference or ""
    shown, at = one_line(reference, 200), node.pointer + "/$ref"
    if reference.startswith("#"):
        return at, f'the $ref "{shown}" leads nowhere', "add that definition, or correct the $ref."
    what = f'the $ref "{shown}" is outside this schema, and nothing is ever fetched'
    return at, what, 'copy what it names under "$defs", and refer to it as "#/$defs/NAME".'
