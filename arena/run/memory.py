"""What earlier commands worked out, kept by a digest of everything that it depends on.

It only ever saves time: where the cache cannot be read or written, the work is done again.
"""

import pickle
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from arena.run import cache

KEEP_SECONDS = 14 * 24 * 3600
WRITES_A_COMMIT = 500


def file() -> Path:
    return cache.root() / "results.sqlite3"


class Memory:
    """With `recalls` false, it finds nothing, and still keeps what it is given."""

    def __init__(self, *, recalls: bool = True) -> None:
        self._recalls = recalls
        self._waiting: list[tuple[str, float, bytes]] = []
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> "Memory":
        with self._mending():
            self._open()
        return self

    def __exit__(self, *_: object) -> None:
        self._commit()
        self._close()

    def get(self, key: str) -> Any:
        """None where nothing is kept."""
        row = None
        if self._database and self._recalls:
            with self._mending():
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
            with self._mending(), self._database as database:
                database.executemany("INSERT OR REPLACE INTO kept VALUES (?, ?, ?)", waiting)
                database.execute("DELETE FROM kept WHERE at < ?", (time.time() - KEEP_SECONDS,))

    def _open(self) -> None:
        file().parent.mkdir(parents=True, exist_ok=True)
        self._database = database = sqlite3.connect(file(), timeout=10)
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS kept (key TEXT PRIMARY KEY, at, value)")
        database.execute("CREATE INDEX IF NOT EXISTS by_age ON kept (at)")

    def _close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    @contextmanager
    def _mending(self) -> Iterator[None]:
        """Starts a new file in place of one that fails, unless another command is just using it."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if "locked" not in str(error):
                self._close()
                with suppress(sqlite3.Error, OSError):
                    file().unlink()
                    self._open()
