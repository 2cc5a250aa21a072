"""The one place that says whether a value is right. No framework's verdict overrides it."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NoReturn

from arena import validation
from arena.model import Json, Schema
from arena.scoring.subschemas import pointer as pointer
from arena.spellings import same_text

Step = Literal["whole", "fence", "span"]

_FENCE_LINE = re.compile(r"^[ \t]*```[^`\n]*$", re.MULTILINE)
_SPAN_TOKEN = re.compile(r'\\.|["{}\[\]]', re.DOTALL)


@dataclass(frozen=True)
class Extracted:
    value: Json
    step: Step


@dataclass(frozen=True)
class Violation:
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
        found, problems = _read(json.dumps(schema), value)
        if found is None:
            return Score(valid=False, faithful=False, problems=problems)
        value, step = found.value, found.step
    else:
        problems = _problems(schema, value)
    return Score(not problems, any(same(value, truth) for truth in truths), step, problems)


def valid_value(schema: Schema, text: str) -> Extracted | None:
    """The text's JSON, if it fits the schema. Callers share the value, and must not change it."""
    found, problems = _read(json.dumps(schema), text)
    return None if problems else found


def violations(schema: Schema | bool, value: Json) -> list[Violation]:
    """Raises `validation.UncheckableError` when the schema cannot be applied."""
    return list(_non_finite(value, ())) or [
        Violation(pointer(error.absolute_path), str(error.validator), error.message)
        for error in validation.errors(schema, value)
    ]


def is_valid(schema: Schema | bool, value: Json) -> bool:
    return not violations(schema, value)


def same(left: Json, right: Json) -> bool:
    """Equal by meaning: 12 is 12.0, but true is not 1 and "1" is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, str) and isinstance(right, str):
        return same_text(left, right)
    if isinstance(left, bool) or isinstance(right, bool):
        return left is right
    return bool(left == right or (left != left and right != right))


def parse_json(text: str) -> Json:
    """JSON and nothing more: NaN, Infinity and duplicate keys raise `ValueError`."""
    try:
        return _STRICT.decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def extract_json(text: str) -> Extracted | None:
    """Finds the JSON in a reply: the whole text, else a fenced block, else a balanced span.

    This is lenient on purpose, as any caller who is handed text would be. `step` says how much
    leniency was needed. Each step reads each character a fixed number of times.
    """
    steps: dict[Step, Iterable[str]] = {
        "whole": [text],
        "fence": _fenced_blocks(text),
        "span": _balanced_spans(text),
    }
    for step, candidates in steps.items():
        for candidate in candidates:
            try:
                return Extracted(parse_json(candidate), step)
            except ValueError:
                continue
    return None


@lru_cache(maxsize=256)  # every entry is served the same replies
def _read(schema_text: str, text: str) -> tuple[Extracted | None, tuple[str, ...]]:
    if found := extract_json(text):
        return found, _problems(json.loads(schema_text), found.value)
    return None, ("the text holds no JSON",)


def _problems(schema: Schema, value: Json) -> tuple[str, ...]:
    return tuple(f"{v.pointer or '/'}: {v.message}" for v in violations(schema, value))


def _fenced_blocks(text: str) -> Iterator[str]:
    fences = _FENCE_LINE.finditer(text)
    for opening, closing in zip(fences, fences, strict=False):
        yield text[opening.end() : closing.start()]


def _balanced_spans(text: str) -> Iterator[str]:
    """Outermost spans only: a whole object inside a cut-off one is not the answer."""
    depth, start, in_string = 0, 0, False
    for token in _SPAN_TOKEN.finditer(text):
        mark = token[0]
        if mark == '"':
            in_string = depth > 0 and not in_string  # quotes in the prose around mean nothing
        elif in_string:
            continue
        elif mark in ("{", "["):
            start = start if depth else token.start()
            depth += 1
        elif mark in ("}", "]") and depth:
            depth -= 1
            if not depth:
                yield text[start : token.end()]


def _non_finite(value: Json, path: tuple[str | int, ...]) -> Iterator[Violation]:
    if isinstance(value, float) and not math.isfinite(value):
        yield Violation(pointer(path), "type", f"{json.dumps(value)} is not a JSON number")
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(child, str | int):
                yield from _non_finite(child, (*path, key))


def _unique_keys(pairs: Sequence[tuple[str, Json]]) -> dict[str, Json]:
    members: dict[str, Json] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {json.dumps(key)} appears twice")
        members[key] = value
    return members


def _finite(digits: str) -> float:
    return number if math.isfinite(number := float(digits)) else _not_a_number(digits)


def _not_a_number(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON number")


_STRICT = json.JSONDecoder(
    object_pairs_hook=_unique_keys, parse_float=_finite, parse_constant=_not_a_number
)
