"""A type or a tool that the project's code passed to a framework as it ran."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from arena.model import Language, Schema
from arena.traffic.tools import bare


@dataclass(frozen=True, eq=False)
class Handed:
    """One type or tool, as the process that runs the project's code describes it."""

    id: int  # by which the worker knows the object
    site: int
    index: int  # among those of its site
    names: tuple[str, ...]  # the one in the user's code, and then those that it may be sent under
    is_stand_in: bool  # so it is arena's own
    has_a_body: bool  # a function of the user's
    schema: Schema | None = None  # that the code declares
    places: Mapping[str, tuple[str, int]] = field(default_factory=dict)  # by a pointer into that
    is_a_class: bool = False  # which can be asked about values
    language: Language = "json"  # in which the user wrote it
    reads_a_context: bool = False  # one of its validators does
    is_disarmed: bool = False  # so the model may call it

    @property
    def is_opaque(self) -> bool:
        """Whether it has no schema or body, like a set of tools or one that the provider hosts."""
        return self.schema is None and not self.has_a_body

    def is_called(self, name: object) -> bool:
        return isinstance(name, str) and bare(name) in {*map(bare, self.names)} - {""}
