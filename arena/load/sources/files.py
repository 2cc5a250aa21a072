"""A file's text as documents: JSON, JSON Lines, YAML, or the fenced blocks of Markdown."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from arena.errors import InputError
from arena.load.sources.documents import SourceDocument, Text
from arena.load.sources.json_text import JsonText, is_strict, plain

_FENCE = re.compile(r"^(```|~~~)", re.MULTILINE)  # one inside a YAML text is indented
_JSON_START = re.compile(r"\s*([{\[]|//|/\*)")
_YAML_START = re.compile(r"""\s*(#|---|%YAML|- |["']?[\w$]+["']?:(\s|$))""")
_JSON_FENCES = ("json", "jsonc", "json5", "jsonl", "jsonschema", "json-schema")
_YAML_NAMES = ("yaml", "yml")


def documents(content: str, file: str) -> list[SourceDocument]:
    """Parses a file by its ending, or else by how it starts. Raises `InputError`."""
    ending = Path(file).suffix.lower().removeprefix(".")
    is_json = bool(_JSON_START.match(content))
    if ending in ("md", "markdown", "mdx") or (not is_json and _FENCE.search(content)):
        return list(_parse_markdown(content, file))
    if ending in _YAML_NAMES and not is_strict(content):
        return _parse_yaml(content, file)
    if not is_json and _YAML_START.match(content) and not ending.startswith("json"):
        return _parse_yaml(content, file)
    return _parse_json(content, file)


def _parse_json(content: str, file: str, first_line: int = 1) -> list[SourceDocument]:
    uncommented = content if is_strict(content) else plain(content)
    # Not `splitlines`, which also breaks at separators that a JSON string may hold.
    numbered = enumerate(uncommented.split("\n"), first_line)
    lines = [(number, line) for number, line in numbered if line.strip()]
    if _are_json_lines([line for _, line in lines], file):
        return [_parse_line(line, number, file) for number, line in lines]
    return [_document(JsonText(uncommented, file, first_line), file)] if lines else []


def _parse_line(line: str, number: int, file: str) -> SourceDocument:
    place = f"line {number}"
    try:
        return _document(JsonText(line, file, number), file, place)
    except InputError as error:
        return _unreadable(error, file, place)


def _are_json_lines(lines: list[str], file: str) -> bool:
    """A line that is a whole value, with more after it, cannot begin a JSON document."""
    if len(lines) < 2 or lines[0].strip() in ("{", "["):
        return False
    return is_strict(lines[0]) or (file.endswith((".jsonl", ".ndjson")) and is_strict(lines[-1]))


def _parse_yaml(content: str, file: str, first_line: int = 1) -> list[SourceDocument]:
    from arena.load.sources.yaml_text import yaml_texts

    texts = yaml_texts(content, file, first_line)
    if len(texts) == 1:
        return [_document(texts[0], file)]
    return [_document(each, file, f"line {each.line_of(())}") for each in texts]


def _parse_markdown(content: str, file: str) -> Iterator[SourceDocument]:
    from markdown_it import MarkdownIt

    for token in MarkdownIt().parse(content):
        if token.type != "fence" or token.map is None:
            continue
        language, first_line = token.info.strip().lower().partition(" ")[0], token.map[0] + 2
        place = f"line {first_line}"
        try:
            if language in _YAML_NAMES:
                found = _parse_yaml(token.content, file, first_line)
            elif language in _JSON_FENCES or (not language and _JSON_START.match(token.content)):
                found = _parse_json(token.content, file, first_line)
            else:
                continue
        except InputError as error:
            found = [_unreadable(error, file, place)]
        yield from (replace(each, place=each.place or place, is_fenced=True) for each in found)


def _document(text: Text, file: str, place: str = "") -> SourceDocument:
    return SourceDocument(file, text.value, place, text)


def _unreadable(error: InputError, file: str, place: str) -> SourceDocument:
    problems = tuple(replace(problem, place=problem.place or place) for problem in error.problems)
    return SourceDocument(file, None, place, problems=problems)
