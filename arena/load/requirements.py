"""A requirements.txt, read as pip reads it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from arena.load.text import decode, read_bytes

_COMMENT = re.compile(r"(^|\s)#.*")
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(.+)")
_OPTIONS = re.compile(r"(^|\s)--?[a-z].*")


def read_requirements(file: Path) -> list[str]:
    """The requirements in a file and in the files that it includes, without their options."""
    return list(_requirements(file, set()))


def _requirements(file: Path, seen: set[str]) -> Iterator[str]:
    if (real := os.path.realpath(file)) in seen or not file.is_file():
        return
    seen.add(real)
    # A requirement is ASCII, so the encoding of a comment must not matter.
    lines = decode(read_bytes(file), errors="replace").split("\n")
    uncommented = "\n".join(_COMMENT.sub("", line) for line in lines)
    for line in map(str.strip, uncommented.replace("\\\n", "").split("\n")):
        if included := _INCLUDE.fullmatch(line):
            yield from _requirements(file.parent / included[1].strip("\"'"), seen)
        elif requirement := _OPTIONS.sub("", line).strip():
            yield requirement
