"""An adapter's environment. Each has its own: a shared one would hold frameworks back, silently."""

import asyncio
import json
import os
import platform
import re
import shutil
import sys
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
from urllib.parse import urlsplit

from arena import cache
from arena.files import write_atomically
from arena.model import Adapter, UserCode

if TYPE_CHECKING:
    from arena.runtimes.python.interpreters import Interpreter

READY = "ready.json"  # written last, so a folder without it is half built

_LOCAL_PACKAGE = re.compile(r"(?m)(?:@ ?|^-e |^)(file:\S+|/\S+)")
_THIS_COMMAND = uuid.uuid4().hex
_UNREACHABLE = re.compile(
    r"EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|dns error|Network is unreachable"
    r"|Connection refused"
)
_LEFT_BY_A_BUILD = re.compile(r"\..*|build|__pycache__|node_modules|.*\.egg-info")
_STORED = ("program", "runtime", "packages", "folder", "caveat")  # the rest is one command's


class InstallError(Exception):
    @classmethod
    def of(cls, adapter: Adapter, printed: str) -> "InstallError":
        """The error for an adapter whose installer failed, and printed this."""
        cause = printed.strip()[-2000:]
        if unreachable := _UNREACHABLE.search(printed):
            cause = (
                f"a download failed, as the package index cannot be reached ({unreachable[0]}). "
                "Where there is a network, `arena cache fetch` gets environments ahead of time."
            )
        return cls(f"the environment of {adapter.id} did not install: {cause}")


@dataclass(frozen=True)
class Environment:
    """An interpreter with an adapter's packages installed."""

    program: str  # the interpreter
    runtime: str  # its name and version
    packages: dict[str, str] = field(default_factory=dict)
    folder: str | None = None  # where the adapter's files were copied, if they were
    caveat: str | None = None  # what a reader of its results must know
    is_the_projects: bool = False
    variables: dict[str, str] = field(default_factory=dict)  # for its workers
    import_paths: Sequence[Path] = ()  # beside the adapter's own folder


class UsersProject(Protocol):
    """What a runtime may ask of the user's project."""

    @property
    def root(self) -> Path: ...

    @property
    def variables(self) -> dict[str, str]: ...

    @property
    def interpreter(self) -> "Interpreter | None": ...

    def module_of(self, file: Path) -> tuple[str, Path]: ...

    def file_of(self, module: str) -> Path | None: ...

    def search_path(self, home: Path) -> list[Path]: ...


@dataclass(frozen=True)
class EnvironmentOptions:
    """Which versions of its packages each adapter runs with."""

    env: str = "pinned"  # or "current", or for a check "project"
    overrides: Sequence[str] = ()  # --with
    project: UsersProject | None = None
    code: Sequence[UserCode] = ()  # that is checked. The packages beside it are the project's
    prepared: Mapping[str, Environment] = field(default_factory=dict)  # by adapter, for its pins


PINNED = EnvironmentOptions()


def folder_for(adapter: Adapter, recipe: str) -> Path:
    """The place in the cache for an environment. `recipe` is all that goes into it."""
    local = map(_state_at, _LOCAL_PACKAGE.findall(recipe))
    key = cache.digest(recipe, adapter.python, sys.version_info[:2], platform.machine(), *local)
    return cache.root() / "environments" / f"{adapter.id}-{key}"


async def cached(
    adapter: Adapter,
    recipe: str,
    overrides: Sequence[str],
    build: Callable[[Path], Awaitable[Environment]],
) -> Environment:
    """The environment of this recipe. If the cache lacks it, `build` makes it in a new folder."""
    # What lies at a web address can change unseen, so each command installs it anew.
    is_remote = any(re.search(r"(?<!\+)https?://", override) for override in overrides)
    folder = folder_for(adapter, f"{recipe} {_THIS_COMMAND}" if is_remote else recipe)
    if (found := _built(folder)) is None:
        async with _locked(folder):
            if (found := _built(folder)) is None:
                shutil.rmtree(folder, ignore_errors=True)
                found = await build(folder)
                stored = {name: getattr(found, name) for name in _STORED}
                write_atomically(folder / READY, json.dumps(stored))
    return found


def _built(folder: Path) -> Environment | None:
    try:
        found = Environment(**json.loads((folder / READY).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return None
    with suppress(OSError):  # the cache may be read-only
        os.utime(folder / READY)  # `arena cache` shows when it was last used
    return found if Path(found.program).exists() else None


def _state_at(address: str) -> str:
    """A digest of a package in a file or a folder, whose content can change under one version."""
    from urllib.request import url2pathname

    path = Path(url2pathname(urlsplit(address).path))
    files = [path]
    for parent, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not _LEFT_BY_A_BUILD.fullmatch(name)]
        files += (Path(parent, name) for name in names)
    facts = ((file, file.stat()) for file in sorted(files) if file.is_file())
    return cache.digest([(file, each.st_size, each.st_mtime_ns) for file, each in facts])


@asynccontextmanager
async def _locked(folder: Path) -> AsyncIterator[None]:
    from filelock import FileLock, Timeout

    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            await asyncio.sleep(0.2)  # another command is building it
    try:
        yield
    finally:
        lock.release()
