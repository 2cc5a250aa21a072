"""How each study grades a call. docs/live-runs.md defines each word."""

import json
import re
from contextlib import suppress

from arena import scorer
from arena.judge.first_reply import NOT_JSON
from arena.model import Json, Schema

CHECKS = ("called", "parsed", "types", "required", "accepted", "right")

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*", re.ASCII)


def fidelity(schema: Schema, respects: Schema, arguments: Json) -> str:
    if arguments is NOT_JSON or not scorer.is_valid(schema, arguments):
        return "invalid"
    return "honoured" if scorer.is_valid(respects, arguments) else "dropped"


def mutation(expected: Json, stale: Json, name: str, arguments: Json) -> str:
    for verdict, call in (("correct", expected), ("stale", stale)):
        if name == call["name"] and identical(arguments, call["arguments"]):
            return verdict
    return "wrong"


def identical(left: Json, right: Json) -> bool:
    """Whether they are the same canonical JSON. Two spellings of one date are not."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(identical(left[k], right[k]) for k in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(identical, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def evolution(
    application: Schema, means: Schema | None, arguments: Json, *, called: bool, reads_numbers: bool
) -> dict[str, bool]:
    """The checks that a call passes. Each step is held to the application, so steps compare."""
    checks = dict.fromkeys(CHECKS if means is not None else CHECKS[:-1], False) | {"called": called}
    if not called or arguments is NOT_JSON:
        return checks
    checks["parsed"] = True
    if not isinstance(arguments, dict):
        return checks
    broken = {violation.keyword for violation in scorer.mismatches(application, arguments)}
    read = _with_numbers(application, arguments) if reads_numbers else arguments
    checks["types"] = "type" not in broken
    checks["required"] = "required" not in broken
    checks["accepted"] = scorer.is_valid(application, read)
    if means is not None:
        checks["right"] = checks["accepted"] and scorer.is_valid(means, read)
    return checks


def _with_numbers(application: Schema, arguments: Json) -> Json:
    """The arguments, with each text that stands for a wanted number read as one."""
    wrong = {v.pointer for v in scorer.mismatches(application, arguments) if v.keyword == "type"}

    def read(value: Json, path: tuple[str | int, ...]) -> Json:
        if isinstance(value, dict):
            return {key: read(inner, (*path, key)) for key, inner in value.items()}
        if isinstance(value, list):
            return [read(inner, (*path, index)) for index, inner in enumerate(value)]
        is_number = isinstance(value, str) and _NUMBER.fullmatch(value)
        return float(value) if is_number and scorer.pointer(path) in wrong else value

    return read(arguments, ())


def decoder(schema: Schema, text: str, *, is_cut: bool) -> str:
    """A decoder probe's grade. It broke only if no constrained decoder could write the text."""
    with suppress(ValueError, RecursionError):  # a grammar may allow a key twice
        return "held" if scorer.is_valid(schema, json.loads(text)) else "broke"
    could_go_on = text.lstrip()[:1] in ("{", "[", '"', "")
    return "inconclusive" if not text.strip() or (is_cut and could_go_on) else "broke"


def consts(titles: dict[str, str], listed: str, elsewhere: str) -> str:
    """A const probe's grade. A const in another argument may be forced, so it proves nothing."""
    if any(const in listed and const not in elsewhere for const in titles):
        return "sees_consts"
    if any(const in listed for const in titles):
        return "inconclusive"
    quoted = any(title.lower() in listed.lower() for title in titles.values())
    return "titles_only" if quoted else "inconclusive"
