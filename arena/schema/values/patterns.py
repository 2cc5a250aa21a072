"""Strings that a regular expression is likely to match.

The libraries for this draw at random and take no length, and here a string must be the same on
every run, readable, and able to meet `minLength`. So this walks Python's own parse of the pattern.
"""

import importlib
import re
import string
import sys
import warnings
from collections.abc import Iterator
from typing import Any

MAX_LENGTH = 100_000

_parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_ALPHABET = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "-_. "
_ALPHABET += string.punctuation + "\né"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
# ECMA-262 that Python's parser does not read, and something narrower that it does.
_RESPELLED = {
    r"\(\?<(?=\w)": "(?P<",
    r"\\k<(\w+)>": r"(?P=\1)",
    r"\\p\{Lu\}": "A",
    r"\\p\{(?:L\w*|Alphabetic)\}": "a",
    r"\\p\{N\w*\}": r"\\d",
    r"\\[pP]\{[^}]*\}": r"\\.",
    r"\[\^\]": ".",
}


def matching(pattern: str, least: int = 0) -> Iterator[str]:
    """Look-arounds are only guessed at, so the caller checks each string."""
    for theirs, ours in _RESPELLED.items():
        pattern = re.sub(theirs, ours, pattern)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = _parser.parse(pattern)
    except (re.error, OverflowError, RecursionError):
        return
    seen = set()
    for choice in range(12):
        shortest = _Writer(choice, 0, 0).write(tree)
        missing = max(least - len(shortest), 0)
        drafts = [_Writer(choice, 2, 6).write(tree), shortest]
        drafts += [_Writer(choice, missing, missing).write(tree), shortest + "x" * missing]
        drafts += [_Writer(choice, 2, 6, peek=True).write(tree), "x" * missing + shortest]
        for text in [*drafts, shortest + _ALPHABET[choice]]:
            if text not in seen:
                seen.add(text)
                yield text


class _Writer:
    def __init__(self, choice: int, stretch: int, spare: int, *, peek: bool = False) -> None:
        self.choice = choice  # which branch, and which character of a class
        self.stretch = stretch  # repeats beyond the least, for one quantifier
        self.spare = spare  # ... and for all of them together
        self.peek = peek  # write out what a look-ahead wants
        self.groups: dict[int, str] = {}

    def write(self, tree: Any) -> str:
        return "".join(self._part(str(kind), detail) for kind, detail in tree)[:MAX_LENGTH]

    def _part(self, kind: str, detail: Any) -> str:
        match kind:
            case "LITERAL":
                return chr(detail)
            case "NOT_LITERAL":
                return self._one_of([("NEGATE", None), ("LITERAL", detail)])
            case "ANY":
                return _ALPHABET[self.choice]
            case "IN":
                return self._one_of([(str(name), value) for name, value in detail])
            case "BRANCH":
                return self.write(detail[1][self.choice % len(detail[1])])
            case "SUBPATTERN":
                self.groups[detail[0]] = self.write(detail[-1])
                return self.groups[detail[0]]
            case "GROUPREF":
                return self.groups.get(detail, "")
            case "ASSERT" if self.peek:
                return self.write(detail[1])
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, body = detail
                extra = min(most - least, self.stretch, self.spare)
                self.spare -= extra
                once = self.write(body) if least + extra else ""
                return once * int(min(least + extra, MAX_LENGTH // max(len(once), 1)))
        return ""

    def _one_of(self, parts: list[tuple[str, Any]]) -> str:
        negated = parts[0][0] == "NEGATE"
        own = [chr(v if k == "LITERAL" else v[0]) for k, v in parts if k in ("LITERAL", "RANGE")]
        fitting = [
            letter
            for letter in dict.fromkeys([*_ALPHABET, *own])
            if any(_in_class(letter, *part) for part in parts) != negated
        ]
        return fitting[self.choice % len(fitting)] if fitting else ""


def _in_class(letter: str, kind: str, detail: Any) -> bool:
    if kind == "CATEGORY":
        name = str(detail)
        inside = re.match(_CATEGORIES[name.rpartition("_")[2]], letter, re.ASCII)
        return bool(inside) != ("_NOT_" in name)
    if kind == "RANGE":
        return bool(detail[0] <= ord(letter) <= detail[1])
    return kind == "LITERAL" and ord(letter) == detail
