"""What every command that runs trials is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arena.model import Target
from arena.results import Row
from arena.run.environments import Environment
from arena.run.interpreters import Interpreter
from arena.run.supervisor import Limits


@dataclass(frozen=True)
class RunOptions:
    """Each field is the flag of `arena run` with the same name."""

    entries: Sequence[str] = ()
    cases: Sequence[str] = ()
    providers: Sequence[str] = ()
    dialects: Sequence[str] = ()
    models: Sequence[str] = ()
    stream: bool = False
    gateway: str | None = None
    repeats: int | None = None
    jobs: int | None = None
    out: str | Path | None = None
    resume: bool = False
    shard: str | None = None
    shuffle: int | None = None
    env: str = "pinned"  # or "current", or for a check "project"
    project: Interpreter | None = None  # the user's own
    zod_file: Path | None = None  # the user's: Node adapters take the packages beside it
    recalls: bool = False  # a trial whose fingerprint has a stored result is not run again
    overrides: Sequence[str] = ()  # --with
    adapters: Sequence[str | Path] = ()
    timeout: float = Limits.seconds
    max_memory: int = Limits.megabytes
    targets: Sequence[Target] = ()  # in place of every flag that names a target
    target_specs: Sequence[str] = ()  # --target
    targets_file: str | Path | None = None  # --targets
    base_url: str | None = field(default=None, repr=False)
    parameters: Sequence[str] = ()  # --param
    concurrency: int = 8
    max_calls: int | None = None
    retries: int = 8
    request_timeout: float = 300
    one_worker: bool = False  # for each adapter, so that its trials share a process, in order
    command: str = ""  # stored in run.json
    report: str | None = None  # a module of `arena.report` that sums up the whole run
    prepared: Mapping[str, Environment] = field(default_factory=dict)  # by adapter, for its pins


class Observer:
    """Hears how a run is going. This one ignores it."""

    def notice(self, text: str) -> None: ...

    def started(self, folder: Path, trials: int, downloads: Sequence[str]) -> None: ...

    def installed(self, adapter: str, failure: str | None = None) -> None: ...

    def finished(self, row: Row) -> None: ...
