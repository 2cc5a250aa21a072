"""The sites of a project: the arguments by which its code hands a model a type or a tool."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from arena.model import Json, Slot, Unparsed, Unread


@dataclass(frozen=True)
class StartPoint:
    """A function or a method to call, or with no `name`, a module to run."""

    file: str
    line: int
    name: str
    is_main: bool  # the module has to run as a script
    has_callers: bool  # in the project, and they may check what it returns

    @property
    def phrase(self) -> str:
        return f"calling {self.name}()" if self.name else f"running {self.file}"


@dataclass(frozen=True)
class SiteSubject:
    """A type or a tool, as far as reading can tell."""

    name: str
    is_known: bool  # it was followed to a class, a function or a literal
    parameter: str | None  # that it arrives by, where no code of the project's passes one
    file: str | None = None  # a module, and an expression that gives it there
    expression: str | None = None


@dataclass(frozen=True)
class Site:
    """A call site: one argument that hands a framework types or tools."""

    id: int
    file: str  # relative to the project
    line: int
    span: tuple[int, int]  # the lines of the call that takes the argument
    text: str  # of that call
    slot: Slot
    subjects: tuple[SiteSubject, ...]
    frameworks: tuple[str, ...]  # the adapters whose API it can be, the likeliest first
    is_direct: bool  # no helper of the user's stands between it and the framework
    is_discarded: bool  # nothing keeps what its call gives
    is_in_a_tool: bool  # whose body must never run
    variable: str  # that keeps what the call gives
    start: StartPoint  # what holds it
    users: tuple[StartPoint, ...]  # of that variable
    callers: tuple[StartPoint, ...]  # of those, the nearest first
    set_ups: tuple[StartPoint, ...]  # that choose the model for all of the framework's calls
    inner: tuple[StartPoint, ...]  # closures and methods on the way, which only a start can make
    options: Mapping[str, Json]  # the call's literal keywords
    models: tuple[str, ...]  # that its function or its module names
    runtime: str = "python"  # that runs its language

    def names(self, words: str | None) -> bool:
        """Whether the call has each word of such a text as `method=json_schema`."""
        wanted = set(re.findall(r"\w+", words or ""))
        return bool(wanted) and wanted <= set(re.findall(r"\w+", self.text))


@dataclass(frozen=True)
class Scan:
    """What reading a project's files found."""

    sites: tuple[Site, ...] = ()
    unparsed: tuple[Unparsed, ...] = ()
    servers: tuple[str, ...] = ()  # the files that define an MCP server
    variables: tuple[str, ...] = ()  # of the environment, that the code may read
    unread: tuple[Unread, ...] = ()  # a language whose tools this machine lacks

    def __add__(self, other: "Scan") -> "Scan":
        return Scan(**{name: own + getattr(other, name) for name, own in vars(self).items()})
