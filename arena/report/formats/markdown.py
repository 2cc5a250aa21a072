"""A document as GitHub's Markdown."""

import re
from collections.abc import Iterable

from arena.escaping import for_html, for_markdown, for_terminal
from arena.report.document import (
    Beside,
    Block,
    Cell,
    Code,
    Document,
    Folded,
    Heading,
    Items,
    Paragraph,
    Table,
    capital,
)

# GitHub drops a step's summary that is over 1 MiB. This leaves room for the step's other lines.
MAX_BYTES = 1_000_000
_CUT = "**The rest is left out, to fit GitHub's limit.** `--format html` holds all of it."


def render(document: Document) -> str:
    return "\n\n".join(filter(None, map(_block, document))) + "\n"


def details(title: str, body: str) -> str:
    """`title` is HTML already, and `body` is Markdown."""
    return f"<details>\n<summary>{title}</summary>\n\n{body}\n\n</details>"


def fits(text: str) -> bool:
    return len(text.encode()) <= MAX_BYTES


def render_within_limit(document: Document) -> str:
    """Cut between lines of a table or a list, and never inside a fence."""
    kept, room = [], MAX_BYTES - len(_CUT) - 2
    for block in document:
        text = _block(block)
        if len(text.encode()) + 2 > room:
            if isinstance(block, Table | Items):
                kept.append(text.encode()[: max(room - 2, 0)].rpartition(b"\n")[0].decode())
            kept.append(_CUT)
            break
        kept.append(text)
        room -= len(text.encode()) + 2
    return "\n\n".join(filter(None, kept)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"## {for_markdown(block.text)}"
    if isinstance(block, Paragraph):
        return "\n\n".join(_paragraph(line) for line in block.text.split("\n") if line.strip())
    if isinstance(block, Code):
        fence = "`" * max([2, *map(len, re.findall(r"`+", block.text))]) + "`"
        return f"{fence}text\n{for_terminal(block.text)}\n{fence}"
    if isinstance(block, Beside):
        sides = zip(block.titles, block.texts, strict=True)
        return "\n\n".join(f"{_paragraph(title)}\n\n{_block(Code(text))}" for title, text in sides)
    if isinstance(block, Items):
        items = (_paragraph(f"{text} ({aside})" if aside else text) for text, aside in block.items)
        title = f"**{for_markdown(block.title.text)}**"
        return "\n".join([title, "", *(f"- {item}" for item in items)]).rstrip()
    if isinstance(block, Table):
        lines = [_row(map(for_markdown, block.header)), _row("---" for _ in block.header)]
        return "\n".join([*lines, *(_row(map(_cell, row)) for row in block.rows)])
    if isinstance(block, Folded):
        return details(for_html(capital(block.title)), render(list(block.blocks)).rstrip())
    return ""


def _paragraph(text: str) -> str:
    return re.sub(r"^(\d+(?=[.)] ))?(?(1)|(?=[-+=]|::))", r"\g<0>\\", for_markdown(text), count=1)


def _cell(cell: Cell | str) -> str:
    lines = (cell if isinstance(cell, str) else cell.text).split("\n")
    text = "<br>".join(filter(None, map(for_markdown, lines)))
    return f"**{text}**" if isinstance(cell, Cell) and cell.tone == "bad" and text else text


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
