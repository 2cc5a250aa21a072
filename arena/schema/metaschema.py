"""Is each subschema valid under a draft's meta-schema?

Checking a whole schema in one go costs a millisecond for each subschema. Most subschemas are alike
once their words and children are left out, so each is checked alone and the answer is cached.
"""

import json
from functools import cache, lru_cache
from typing import Any, NamedTuple

from jsonschema.exceptions import best_match

from arena.model import Json, Schema
from arena.scorer import pointer
from arena.scoring.references import draft_of
from arena.scoring.subschemas import BY_NAME, ONE_OR_A_LIST

_ANY_TEXT = ("title", "description", "$ref", "pattern", "format")
_ANY_VALUE = ("default", "const")


class Invalid(NamedTuple):
    path: tuple[str | int, ...]  # from the subschema
    message: str


def invalid_keyword(schema: Schema, draft: Any) -> Invalid | None:
    """What is wrong with the subschema's own keywords. Its children are not looked into."""
    own = {
        keyword: _hollow(keyword, value)
        for keyword, value in schema.items()
        if not (keyword in _ANY_TEXT and isinstance(value, str)) and keyword not in _ANY_VALUE
    }
    return _invalid_keyword(json.dumps(own), draft)


def malformed(schema: Json) -> tuple[str, str] | None:
    """The pointer and the reason, if this is not a valid JSON Schema."""
    return _malformed(json.dumps(schema))


@lru_cache(maxsize=1024)
def _malformed(text: str) -> tuple[str, str] | None:
    schema = json.loads(text)
    try:
        error = best_match(_validator(draft_of(schema)).iter_errors(schema))
    except RecursionError:
        return "", "it is nested too deeply"
    return (pointer(error.absolute_path), error.message) if error else None


def _hollow(keyword: str, value: Json) -> Json:
    if keyword in BY_NAME and isinstance(value, dict):
        return {name: sub for name, sub in value.items() if not isinstance(sub, dict)}
    if keyword in ONE_OR_A_LIST and isinstance(value, list):
        return [{} if isinstance(sub, dict) else sub for sub in value]
    if keyword.startswith(("min", "max", "exclusive")) and type(value) is int:
        return min(value, 1)
    if keyword == "enum" and isinstance(value, list):
        return [None] if value else []  # draft 4's test for repeats takes quadratic time
    if keyword == "required" and isinstance(value, list) and all(type(n) is str for n in value):
        return ["name"] if value and len(set(value)) == len(value) else value
    return {} if keyword in ONE_OR_A_LIST and isinstance(value, dict) else value


@lru_cache(maxsize=4096)
def _invalid_keyword(text: str, draft: Any) -> Invalid | None:
    error = best_match(_validator(draft).iter_errors(json.loads(text)))
    return None if error is None else Invalid(tuple(error.absolute_path), error.message)


@cache
def _validator(draft: Any) -> Any:
    return draft(draft.META_SCHEMA)
