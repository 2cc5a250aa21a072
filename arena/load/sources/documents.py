"""The JSON values that a file holds, places in them, and the lines of those places."""

import json
import os
import pathlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

from arena.errors import Problem
from arena.model import Json
from arena.scoring.references import References
from arena.scoring.subschemas import JsonPath


class Location(NamedTuple):
    file: str
    line: int


class Text(Protocol):
    """What a document was parsed from."""

    value: Json

    def line_of(self, path: JsonPath) -> int: ...


@dataclass(frozen=True, eq=False)
class SourceDocument:
    """A whole file, or one of several values in it, such as a line of JSON Lines."""

    file: str
    value: Json
    place: str = ""  # "line 3", where the file holds several
    text: Text | None = None
    within: JsonPath = ()  # where the value is in that text
    problems: tuple[Problem, ...] = ()  # why it could not be read
    is_fenced: bool = False  # it is a block of Markdown, which need not be a schema
    referrer: "SourceDocument | None" = None  # whose `$ref` led to this file
    # The files that were opened for a `$ref`.
    neighbours: "dict[str, SourceDocument]" = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.place and not self.within:  # a `$ref` may lead back here
            self.neighbours[os.path.normpath(self.file)] = self

    def beside(self, referrer: "SourceDocument") -> "SourceDocument":
        return replace(self, referrer=referrer, neighbours=referrer.neighbours)

    @cached_property
    def references(self) -> References:
        return References(json.dumps(self.value))

    @property
    def top(self) -> "Part":
        return Part(self, (), self.place)


@dataclass(frozen=True)
class Part:
    """A place in a document. Nothing need be there, and its value is then None."""

    document: SourceDocument
    path: JsonPath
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
        """The members of the value, or none if it is no object."""
        return self.value if isinstance(self.value, dict) else {}

    @property
    def name(self) -> str:
        """The last key on its path, or else the file's name without its endings."""
        keys = [key for key in self.path if isinstance(key, str)]
        return keys[-1] if keys else pathlib.Path(self.document.file).name.partition(".")[0]

    def location(self) -> Location | None:
        document = self.document
        if document.text is None:
            return None
        return Location(document.file, document.text.line_of(document.within + self.path))

    def alone(self) -> "Part":
        """This part as a whole document, since that is what "#" means inside a definition."""
        if not self.path:
            return self
        within = self.document.within + self.path
        return Part(replace(self.document, value=self.value, within=within), (), self.place)

    def at(self, *path: str | int) -> "Part":
        return replace(self, path=self.path + path)

    def first(self, *keys: str) -> "Part":
        """The member under the first of these keys that is present."""
        return self.at(next((key for key in keys if self.fields.get(key) is not None), keys[0]))

    def named(self, place: str) -> "Part":
        return replace(self, place=", ".join(filter(None, (self.place, place))))

    def items(self) -> "list[Part]":
        """The items of a list. Any other value counts as a list of one."""
        if not isinstance(self.value, list):
            return [] if self.value is None else [self]
        return [self.at(index).named(f"item {index + 1}") for index in range(len(self.value))]

    def words(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""


@dataclass(frozen=True)
class Origins:
    """Finds the place in the user's file where a piece of a schema was written."""

    pieces: Mapping[JsonPath, Part]

    def __call__(self, pointer: str) -> Location | None:
        steps = [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
        depth = max(n for n in range(len(steps) + 1) if tuple(steps[:n]) in self.pieces)
        part = self.pieces[tuple(steps[:depth])]
        for step in steps[depth:]:
            part = part.at(int(step) if isinstance(part.value, list) and step.isdecimal() else step)
        return part.location()
