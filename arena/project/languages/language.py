"""What a check asks of each language in a project. mypy names any member that one lacks."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import msgspec

from arena.errors import Problem, StoppedError
from arena.model import Adapter, Json
from arena.project.layout import Project
from arena.project.sites import Scan, Site


class ProjectLanguage(Protocol):
    """One language's way to find a project's sites, and to run its code."""

    @property
    def answer_mark(self) -> bytes:
        """What starts each answer of its driver, if the user's code can write beside them."""

    @property
    def can_lift_a_call(self) -> bool:
        """Whether a shortcut can make a call in a tool's body, and not run that body."""

    @property
    def misuse_error(self) -> str | None:
        """The exception by which a function says that it was called in the wrong form."""

    def scan(
        self, project: Project, adapters: Mapping[str, Adapter], copy: Path | None, first_id: int
    ) -> Scan:
        """Finds the sites without running any code, and marks them in `copy` if given."""

    def missing_environment(self, project: Project, site: Site) -> str | None:
        """What the user can do, if the packages that the site's code needs are not installed."""

    def fingerprint(self, project: Project) -> Json:
        """A value that changes when the project's environment does."""

    def driver_command(self, project: Project) -> list[str]: ...

    def module(self, project: Project, file: str) -> dict[str, Json]:
        """The fields by which its driver imports a file. Files of one `package` load together."""

    def for_a_command(self, project: Project, variables: Mapping[str, str]) -> dict[str, str]:
        """The variables to change, so that each process of the user's command reports to arena."""

    def server_command(self, project: Project, file: str) -> str:
        """The likeliest command to start the MCP server that a file defines."""


def run_scanner(command: Sequence[str], question: Json, project: Project, source: str) -> Scan:
    """The scanner's answer. `source` is an example of a named source in its language."""
    done = subprocess.run(command, input=json.dumps(question).encode(), capture_output=True)
    if done.returncode:
        why = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        fix = f"name the types to check: arena check {source}"
        raise StoppedError(Problem(f"its code could not be read: {why}", fix, str(project.root)))
    return msgspec.json.decode(done.stdout, type=Scan)
