"""JSON as people write it, with comments and trailing commas, and the line of any part."""

import json
import pathlib
import re
from bisect import bisect_left
from functools import cached_property

from arena.load import text
from arena.model import Json
from arena.scoring.subschemas import JsonPath

_STRING = r'"(?:[^"\\\n]|\\.)*"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*,|(,)(?=\s*[\]}}])")
_SEPARATOR = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class JsonText:
    def __init__(self, content: str, file: str, first_line: int = 1) -> None:
        """Raises `InputError`, with the line and column."""
        self._text = content if is_strict(content) else plain(content)
        self._first_line = first_line
        self._members: dict[int, dict[str | int, tuple[int, int]]] = {}
        self.value = text.parse_json(self._text, file, first_line=first_line)

    def line_of(self, path: JsonPath) -> int:
        """The line of the member or item at a path, or else of the nearest that holds it."""
        named = start = self._skip(0)
        for key in path:
            members = self._members_at(start)
            if key not in members:
                break
            named, start = members[key]
        return self._first_line + bisect_left(self._line_ends, named)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [end.start() for end in re.finditer("\n", self._text)]

    def _members_at(self, start: int) -> dict[str | int, tuple[int, int]]:
        """The offsets of each member's name and value, for the object or array at `start`."""
        if start not in self._members:
            members = self._members[start] = {}
            opening, at = self._text[start], self._skip(start + 1)
            while opening in "{[" and self._text[at] not in "}]":
                named = at
                key, at = self._read(at) if opening == "{" else (len(members), at)
                members[key] = named, at
                _, at = self._read(at)
        return self._members[start]

    def _read(self, at: int) -> tuple[Json, int]:
        value, end = _DECODER.raw_decode(self._text, at)
        return value, self._skip(end)

    def _skip(self, at: int) -> int:
        separator = _SEPARATOR.match(self._text, at)
        return separator.end() if separator else at


def json_or_file(given: str, flag: str) -> Json:
    """A flag's value, which is JSON or the name of a file that holds it."""
    if text.names_a_file(given):
        return JsonText(text.read_text(pathlib.Path(given)), given).value
    return JsonText(given, flag).value


def is_strict(content: str) -> bool:
    """Whether it is an object or an array in JSON itself."""
    try:
        return isinstance(json.loads(content), dict | list)
    except (ValueError, RecursionError):
        return False


def plain(content: str) -> str:
    """Comments and trailing commas become spaces, so every line and column stays where it was."""

    def blanked(token: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", token[0]) if token[1] else token[0]

    return _TRAILING_COMMA.sub(blanked, _COMMENT.sub(blanked, content))
