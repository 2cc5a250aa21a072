"""Writes that leave the old file or the new one whenever the process dies, and spare the inputs."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_inputs: set[str] = set()


def note_input(path: str | Path) -> None:
    """Marks a file or a folder as one that this command reads, and so must not replace."""
    _inputs.add(os.path.abspath(path))  # noqa: PTH100


def forget_input(path: str | Path) -> None:
    _inputs.discard(os.path.abspath(path))  # noqa: PTH100


def is_input(path: Path) -> bool:
    """Whether a file is an input or lies in one, under any of its names."""
    if not path.is_file():
        return False
    places = {_identity(each) for each in (path, *path.resolve().parents)} - {None}
    return any(_identity(Path(each)) in places for each in _inputs)


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        return (facts := path.stat()).st_dev, facts.st_ino
    return None


def shown(file: str) -> str:
    """The path as the user would type it, from the working directory."""
    return Path(os.path.relpath(file)).as_posix()


def write_atomically(path: Path, text: str | Iterable[str]) -> None:
    """A file that is replaced keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            with suppress(OSError):  # there is no such file, or the disk has no permissions
                shutil.copymode(path, draft)
                if os.name == "posix":
                    os.chown(draft, (old := path.stat()).st_uid, old.st_gid)
            file.writelines([text] if isinstance(text, str) else text)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
