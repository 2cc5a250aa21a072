"""What `arena check` is given, beside the options of any run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.model import Slot, Subject
from arena.project.layout import Project
from arena.store.header import Origin


@dataclass(frozen=True)
class CheckOptions:
    """The flags that only `arena check` has. Each field has its flag's name."""

    tool: str | None = None
    slot: Slot | None = None
    examples: Sequence[str] = ()  # JSON, or the name of a file that holds it
    replies: Sequence[str] = ()  # text, or the name of a file that holds it
    intended: Sequence[str] = ()  # for each reply in turn: JSON, or the name of a file
    limit: int | None = None  # the default is not the same for a project's own calls
    fail_on: Sequence[str] = ()
    save: str | Path | None = None
    python: str | None = None
    mcp: Sequence[str] = ()
    engines: Sequence[str] = ()
    provider: str = ""
    command: Sequence[str] = ()  # after --
    unconfined: bool = False
    output: str | None = None

    @property
    def most_violations(self) -> int:
        return Subject.limit if self.limit is None else self.limit


def gate_of(project: Project, options: CheckOptions) -> Origin:
    """What run.json says of the gate: what fails it, and what it ignores."""
    return {"fail_on": list(options.fail_on), "ignore": list(map(dict, project.settings.ignore))}
