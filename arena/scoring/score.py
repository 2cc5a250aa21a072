"""Whether a value fits the schema, and whether it is what the model said."""

import json
import math
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from arena.model import Json, Schema
from arena.scoring import validation
from arena.scoring.equality import same
from arena.scoring.extraction import Extracted, Step, extract_json
from arena.scoring.subschemas import pointer


@dataclass(frozen=True)
class Mismatch:
    """One way in which a value does not fit a schema."""

    pointer: str  # into the value
    keyword: str
    message: str


@dataclass(frozen=True)
class Score:
    valid: bool
    faithful: bool
    extraction: Step | None = None  # for text: the step that found its JSON
    problems: tuple[str, ...] = ()


def score(schema: Schema, value: Json, truths: Iterable[Json] = (), *, is_text: bool) -> Score:
    """Does the value fit the schema, and is it one of the truths rather than an invention?"""
    step = None
    if is_text:
        found, problems = _read(pickle.dumps(schema), value)
        if found is None:
            return Score(valid=False, faithful=False, problems=problems)
        value, step = found.value, found.step
    else:
        problems = _problems(schema, value)
    return Score(not problems, any(same(value, truth) for truth in truths), step, problems)


def valid_value(schema: Schema, text: str) -> Extracted | None:
    """The text's JSON, if it fits the schema. Callers share the value, and must not change it."""
    found, problems = _read(pickle.dumps(schema), text)
    return None if problems else found


def mismatches(schema: Schema | bool, value: Json) -> list[Mismatch]:
    """Raises `validation.UncheckableError` when the schema cannot be applied."""
    return list(_non_finite(value, ())) or [
        Mismatch(pointer(error.absolute_path), str(error.validator), error.message)
        for error in validation.errors(schema, value)
    ]


def is_valid(schema: Schema | bool, value: Json) -> bool:
    return not mismatches(schema, value)


# Every entry is served the same replies. A pickle is a quicker key to make than the schema's JSON.
@lru_cache(maxsize=256)
def _read(pickled_schema: bytes, text: str) -> tuple[Extracted | None, tuple[str, ...]]:
    if found := extract_json(text):
        return found, _problems(pickle.loads(pickled_schema), found.value)
    return None, ("the text holds no JSON",)


def _problems(schema: Schema, value: Json) -> tuple[str, ...]:
    return tuple(f"{v.pointer or '/'}: {v.message}" for v in mismatches(schema, value))


def _non_finite(value: Json, path: tuple[str | int, ...]) -> Iterator[Mismatch]:
    if isinstance(value, float) and not math.isfinite(value):
        yield Mismatch(pointer(path), "type", f"{json.dumps(value)} is not a JSON number")
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(child, str | int):
                yield from _non_finite(child, (*path, key))
