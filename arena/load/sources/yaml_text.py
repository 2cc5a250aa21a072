"""YAML 1.2 as the JSON that it stands for, and the line of any part.

In 1.2, `no` and `on` are text. As JSON has no other kind, so are a date and every key.
"""

import math
import re
import warnings
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from arena.errors import InputError, bad_input
from arena.escaping import one_line
from arena.load.text import MAX_FILE_BYTES, MAX_NESTING, near, too_deep
from arena.model import Json
from arena.scoring.subschemas import JsonPath

MAX_VALUES = 2_000_000  # with each alias written out
MAX_SEPARATORS = 500_000  # they are counted first, since parsing takes 15 s for that many values

_TAG = "tag:yaml.org,2002:"
_AS_TEXT = ("str", "timestamp", "value", "merge")
_SEPARATOR = re.compile(r"[,\[{]|[-:?]\s")
_NUMBER = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+|[-+]?([0-9.]+([eE][-+]?[0-9]+)?|\.[a-zA-Z]{3})")
_FIX = "fix the YAML there: indent with spaces, and quote a text that holds ': ' or ' #'."


@dataclass
class _Allowance:
    """What is left for a file's documents, with each alias written out."""

    values: int
    characters: int


class YamlText:
    """One document of a YAML file."""

    def __init__(self, node: Any, file: str, first_line: int, left: _Allowance) -> None:
        self._root, self._file, self._first_line = node, file, first_line
        self._scalars = YAML(typ="safe", pure=True).constructor
        self._members: dict[int, dict[str | int, tuple[Any, Any]]] = {}
        self._left = left
        self.value = self._value(node, 0)

    def line_of(self, path: JsonPath) -> int:
        """The line of the member or item at a path, or else of the nearest that holds it."""
        named = node = self._root
        for key in path:
            if key not in self._members.get(id(node), ()):
                break
            named, node = self._members[id(node)][key]
        return self._line(named)

    def _value(self, node: Any, depth: int) -> Json:
        if isinstance(node, ScalarNode):
            self._spend(len(node.value))
            return self._scalar(node)
        members = self._members_of(node, depth)
        self._spend(sum(len(key) for key in members if isinstance(key, str)))
        values = {key: self._value(member, depth + 1) for key, (_, member) in members.items()}
        return values if isinstance(node, MappingNode) else list(values.values())

    def _spend(self, characters: int) -> None:
        self._left.values -= 1
        self._left.characters -= characters
        if self._left.values < 0 or self._left.characters < 0:
            most = (
                f"{MAX_VALUES:,} values" if self._left.values < 0 else f"{MAX_FILE_BYTES >> 20} MB"
            )
            what = f"holds over {most}, with each alias written out"
            raise bad_input(what, "use $ref in place of aliases.", file=self._file)

    def _members_of(self, node: Any, depth: int) -> dict[str | int, tuple[Any, Any]]:
        """The nodes of each member's name and value, by its key or index."""
        if depth >= MAX_NESTING:  # which also ends an alias that holds itself
            raise too_deep(self._file)
        if id(node) in self._members:
            return self._members[id(node)]
        if isinstance(node, SequenceNode):
            self._members[id(node)] = {n: (item, item) for n, item in enumerate(node.value)}
            return self._members[id(node)]
        own: dict[str | int, tuple[Any, Any]] = {}
        merged: dict[str | int, tuple[Any, Any]] = {}
        for key, member in node.value:
            if not isinstance(key, ScalarNode):
                raise self._error(key, "a key must be a text", "quote it.")
            if key.tag == _TAG + "merge":
                for source in member.value if isinstance(member, SequenceNode) else [member]:
                    if not isinstance(source, MappingNode):
                        raise self._error(key, "<< must name a mapping", "correct the alias.")
                    merged |= {
                        k: m
                        for k, m in self._members_of(source, depth + 1).items()
                        if k not in merged
                    }
            elif key.value in own:
                what = f'the key "{one_line(key.value, 60)}" appears twice'
                raise self._error(key, what, "remove one.")
            else:
                own[key.value] = key, member
        self._members[id(node)] = merged | own
        return self._members[id(node)]

    def _scalar(self, node: Any) -> Json:
        kind = str(node.tag).removeprefix(_TAG)
        # The parser also takes the numbers of YAML 1.1, such as 1_000 and 0b11.
        if kind in _AS_TEXT or (kind in ("int", "float") and not _NUMBER.fullmatch(node.value)):
            return node.value
        if kind in ("null", "bool", "int", "float"):
            try:
                value = self._scalars.construct_object(node)
                if not isinstance(value, float) or math.isfinite(value):
                    return value
            except (ValueError, LookupError):
                pass
        raise self._error(node, f"{one_line(node.value, 60)!r} has no form in JSON", "quote it.")

    def _line(self, node: Any) -> int:
        return int(self._first_line + node.start_mark.line)

    def _error(self, node: Any, what: str, fix: str) -> InputError:
        return bad_input(what, fix, file=self._file, place=f"line {self._line(node)}")


def yaml_texts(content: str, file: str, first_line: int = 1) -> list[YamlText]:
    """Each document that is not empty. Raises `InputError`, with the line."""
    if next(islice(_SEPARATOR.finditer(content), MAX_SEPARATORS, None), None):
        what = f"is over the limit for YAML, of {MAX_SEPARATORS:,} members, items and commas"
        raise bad_input(what, "split it, or convert it to JSON.", file=file)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as that an anchor's name is used again
            nodes = list(YAML(typ="safe", pure=True).compose_all(content))
    except (YAMLError, AssertionError, OverflowError, ValueError) as error:  # it raises them all
        mark = getattr(error, "problem_mark", None)
        place = f"line {first_line + mark.line}, column {mark.column + 1}" if mark else ""
        what = one_line(getattr(error, "problem", None) or str(error).partition("\n")[0], 200)
        if mark:
            what += near(content, mark.line + 1, mark.column + 1)
        raise bad_input(f"not valid YAML: {what}", _FIX, file=file, place=place) from None
    except RecursionError:
        raise too_deep(file) from None
    left = _Allowance(MAX_VALUES, MAX_FILE_BYTES)
    texts = (YamlText(node, file, first_line, left) for node in nodes)
    return [each for each in texts if each.value is not None]
