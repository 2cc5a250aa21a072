"""A schema that was read from a user's file or class, with its name and its place."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from arena.errors import Problem
from arena.load.sources.documents import Location
from arena.model import Json, Reading, Schema, Slot, ToolSource, UserCode
from arena.schema.fields import field_under
from arena.schema.tree import Node, root_of


class SourceCode(Protocol):
    """The user's own object behind a schema. It has the last word on what is valid."""

    @property
    def spec(self) -> UserCode: ...

    @property
    def constants(self) -> Sequence[str | float]:
        """The constants in its validators' code, which help to find a value that it accepts."""

    def read(self, values: Sequence[Json]) -> list[Reading]: ...


@dataclass(frozen=True)
class NamedSchema:
    name: str
    description: str
    schema: Schema
    slot: Slot | None  # None for a bare schema, which could go in either
    file: str
    place: str = ""
    code: SourceCode | None = field(default=None, compare=False)
    problems: tuple[Problem, ...] = ()  # if there are any, `schema` cannot be used
    strict: bool = False  # the definition itself asks for strict mode
    notes: tuple[str, ...] = ()  # how it was read, for the user; each names the file
    as_gemini: Schema | None = None  # as written, if that was in Gemini's subset of OpenAPI
    request: str = ""  # the list or request body that holds it; those that share one go together
    request_body: Json = field(default=None, repr=False, compare=False)  # that `request` names
    mcp: bool = False  # a tool as an MCP server lists it
    declared: ToolSource | None = None  # where that server's source was seen
    parts: tuple[str, ...] = ()  # the classes that it holds or extends, by name
    entries: tuple[str, ...] = ()  # those that the project uses it with, where that is known
    origins: Callable[[str], Location | None] | None = field(
        default=None, repr=False, compare=False
    )

    def field_at(self, pointer: str) -> str:
        """The author's name for the part of `schema` at a pointer, such as `lines[].price`."""
        return field_under(self._root, pointer)

    @cached_property
    def _root(self) -> Node:
        return root_of(self.schema)

    def locate(self, pointer: str = "") -> Location | None:
        """The place where the user wrote that part of `schema`, or the nearest that holds it."""
        return self.origins(pointer) if self.origins else None


def notes_of(found: Iterable[NamedSchema]) -> list[str]:
    """The schemas' notes, each once, since those of one file share the notes about it."""
    return list(dict.fromkeys(note for named in found for note in named.notes))
