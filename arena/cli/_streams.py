"""Stdout and stderr that may be closed or full. What cannot be written is dropped."""

import errno
import io
import os
import sys
from typing import Any, TextIO


class Sink(io.RawIOBase):
    """Passes bytes on until a write fails, and remembers why."""

    def __init__(self, raw: Any) -> None:
        self._raw = raw
        self._is_broken = False
        self.failure: OSError | None = None  # a reader that has had enough is no failure

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return bool(self._raw.isatty())

    def fileno(self) -> int:
        return int(self._raw.fileno())

    def write(self, data: Any) -> int:
        if not self._is_broken:
            try:
                return self._raw.write(data) or 0
            except OSError as error:
                self._is_broken = True
                self.failure = None if error.errno == errno.EPIPE else error
        return len(data)


def guard() -> Sink:
    """Replaces both streams, and returns what lies under stdout."""
    sys.stdout, sink = _guarded(sys.stdout)
    sys.stderr, _ = _guarded(sys.stderr)
    return sink


def _guarded(stream: TextIO | Any) -> tuple[TextIO, Sink]:
    if stream is None:  # closed before the start. This also keeps its number from another file
        sink, encoding = Sink(io.FileIO(os.devnull, "w")), "utf-8"
    else:
        sink, encoding = Sink(getattr(stream.buffer, "raw", stream.buffer)), stream.encoding
    buffer = io.BufferedWriter(sink)
    return io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=True), sink
