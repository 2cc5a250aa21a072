"""The languages of a project's own code. Nothing else in a check asks which one a site is in."""

from collections.abc import Mapping
from pathlib import Path

from arena.model import Adapter
from arena.project.languages.language import ProjectLanguage
from arena.project.languages.python import Python
from arena.project.languages.typescript import TypeScript
from arena.project.layout import Project
from arena.project.sites import Scan

# By the value of `runtime` in adapter.toml.
LANGUAGES: dict[str, ProjectLanguage] = {"python": Python(), "node": TypeScript()}


def scan(project: Project, adapters: Mapping[str, Adapter], copy: Path | None = None) -> Scan:
    """Finds the call sites without running any code, and marks them in `copy` if given."""
    found = Scan()
    for runtime, language in LANGUAGES.items():
        found += language.scan(project, on_runtime(adapters, runtime), copy, len(found.sites))
    return found


def on_runtime(adapters: Mapping[str, Adapter], runtime: str) -> dict[str, Adapter]:
    return {name: each for name, each in adapters.items() if each.runtime == runtime}
