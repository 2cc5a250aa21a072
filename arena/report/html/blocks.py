"""A document as HTML. Every text passes through `text`, and nothing else is markup."""

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import zip_longest

from arena.escaping import for_html
from arena.report.document import (
    Beside,
    Block,
    Cell,
    CodeBlock,
    Document,
    Folded,
    Heading,
    Items,
    Ladder,
    Paragraph,
    Rates,
    RichText,
    Span,
    Table,
    capital,
)
from arena.report.html import charts

UNFOLDED = 5  # items of a list
MOST_STACKED = 5  # columns of a table whose rows become cards on a phone

Linker = Callable[[Cell], str | None]  # gives the address of its trials in the page


def render(document: Document, link: Linker = lambda _: None) -> str:
    return "".join(_block(block, link) for block in document)


def text(part: Span | str) -> str:
    if isinstance(part, RichText):
        return "".join(map(text, part.parts))
    if isinstance(part, str):
        return for_html(part)
    html = text(part.text)
    if part.link:
        html = f'<a href="{for_html(part.link)}">{html}</a>'
    return f"<{part.style}>{html}</{part.style}>" if part.style else html


def _block(block: Block, link: Linker) -> str:
    match block:
        case Heading():
            return f"<h3>{text(block.text)}</h3>"
        case Paragraph():
            return f'<p class="{block.tone}">{text(block.text)}</p>'
        case CodeBlock():
            return f"<pre>{text(block.text)}</pre>"
        case Items():
            return _items(block, link)
        case Beside():
            return _beside(block)
        case Rates():
            return charts.rates(block)
        case Ladder():
            return charts.ladder(block)
        case Table():
            return _table(block, link)
        case Folded():
            inner = render(list(block.blocks), link)
            return f"<details><summary>{text(capital(block.title))}</summary>{inner}</details>"


def _items(block: Items, link: Linker) -> str:
    items = []
    for words, aside in block.items:
        first, rest = (words, "") if isinstance(words, RichText) else words.partition("\n")[::2]
        parts = (("span", first), ("code", rest), ("small", aside))
        items.append("".join(f"<{tag}>{text(part)}</{tag}>" for tag, part in parts if part))
    shown = UNFOLDED if block.bullets else len(items)  # with no bullets, the lines are one whole
    listed, folded = (
        "".join(f"<li>{item}</li>" for item in own) for own in (items[:shown], items[shown:])
    )
    more = f"<details><summary>{len(items) - shown} more</summary><ul>{folded}</ul></details>"
    heading = text(block.title.text)
    if address := link(block.title):
        heading = f'<a href="{text(address)}">{heading}</a>'
    title = heading and f'<h3 class="{block.title.tone}">{heading}</h3>'
    return f'<section class="items">{title}<ul>{listed}</ul>{more if folded else ""}</section>'


def _table(table: Table, link: Linker) -> str:
    if len(table.header) == 2 and not table.header[1]:  # names and their values
        pairs = (f"<dt>{_cell(k, link)}</dt><dd>{_cell(v, link)}</dd>" for k, v in table.rows)
        return f"<dl>{''.join(pairs)}</dl>"
    head = "".join(f'<th scope="col">{text(name)}</th>' for name in table.header)
    stacks = len(table.header) <= MOST_STACKED
    openings = [
        f'<td data-column="{for_html(name)}">' if stacks else "<td>" for name in table.header
    ]
    rows = (
        "".join(f"{td}{_cell(cell, link)}</td>" for td, cell in zip(openings, row, strict=False))
        for row in table.rows
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    inner = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    styles = {"table": True, "stacks": stacks, "titled": table.stacked}
    classes = " ".join(name for name, applies in styles.items() if applies)
    return f'<div class="{classes}" tabindex="0">{inner}</div>'


def _cell(cell: Cell | str, link: Linker) -> str:
    if isinstance(cell, str):
        return text(cell)
    if address := link(cell):
        return f'<a class="{cell.tone}" href="{text(address)}">{text(cell.text)}</a>'
    return f'<span class="{cell.tone}">{text(cell.text)}</span>'


@lru_cache(maxsize=1024)
def _beside(block: Beside) -> str:
    titles = "".join(f"<b>{text(title)}</b>" for title in block.titles)
    lines = "".join(_aligned(*(side.split("\n") for side in block.texts)))
    return f'<div class="beside">{titles}{lines}</div>'


def _aligned(left: list[str], right: list[str]) -> Iterator[str]:
    """Cells of a two-column grid. A comma that only moved is no difference."""
    old, new = ([line.strip(" ,") for line in side] for side in (left, right))
    for change, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        tags = ("span", "span") if change == "equal" else ("del", "ins")
        for pair in zip_longest(left[a:b], right[c:d]):
            for tag, line in zip(tags, pair, strict=True):
                yield "<span></span>" if line is None else f"<{tag}>{text(line)}</{tag}>"
