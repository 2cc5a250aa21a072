"""A project's Python. `arena.worker.scan` reads it, and `arena.worker.drive` runs it."""

import os
import sys
from collections.abc import Mapping
from dataclasses import asdict
from os.path import relpath
from pathlib import Path

from arena import worker
from arena.files import shown
from arena.model import Adapter, Json
from arena.processes.sandbox import LAUNCHER
from arena.project.languages.language import run_scanner
from arena.project.layout import Project, own_files
from arena.project.settings import MANIFEST
from arena.project.sites import Scan, Site

_STARTUP = Path(worker.__file__).with_name("drive") / "startup"


class Python:
    """The `ProjectLanguage` for Python."""

    answer_mark = b""
    can_lift_a_call = False
    misuse_error = "TypeError"

    def scan(
        self, project: Project, adapters: Mapping[str, Adapter], copy: Path | None, first_id: int
    ) -> Scan:
        assert first_id == 0, "its scanner numbers the sites from 0"
        files = list(own_files(project.root, ".py", MANIFEST))
        members = [file.parent for file in files if file.name == MANIFEST]  # as of a workspace
        paths = [*project.import_paths, *(at for each in members for at in (each, each / "src"))]
        question = {
            "root": str(project.root),
            "copy": copy and str(copy),
            "apis": {name: asdict(adapter.api) for name, adapter in adapters.items()},
            "files": [
                str(each.relative_to(project.root)) for each in files if each.suffix == ".py"
            ],
            "import_paths": list(map(str, dict.fromkeys(paths))),
        }
        if not question["files"]:
            return Scan()
        command = [_program(project), "-I", "-S", "-B", str(LAUNCHER), "--scan"]
        return run_scanner(command, question, project, "app/models.py:Name")

    def missing_environment(self, project: Project, site: Site) -> str | None:
        if project.interpreter:
            return None
        return f"make one with `{project.command_for_an_environment}`, or name one with --python."

    def fingerprint(self, project: Project) -> Json:
        python = project.interpreter
        return python and (python.program, python.fingerprint, os.environ.get("PYTHONPATH"))

    def driver_command(self, project: Project) -> list[str]:
        return [_program(project), "-B", str(LAUNCHER), "--drive"]

    def module(self, project: Project, file: str) -> dict[str, Json]:
        name, home = project.module_of(project.root / file)
        folders = (home, *project.import_paths)
        paths = list(dict.fromkeys(relpath(each, project.root) for each in folders))
        package = f"{paths[0]} {name.partition('.')[0]}"
        return {"file": file, "module": name, "paths": paths, "package": package}

    def for_a_command(self, project: Project, variables: Mapping[str, str]) -> dict[str, str]:
        changes = {"UV_NO_SYNC": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        folders = {"PYTHONPATH": _STARTUP}
        if project.interpreter:
            folders["PATH"] = Path(project.interpreter.program).parent
        for name, first in folders.items():
            changes[name] = os.pathsep.join(filter(None, (str(first), variables.get(name))))
        return changes

    def server_command(self, project: Project, file: str) -> str:
        return f"python {shown(str(project.root / file))}"


def _program(project: Project) -> str:
    return project.interpreter.program if project.interpreter else sys.executable
