"""How a stored file of the matrix differs from what a run gives, cell by cell."""

import difflib
import json
import re
from collections.abc import Iterator

from arena.store.header import differences

_BETWEEN_CELLS = re.compile(r"(?<!\\)\|")
_FIRST_LINK = re.compile(r"\[(?P<product>.*?)\]\([^)#]*#(?P<entry>[^)]*)\)")


def changes(name: str, stored: str, wanted: str) -> list[str]:
    if name.endswith(".json") and stored:
        found = differences(json.loads(stored)["entries"], json.loads(wanted)["entries"], "entries")
        if found:
            return found
    if name.endswith(".md") and (cells := list(_changed_cells(stored, wanted))):
        return cells
    if not stored or name.endswith(".svg"):
        return ["it is out of date" if stored else "it is missing"]
    lines = difflib.unified_diff(stored.splitlines(), wanted.splitlines(), lineterm="", n=0)
    return [line for line in list(lines)[2:] if not line.startswith("@@")] or ["its last line"]


def _changed_cells(stored: str, wanted: str) -> Iterator[str]:
    old, new = dict(_cells(stored)), dict(_cells(wanted))
    for place, text in new.items():
        if old.get(place, text) != text:
            _, row, column = place
            yield f"{row} › {column} was {old[place]} and is now {text}"


def _cells(markdown: str) -> Iterator[tuple[tuple[str, str, str], str]]:
    """By the heading, the row and the column. A row is named by its first link."""
    heading = ""
    header: list[str] = []
    for line in markdown.splitlines():
        heading = line if line.startswith("#") else heading
        cells = [cell.strip() for cell in _BETWEEN_CELLS.split(line)[1:-1]]
        header = (header or cells) if line.startswith("|") else []
        if cells and cells is not header and (link := _FIRST_LINK.match(cells[0])):
            row = f"{link['product']} ({link['entry']})"
            pairs = zip(header[1:], cells[1:], strict=False)
            yield from (((heading, row, column), text) for column, text in pairs)
