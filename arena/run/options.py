"""What every command that runs trials is given, in a group for each part that reads it.

A field has the name of the flag that sets it, unless a comment says otherwise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from arena.model import Target
from arena.results import Row
from arena.runtimes.environment import EnvironmentOptions

_Group = TypeVar("_Group")


@dataclass(frozen=True)
class Selection:
    """Which entries meet which cases, how often and in which order."""

    entries: Sequence[str] = ()
    cases: Sequence[str] = ()
    adapters: Sequence[str | Path] = ()
    repeats: int | None = None
    shard: str | None = None
    shuffle: int | None = None


@dataclass(frozen=True)
class TargetOptions:
    """Where the requests go."""

    providers: Sequence[str] = ()
    dialects: Sequence[str] = ()
    models: Sequence[str] = ()
    stream: bool = False
    gateway: str | None = None
    base_url: str | None = field(default=None, repr=False)
    parameters: Sequence[str] = ()  # --param
    target_specs: Sequence[str] = ()  # --target
    targets_file: str | Path | None = None  # --targets
    exactly: Sequence[Target] = ()  # in place of every flag that names a target


@dataclass(frozen=True)
class Limits:
    """How many workers there are, and what each may use."""

    jobs: int | None = None
    timeout: float = 60  # seconds of silence
    max_memory: int = 2048  # megabytes
    one_worker: bool = False  # for each adapter, so that its trials share a process, in order


@dataclass(frozen=True)
class LiveOptions:
    """How a live endpoint is called."""

    concurrency: int = 8
    max_calls: int | None = None
    retries: int = 8
    request_timeout: float = 300


@dataclass(frozen=True)
class OutputOptions:
    """Where results go, and which stored ones are used again."""

    out: str | Path | None = None
    resume: bool = False
    use_cache: bool = False  # a trial whose fingerprint has a cached result is not run again
    command: str = ""  # the command line, for run.json
    report: str | None = None  # a module of `arena.report` that sums up the whole run


@dataclass(frozen=True)
class RunOptions:
    """All the options of a run."""

    selection: Selection = field(default_factory=Selection)
    targets: TargetOptions = field(default_factory=TargetOptions)
    environments: EnvironmentOptions = field(default_factory=EnvironmentOptions)
    limits: Limits = field(default_factory=Limits)
    live: LiveOptions = field(default_factory=LiveOptions)
    output: OutputOptions = field(default_factory=OutputOptions)

    @classmethod
    def from_flags(cls, **flags: Any) -> "RunOptions":
        """Puts each value in the group that has a field of its name."""
        options = cls(
            take(Selection, flags),
            take(TargetOptions, flags),
            take(EnvironmentOptions, flags),
            take(Limits, flags),
            take(LiveOptions, flags),
            take(OutputOptions, flags),
        )
        if flags:
            raise TypeError(f"unknown options: {', '.join(flags)}")
        return options


def take(group: type[_Group], flags: dict[str, Any]) -> _Group:
    """Makes a dataclass from the flags that name its fields, and removes those from `flags`."""
    names = [each.name for each in fields(group)]  # type: ignore[arg-type]
    return group(**{name: flags.pop(name) for name in names if name in flags})


class Observer:
    """Hears how a run is going. This one ignores it."""

    def notice(self, text: str) -> None: ...

    def started(self, folder: Path, trials: int, downloads: Sequence[str]) -> None: ...

    def installed(self, adapter: str, failure: str | None = None) -> None: ...

    def finished(self, row: Row) -> None: ...
