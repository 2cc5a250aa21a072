"""The standard streams, kept for lines of JSON between a worker and the harness."""

import os
from queue import SimpleQueue
from typing import TextIO


def take() -> tuple[TextIO, TextIO]:
    """Returns the original stdin and stdout, and sends all later printing to stderr."""
    streams = (
        os.fdopen(os.dup(0), encoding="utf-8"),
        os.fdopen(os.dup(1), "w", encoding="utf-8"),
    )
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams


def read(lines: TextIO, queue: SimpleQueue[str]) -> None:
    for line in lines:
        queue.put(line)
    os._exit(0)  # the harness is done, or dead
