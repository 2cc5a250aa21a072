"""Where a project keeps its settings, its environment and its modules."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arena.project.settings import MANIFEST, Settings, read_settings
from arena.run.interpreters import Interpreter, interpreter_at

_MARKS = (MANIFEST, "setup.py", "requirements.txt", ".git", ".venv")
_ENVIRONMENTS = (".venv", "venv", "env", ".env")
_NOT_ITS_OWN = ("node_modules", "site-packages", "__pycache__", "build", "dist", "migrations")
_ARENA_ITSELF = "framework-arena"


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings
    python: str | None = None  # as --python names it

    @cached_property
    def interpreter(self) -> Interpreter | None:
        """None where the project has no environment of its own."""
        named = self.python or (self.settings.python and self.root / self.settings.python)
        return interpreter_at(found) if (found := named or self._environment()) else None

    @property
    def import_paths(self) -> list[Path]:
        return [folder for folder in (self.root, self.root / "src") if folder.is_dir()]

    def module_of(self, file: Path) -> tuple[str, Path]:
        """The file's dotted name, and the folder from which that name imports it."""
        folder = file.parent
        tops = [each for each in file.parents if (each / "__init__.py").is_file()]
        inside = [each for each in tops if self.root in each.parents]
        if inside:  # a folder between two packages needs no __init__.py
            folder = inside[-1].parent
        while (folder / "__init__.py").is_file() and folder != folder.parent:
            folder = folder.parent
        homes = [each for each in self.import_paths if each in file.parents]
        if homes and not tops and _imports_relatively(file):
            folder = homes[-1]
        parts = file.relative_to(folder).with_suffix("").parts
        return ".".join(parts[:-1] if parts[-1] == "__init__" else parts), folder

    def file_of(self, module: str, near: Path | None = None) -> Path | None:
        for folder in (*filter(None, [near]), Path.cwd(), *self.import_paths):
            path = folder.joinpath(*module.split("."))
            for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
                if file.is_file():
                    return file.resolve()
        return None

    def _environment(self) -> Path | None:
        named = (self.settings.project or {}).get("project")
        if isinstance(named, dict) and named.get("name") == _ARENA_ITSELF:
            return None  # a clone of arena, whose environment is for its own tests
        folders = [self.root / name for name in _ENVIRONMENTS]
        # Poetry and the like keep it elsewhere. One that holds arena may be just for arena.
        if (active := os.environ.get("VIRTUAL_ENV")) and Path(active) != Path(sys.prefix):
            folders.append(Path(active))
        return next((folder for folder in folders if (folder / "pyvenv.cfg").is_file()), None)


def find_project(near: Path | None = None, python: str | None = None) -> Project:
    """The nearest folder at or above `near`, or the working directory, that looks like one."""
    start = (near or Path()).resolve()
    folders = (start, *start.parents) if start.is_dir() else start.parents
    is_marked = (each for each in folders if any((each / mark).exists() for mark in _MARKS))
    root = next(is_marked, Path.cwd())
    root = Path.cwd() if root == Path.home() else root  # where a .git holds dotfiles
    return Project(root, read_settings(Path(os.path.relpath(root))), python)


def own_files(folder: Path, *suffixes: str) -> Iterator[Path]:
    """Those below a folder, but for tests, environments, run folders and what is hidden."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if _is_its_own(Path(parent, name)))
        for name in sorted(files):
            is_test = name.startswith("test_") or name.endswith(("_test.py", "conftest.py"))
            if name.endswith(suffixes) and not is_test and not name.startswith("."):
                yield Path(parent, name)


def _is_its_own(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in (*_NOT_ITS_OWN, "tests", "test"):
        return False
    return not any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta", "run.json"))


def _imports_relatively(file: Path) -> bool:
    try:
        return any(line.lstrip().startswith(b"from .") for line in file.read_bytes().splitlines())
    except OSError:
        return False
