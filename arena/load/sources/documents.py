"""A file as JSON values, and places in them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from arena.errors import InputError, Problem
from arena.load import text
from arena.model import Json
from arena.scoring.references import References
from arena.scoring.subschemas import Path


@dataclass(frozen=True, eq=False)
class Document:
    """A whole file, or one line of JSON Lines."""

    file: str
    value: Json
    place: str = ""  # "line 3", in JSON Lines
    problems: tuple[Problem, ...] = ()  # why that line could not be read

    @cached_property
    def references(self) -> References:
        return References(json.dumps(self.value))

    @property
    def top(self) -> "Part":
        return Part(self, (), self.place)


@dataclass(frozen=True)
class Part:
    """A place in a document. Nothing need be there, and its value is then None."""

    document: Document
    path: Path
    place: str = ""  # as a message names it

    @property
    def value(self) -> Json:
        value = self.document.value
        for key in self.path:
            if isinstance(value, dict):
                value = value.get(key)
            elif isinstance(value, list) and isinstance(key, int) and key < len(value):
                value = value[key]
            else:
                return None
        return value

    @property
    def fields(self) -> dict[str, Json]:
        """Its members, if it is an object."""
        return self.value if isinstance(self.value, dict) else {}

    def at(self, *path: str | int) -> "Part":
        return replace(self, path=self.path + path)

    def first(self, *keys: str) -> "Part":
        """Under the first of these spellings that is there."""
        return self.at(next((key for key in keys if self.fields.get(key) is not None), keys[0]))

    def named(self, place: str) -> "Part":
        return replace(self, place=", ".join(filter(None, (self.place, place))))

    def items(self) -> "list[Part]":
        """Those of a list. Anything else stands for a list of one."""
        if not isinstance(self.value, list):
            return [] if self.value is None else [self]
        return [self.at(index).named(f"item {index + 1}") for index in range(len(self.value))]

    def words(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""


def documents(content: str, file: str) -> Iterator[Document]:
    # Not `splitlines`, which also breaks at separators that a JSON string may hold.
    lines = [(n, line) for n, line in enumerate(content.split("\n"), 1) if line.strip()]
    if _are_json_lines([line for _, line in lines], file):
        yield from (_line(line, number, file) for number, line in lines)
    elif lines:
        yield Document(file, text.parse_json(content, file))


def _line(line: str, number: int, file: str) -> Document:
    place = f"line {number}"
    try:  # joining files leaves a byte-order mark at the start of a line
        value = text.parse_json(line.lstrip("\ufeff"), file, first_line=number)
    except InputError as error:
        problems = tuple(replace(p, place=p.place or place) for p in error.problems)
        return Document(file, None, place, problems)
    return Document(file, value, place)


def _are_json_lines(lines: list[str], file: str) -> bool:
    """A line that is a whole value, with more after it, cannot begin a JSON document."""
    if len(lines) < 2 or lines[0].strip() in ("{", "["):
        return False
    return _is_json(lines[0]) or (file.endswith((".jsonl", ".ndjson")) and _is_json(lines[-1]))


def _is_json(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict | list)
    except (ValueError, RecursionError):
        return False
