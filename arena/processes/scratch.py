"""A throwaway copy of a project, in which its code may write and delete what it likes."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from arena.providers.lookup import is_a_models_key
from arena.server import dotenv
from arena.server.guard import DUMMY_KEY
from arena.server.secrets import holds_key

LARGEST_COPIED = 2**20  # a larger file is linked, so it can be read and not written
MOST_COPIED = 256 * 2**20  # in all, and past that only source files are

_LEFT_OUT = (
    *(".git", "__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache"),
    *(".next", ".turbo"),
)
_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", "-wal")  # which an import opens to write
_SOURCES = (".py", ".ts", ".mts", ".cts", ".tsx", ".mjs", ".cjs", ".jsx")
_LOG = re.compile(r".*\.log[.\d_-]*")


def copy_of(root: Path, scratch: Path) -> Path:
    """Copies the project into the scratch folder, and returns a path that ends with `root`.

    Each key in a `.env` file becomes a stand-in. What lies around the project is linked, so that
    `../shared` can still be read.
    """
    entries = list(entries_of(root))  # first, since the scratch folder may be inside the project
    top = scratch.resolve() / "project"
    (copy := top / root.relative_to(root.anchor)).mkdir(parents=True)
    for parent in root.parents:
        with suppress(OSError):
            for beside in parent.iterdir():
                with suppress(FileExistsError):
                    (top / beside.relative_to(root.anchor)).symlink_to(beside)
    left = MOST_COPIED
    for entry in entries:
        target = copy / os.path.relpath(entry.path, root)
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # what cannot be read here could not be read by the code either
            if entry.is_dir(follow_symlinks=False) and not _is_installed(entry):
                target.mkdir()
            elif not entry.is_file():
                target.symlink_to(entry.path)
            elif ".env" in entry.name:
                target.write_bytes(dotenv.LINE.sub(_without_a_key, Path(entry.path).read_bytes()))
            elif _LOG.fullmatch(entry.name) and entry.stat().st_size > LARGEST_COPIED:
                target.touch()  # a link could not be appended to
            elif _is_too_large(entry, left):
                target.symlink_to(entry.path)
            else:
                shutil.copy(entry.path, target)
                target.chmod(target.stat().st_mode | 0o200)
                left -= entry.stat().st_size
    return copy


def entries_of(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    """The files and folders below one, but for run folders and what environments hold."""
    with suppress(OSError), os.scandir(folder) as listed:
        for entry in sorted(listed, key=lambda entry: entry.name):
            is_a_folder = entry.is_dir(follow_symlinks=False)
            if entry.name in _LEFT_OUT or (is_a_folder and is_a_run_folder(Path(entry.path))):
                continue
            yield entry
            if is_a_folder and not _is_installed(entry):
                yield from entries_of(entry.path)


def is_an_environment(folder: Path) -> bool:
    """Whether a folder is a virtual or a conda environment."""
    return any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))  # noqa: PTH110


def is_a_run_folder(folder: Path) -> bool:
    return all(os.path.exists(folder / name) for name in ("run.json", "evidence.jsonl"))  # noqa: PTH110


def _is_installed(folder: os.DirEntry[str]) -> bool:
    return folder.name == "node_modules" or is_an_environment(Path(folder.path))


def _is_too_large(file: os.DirEntry[str], left: int) -> bool:
    most = left if file.name.endswith(_DATABASES) else min(LARGEST_COPIED, left)
    return file.stat().st_size > most and not file.name.endswith(_SOURCES)


def _without_a_key(line: re.Match[bytes]) -> bytes:
    name = line["name"].decode()
    is_a_key = holds_key(name) or is_a_models_key(name)
    return line["start"] + DUMMY_KEY.encode() if is_a_key else line[0]
