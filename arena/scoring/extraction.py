"""Reads JSON strictly, and finds it in a reply's text."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn

from arena.model import Json

Step = Literal["whole", "fence", "span"]

_FENCE_LINE = re.compile(r"^[ \t]*```[^`\n]*$", re.MULTILINE)
_SPAN_TOKEN = re.compile(r'\\.|["{}\[\]]', re.DOTALL)


@dataclass(frozen=True)
class Extracted:
    value: Json
    step: Step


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
