"""The cache: a folder of environments, generated classes and results that outlasts a command.

A result is kept under a digest of everything that it depends on. The cache only ever saves time:
where it cannot be read or written, the work is done again.
"""

import functools
import hashlib
import json
import os
import pickle
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from arena.model import Json

KEEP_SECONDS = 14 * 24 * 3600
WRITES_A_COMMIT = 500
SET_UPS = "set_ups.md"  # an adapter's code to paste. No trial reads it, so no digest holds it

_HARNESS = Path(__file__).parent
_INSTALLED = {"__pycache__", "node_modules", ".venv"}
_CODE = (".py", ".toml", ".mjs", ".ts")
_READ_RESULTS_ONLY = ("bundled", "cli", "analysis", "findings", "report")


def root() -> Path:
    return Path(os.environ.get("ARENA_CACHE") or user_cache_path("framework-arena")).resolve()


def digest(*parts: Json) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]


def folder_digest(folder: Path) -> str:
    """A digest of the files at the folder's top, which is the same with any line endings."""
    files = sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))
    files = [file for file in files if file.name != SET_UPS]
    return digest([(p.name, p.read_bytes().replace(b"\r\n", b"\n").hex()) for p in files])


def tree_digests(folder: Path) -> list[str]:
    """A digest of each folder at or below this one, but for what is installed or compiled."""
    below = (each for each in sorted(folder.rglob("*")) if each.is_dir())
    own = (each for each in below if _INSTALLED.isdisjoint(each.relative_to(folder).parts))
    return [folder_digest(each) for each in (folder, *own)]


@functools.cache
def harness_digest() -> str:
    """A digest of the code and the provider rules that serve and judge a trial."""
    found = hashlib.blake2b(digest_size=12)
    for parent, folders, files in os.walk(_HARNESS):
        left_out = {"__pycache__", *(_READ_RESULTS_ONLY if parent == str(_HARNESS) else ())}
        folders[:] = sorted(set(folders) - left_out)
        folder = Path(parent).relative_to(_HARNESS).as_posix()
        for name in sorted(name for name in files if name.endswith(_CODE)):
            text = Path(parent, name).read_bytes().replace(b"\r\n", b"\n")
            found.update(f"{folder}/{name}".encode() + text)
    return found.hexdigest()


def results_file() -> Path:
    return root() / "results.sqlite3"


class Cache:
    """The cached results. With `reads` false, it finds nothing, and still keeps new ones."""

    def __init__(self, *, reads: bool = True) -> None:
        self._reads = reads
        self._waiting: list[tuple[str, float, bytes]] = []
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> "Cache":
        with self._replacing_if_damaged():
            self._open()
        return self

    def __exit__(self, *_: object) -> None:
        self._commit()
        self._close()

    def get(self, key: str) -> Any:
        """The value that is kept under this key, or None."""
        row = None
        if self._database and self._reads:
            with self._replacing_if_damaged():
                found = self._database.execute("SELECT value FROM kept WHERE key = ?", (key,))
                row = found.fetchone()
        try:
            return pickle.loads(zlib.decompress(row[0])) if row else None
        except Exception:  # a damaged entry, which can raise anything as it is read
            return None

    def put(self, key: str, value: object) -> None:
        self._waiting.append((key, time.time(), zlib.compress(pickle.dumps(value), 1)))
        if len(self._waiting) >= WRITES_A_COMMIT:
            self._commit()

    def _commit(self) -> None:
        waiting, self._waiting = self._waiting, []
        if self._database and waiting:
            with self._replacing_if_damaged(), self._database as database:
                database.executemany("INSERT OR REPLACE INTO kept VALUES (?, ?, ?)", waiting)
                database.execute("DELETE FROM kept WHERE at < ?", (time.time() - KEEP_SECONDS,))

    def _open(self) -> None:
        results_file().parent.mkdir(parents=True, exist_ok=True)
        self._database = database = sqlite3.connect(results_file(), timeout=10)
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS kept (key TEXT PRIMARY KEY, at, value)")
        database.execute("CREATE INDEX IF NOT EXISTS by_age ON kept (at)")

    def _close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    @contextmanager
    def _replacing_if_damaged(self) -> Iterator[None]:
        """Starts a new file in place of one that fails, unless another command is just using it."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if "locked" not in str(error):
                self._close()
                with suppress(sqlite3.Error, OSError):
                    results_file().unlink()
                    self._open()
