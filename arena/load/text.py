"""Reads and parses a user's text file, with or without a BOM, CRLF or UTF-16."""

import json
import os
import re
import sys
from importlib.util import decode_source
from pathlib import Path
from typing import BinaryIO

from arena.errors import bad_input
from arena.files import note_input
from arena.model import Json

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_FILE_BYTES = 32 * 2**20
MAX_NESTING = 100
SCRIPT_SUFFIXES = (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx")
STANDARD_INPUT = "stdin"  # in place of a file's name


def read_bytes(path: Path) -> bytes:
    note_input(path)
    try:
        with path.open("rb") as file:
            return _within_the_limit(file, path)
    except OSError as error:
        raise bad_input(f"cannot be read: {error.strerror}", "check the path.", file=path) from None


def read_text(path: Path) -> str:
    """A file's text. Source code is read as its own language reads it."""
    data = read_bytes(path)
    if path.suffix != ".py":
        return decode(data, path, "replace" if path.suffix in SCRIPT_SUFFIXES else "strict")
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeDecodeError) as error:
        raise bad_input(f"is not Python source: {error}", "save it as UTF-8.", file=path) from None


def read_standard_input() -> str:
    if sys.stdin is None:
        raise bad_input("is closed", "pipe the text in, or name a file.", file=STANDARD_INPUT)
    return decode(_within_the_limit(sys.stdin.buffer, STANDARD_INPUT), STANDARD_INPUT)


def _within_the_limit(stream: BinaryIO, file: object) -> bytes:
    data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise bad_input(f"is over the limit of {MAX_FILE_BYTES >> 20} MB", "split it.", file=file)
    return data


def decode(data: bytes, file: object = "", errors: str = "strict") -> str:
    """The text of UTF-8, UTF-16 or UTF-32 bytes, with "\\n" at the end of each line."""
    try:
        text = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        what = f"is not {error.encoding.upper()} text"
        raise bad_input(what, "save it as UTF-8.", file=file, place=f"line {line}") from None
    return re.sub(r"\r+\n|\r", "\n", text)


def parse_toml(text: str, file: object) -> dict[str, Json]:
    try:
        table: dict[str, Json] = tomllib.loads(text)
    except ValueError as error:
        what, _, place = str(error).removesuffix(")").partition(" (at ")
        if at := re.fullmatch(r"line (\d+), column (\d+)", place):
            what += near(text, int(at[1]), int(at[2]))
        fix = "fix the TOML there. JSON goes between 'single quotes', or three of them."
        raise bad_input(f"not valid TOML: {what}", fix, file=file, place=place) from None
    except RecursionError:
        raise too_deep(file) from None
    check_nesting(table, file)
    return table


def parse_json(text: str, file: object, *, first_line: int = 1) -> Json:
    from arena import scorer

    try:
        value = scorer.parse_json(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + first_line - 1}, column {error.colno}"
        fix = "fix the JSON there: names and texts go in double quotes, with commas between."
        what = f"not valid JSON: {error.msg}{near(text, error.lineno, error.colno)}"
        raise bad_input(what, fix, file=file, place=place) from None
    except ValueError as error:
        raise bad_input(f"not valid JSON: {error}", "remove or correct it.", file=file) from None
    check_nesting(value, file)
    return value


def names_a_file(text: str) -> bool:
    return os.path.isfile(text)  # noqa: PTH113 (a Path raises where the text is too long for a name)


def check_nesting(value: Json, file: object) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        containers = (v.values() if isinstance(v, dict) else v for v in level if _nests(v))
        level = [child for children in containers for child in children if _nests(child)]
        if not level:
            return
    raise too_deep(file)


def near(text: str, line: int, column: int) -> str:
    """The text at a place, in ASCII, so that a no-break space or a curly quote shows."""
    excerpt = "".join(text.split("\n")[line - 1 : line])[column - 1 : column + 19]
    return f", at {excerpt!a}" if excerpt else ""


def _nests(value: Json) -> bool:
    return isinstance(value, dict | list)


def too_deep(file: object) -> Exception:
    return bad_input(f"is nested over {MAX_NESTING} levels deep", "flatten it.", file=file)
