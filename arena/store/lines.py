"""Append-only JSON Lines. A line counts once its newline is on disk, so a torn one is ignored."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from arena.model import Json


def whole_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each line with its offset."""
    if not path.exists():
        return
    offset = 0
    with path.open("rb") as file:
        for line in file:
            if line.endswith(b"\n") and line.strip():
                yield offset, line
            offset += len(line)


def line_of(record: Json) -> str:
    return json.dumps(record, allow_nan=False) + "\n"


class Appender:
    """Unbuffered: what `append` returned from survives the death of the process."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            os.truncate(path, max((at + len(line) for at, line in whole_lines(path)), default=0))
        self._file = path.open("ab", buffering=0)

    def append(self, text: str) -> None:
        data = memoryview(text.encode())
        while data:
            data = data[self._file.write(data) :]

    def close(self) -> None:
        self._file.close()
