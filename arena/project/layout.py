"""Where a project keeps its settings, its environment and its modules."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arena.processes.scratch import is_a_run_folder, is_an_environment
from arena.project import environment
from arena.project.settings import MANIFEST, Settings, read_settings
from arena.runtimes.python.interpreters import Interpreter, interpreter_at
from arena.server.guard import stand_in_keys

_MARKS = (
    MANIFEST,
    "setup.py",
    "requirements.txt",
    "Pipfile",
    "package.json",
    *environment.CONDA_FILES,
    ".git",
    ".venv",
)
_NOT_ITS_OWN = ("node_modules", "site-packages", "__pycache__", "tests", "__tests__")
_TEST_FILE = re.compile(r"(test_.*|.*_test|tests|conftest)\.py|.*\.(test|spec)\.[cm]?[jt]sx?")
_SETUPTOOLS_COPY = re.compile(r"lib|(lib|bdist)\..+")
_NAMES_A_KEY = re.compile(r"\w+_API_KEY")


@dataclass(frozen=True)
class Project:
    """The user's project: its folder, its settings and its Python."""

    root: Path
    settings: Settings
    python: str | None = None  # as --python names it
    node_modules: str | None = None  # a folder that its code gets in place of its own

    @cached_property
    def interpreter(self) -> Interpreter | None:
        """The Python of the project's own environment, or None if it has none."""
        named = self.python or (self.settings.python and self.root / self.settings.python)
        return interpreter_at(named) if named else environment.find(self.root)

    @property
    def command_for_an_environment(self) -> str:
        """The shell command that makes one, when it is run in the project's root."""
        return environment.command(self.root)

    @property
    def is_marked(self) -> bool:
        """Whether the root is a project's, and not just the folder that a command ran in."""
        return self.root != Path.home() and _has_a_mark(self.root)

    @property
    def import_paths(self) -> list[Path]:
        return [folder for folder in (self.root, self.root / "src") if folder.is_dir()]

    @property
    def variables(self) -> dict[str, str]:
        """The variables to set while its code loads, since a client insists on some key."""
        return stand_in_keys(filter(_NAMES_A_KEY.fullmatch, os.environ)) | dict(self.settings.env)

    def search_path(self, home: Path) -> list[Path]:
        """The folders in which a module that lies in `home` finds its imports."""
        return list(dict.fromkeys((home, *self.import_paths, *python_path())))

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
        if homes and not tops and _imports_its_package(file, file.relative_to(homes[-1]).parts[0]):
            folder = homes[-1]
        parts = file.relative_to(folder).with_suffix("").parts
        parts = parts[:-1] if parts[-1] == "__init__" else parts
        return ".".join(part.replace(".", "_") for part in parts), folder

    def file_of(self, module: str) -> Path | None:
        for folder in (Path.cwd(), *self.import_paths):
            path = folder.joinpath(*module.split("."))
            for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
                if file.is_file():
                    return file.resolve()
        return None


def find_project(near: Path | None = None, python: str | None = None) -> Project:
    """The nearest folder at or above `near`, or the working directory, that looks like one."""
    start = (near or Path()).resolve()
    folders = (start, *start.parents) if start.is_dir() else start.parents
    root = next(filter(_has_a_mark, folders), Path.cwd())
    root = Path.cwd() if root == Path.home() else root  # where a .git holds dotfiles
    return Project(root, read_settings(Path(os.path.relpath(root))), python)


def python_path() -> list[Path]:
    """The folders in the user's PYTHONPATH, as they are from any working directory."""
    given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return [Path(each).resolve() for each in given if each]


def own_files(folder: Path, *suffixes: str) -> Iterator[Path]:
    """The files below a folder, but for tests and what is hidden, installed or generated."""
    ignored = _ignored_by_git(folder)
    for parent, folders, files in os.walk(folder):
        below = (Path(parent, name) for name in sorted(folders))
        folders[:] = [each.name for each in below if each not in ignored and _is_its_own(each)]
        for name in sorted(files):
            if name.endswith(suffixes) and not (name.startswith(".") or _TEST_FILE.fullmatch(name)):
                file = Path(parent, name)
                if file not in ignored and os.path.isfile(file):  # noqa: PTH113 (it never raises)
                    yield file


def _has_a_mark(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in _MARKS)


def _ignored_by_git(folder: Path) -> set[Path]:
    """The ignored files and folders below one. A folder that is itself ignored has none."""
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--others", "--ignored"]
    command += ["--exclude-standard", "--directory"]
    # A commit hook's variables are relative to the repository's root.
    variables = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    try:
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):  # there is no git, or no repository
        return set()
    ignored = {folder / os.fsdecode(name) for name in done.stdout.split(b"\0") if name}
    return set() if folder in ignored else ignored


def _is_its_own(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _NOT_ITS_OWN:
        return False
    if folder.parent.name == "build" and _SETUPTOOLS_COPY.fullmatch(folder.name):
        manifests = (folder.parent.parent / name for name in (MANIFEST, "setup.py"))
        return not any(map(os.path.exists, manifests))
    return not (is_a_run_folder(folder) or is_an_environment(folder))


def _imports_its_package(file: Path, package: str) -> bool:
    """Whether a file in a folder with no __init__.py is part of a package all the same."""
    own = rb"^\s*(from \.|(from|import) %s\b)" % re.escape(os.fsencode(package))
    try:
        return re.search(own, file.read_bytes(), re.MULTILINE) is not None
    except OSError:
        return False
