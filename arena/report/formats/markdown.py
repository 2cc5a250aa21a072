"""A document as GitHub's Markdown."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from arena.escaping import for_html, for_markdown, for_terminal
from arena.report.document import (
    Beside,
    Block,
    Cell,
    CodeBlock,
    Document,
    Folded,
    Heading,
    Items,
    Paragraph,
    RichText,
    Span,
    Table,
    capital,
    rich,
)

# GitHub drops a step's summary that is over 1 MiB. This leaves room for the step's other lines.
MAX_BYTES = 1_000_000
_CUT = "**The rest is left out, to fit GitHub's limit.** `--format html` holds all of it."
_WORDS = re.compile(r"[^ \t\n]([^\n]*[^ \t\n])?")  # of a line, less the spaces that part two spans


def render(document: Document) -> str:
    return "\n\n".join(filter(None, map(_block, document))) + "\n"


def fits(text: str) -> bool:
    return len(text.encode()) <= MAX_BYTES


def render_within_limit(document: Document) -> str:
    """The document, cut between lines of a table or a list, and never inside a fence."""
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
        return f"{'#' * block.level} {_inline(block.text)}"
    if isinstance(block, Paragraph):
        return "\n\n".join(_unmarked(line) for line in _lines(block.text))
    if isinstance(block, CodeBlock):
        fence = "`" * max([2, *map(len, re.findall(r"`+", block.text))]) + "`"
        return f"{fence}{block.language}\n{for_terminal(block.text)}\n{fence}"
    if isinstance(block, Beside):
        sides = zip(block.titles, block.texts, strict=True)
        return "\n\n".join(
            f"{_unmarked(_inline(title))}\n\n{_block(CodeBlock(text))}" for title, text in sides
        )
    if isinstance(block, Items):
        texts = (rich(text, " (", aside, ")") if aside else text for text, aside in block.items)
        title = block.title.text and f"**{_inline(block.title.text)}**"
        return "\n".join([title, "", *(f"- {_unmarked(_inline(text))}" for text in texts)]).strip()
    if isinstance(block, Table):
        lines = [_row(map(_inline, block.header)), _row("---" for _ in block.header)]
        return "\n".join([*lines, *(_row(map(_cell, row)) for row in block.rows)])
    if isinstance(block, Folded):
        title, body = for_html(capital(block.title)), render(list(block.blocks))
        return f"<details>\n<summary>{title}</summary>\n\n{body}\n</details>"
    return ""


def _inline(text: str) -> str:
    return " ".join(_lines(text))


def _lines(text: str) -> list[str]:
    """The lines that have words, as Markdown."""
    return list(filter(None, (" ".join(line.split()) for line in _escaped(text).split("\n"))))


def _escaped(part: Span | str) -> str:
    if isinstance(part, RichText):
        return "".join(map(_escaped, part.parts))
    if isinstance(part, str):
        return _WORDS.sub(lambda words: for_markdown(words[0]), part)
    if part.style == "code":  # only ever arena's own words, so it holds no backtick
        return f"`{part.text}`"
    text = _escaped(part.text)
    if part.link or part.style == "strong":  # neither can go on in another paragraph
        text = text.replace("\n", " ")
    if part.link:
        text = f"[{text}]({quote(part.link, safe=':/#?=&%')})"
    return {"strong": f"**{text}**", "small": f"<sub>{text}</sub>"}.get(part.style, text)


def _unmarked(line: str) -> str:
    """The line, with no start that would make it a list, a heading or a command."""
    return re.sub(r"^(\d+(?=[.)] ))?(?(1)|(?=[-+=]|::))", r"\g<0>\\", line, count=1)


def _cell(cell: Cell | str) -> str:
    text = "<br>".join(_lines(cell if isinstance(cell, str) else cell.text))
    return f"**{text}**" if isinstance(cell, Cell) and cell.tone == "bad" and text else text


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
