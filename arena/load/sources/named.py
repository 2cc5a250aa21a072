"""What reading a source gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from arena.errors import Problem
from arena.load.sources.documents import Location
from arena.model import Schema, Slot
from arena.schema.fields import field_under
from arena.schema.tree import Node, root_of


@dataclass(frozen=True)
class NamedSchema:
    name: str
    description: str
    schema: Schema
    slot: Slot | None  # None for a bare schema, which could go in either
    file: str
    place: str = ""
    python_class: str | None = None  # "/absolute/module.py:Class"
    problems: tuple[Problem, ...] = ()  # if there are any, `schema` cannot be used
    strict: bool = False  # the definition itself asks for strict mode
    notes: tuple[str, ...] = ()  # how it was read, for the user; each names the file
    as_gemini: Schema | None = None  # as written, if that was in Gemini's subset of OpenAPI
    request: str = ""  # the list or request body that holds it; those that share one go together
    mcp: bool = False  # a tool as an MCP server lists it
    origins: Callable[[str], Location | None] | None = field(
        default=None, repr=False, compare=False
    )

    def field_at(self, pointer: str) -> str:
        """That part of `schema` as its author would name it, such as `lines[].price`."""
        return field_under(self._root, pointer)

    @cached_property
    def _root(self) -> Node:
        return root_of(self.schema)

    def locate(self, pointer: str = "") -> Location | None:
        """Where the user wrote that part of `schema`, or else the nearest part that holds it."""
        return self.origins(pointer) if self.origins else None


def notes_of(found: Iterable[NamedSchema]) -> list[str]:
    """Each once, though the schemas of a file share the notes about that file."""
    return list(dict.fromkeys(note for named in found for note in named.notes))
