"""The `.env` files from which an application takes variables that arena's own process lacks."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

LINE = re.compile(
    rb"^(?P<start>[ \t]*(?:export[ \t]+)?(?P<name>\w+)[ \t]*=[ \t]*)(?P<value>.*)$", re.MULTILINE
)
_FILES = (".env.local", ".env", ".env.development", ".env.test")


def settings() -> Iterator[dict[str, str]]:
    """The variables of each .env file in the working directory, and in the folders above it."""
    return map(parse, _texts())


def names() -> set[str]:
    """The variables that those files name, with a value or with none."""
    return {line["name"].decode() for text in _texts() for line in LINE.finditer(text)}


def _texts() -> Iterator[bytes]:
    for file in (folder / name for folder in (Path.cwd(), *Path.cwd().parents) for name in _FILES):
        with suppress(OSError):
            if file.is_file():  # a password manager may have put a pipe there
                yield file.read_bytes()


def parse(text: bytes) -> dict[str, str]:
    """The variables to which the text of a .env file gives a value."""
    lines = LINE.finditer(text)
    pairs = ((line["name"].decode(), _unquoted(os.fsdecode(line["value"]))) for line in lines)
    return {name: value for name, value in pairs if value}


def _unquoted(value: str) -> str:
    if value.startswith(("'", '"')):
        return value[1:].partition(value[0])[0]
    return value.partition(" #")[0].strip()
