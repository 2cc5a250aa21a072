"""A document as plain columns that fit the terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, chop_cells

from arena.escaping import for_a_line, for_terminal, without_commands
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
    Table,
)

GAP, INDENT = "  ", "  "
NARROWEST_PROSE = 20

_STYLES = {"good": "32", "warn": "33", "bad": "1;31", "muted": "2", "heading": "1"}


def render(document: Document, width: int = 80, *, colour: bool = False) -> str:
    if folded := dict.fromkeys(block.title for block in document if isinstance(block, Folded)):
        document = [*document, Paragraph(f"--full adds {'; '.join(folded)}.", "muted")]
    blocks = ("\n".join(_lines(block, width, colour)) for block in document)
    # Wrapping can bring any word to the start of a line.
    return without_commands("\n\n".join(block for block in blocks if block)) + "\n"


def _lines(block: Block, width: int, colour: bool) -> Iterator[str]:
    if isinstance(block, CodeBlock):
        yield from (f"  {line}".rstrip() for line in for_terminal(block.text).split("\n"))
    elif isinstance(block, Heading):
        lines = _wrapped(for_a_line(block.text), width)
        yield from (_painted(line, "heading", colour) for line in lines)
    elif isinstance(block, Paragraph):
        yield from (_painted(line, block.tone, colour) for line in _wrapped(block.text, width))
    elif isinstance(block, Items):
        yield from _items(block, width, colour)
    elif isinstance(block, Beside):
        yield from _table(Table(block.titles, [block.texts]), width, colour)
    elif isinstance(block, Table) and block.stacked:
        yield from _stacked(block, width, colour)
    elif isinstance(block, Table):
        yield from _table(block, width, colour)


def _items(block: Items, width: int, colour: bool) -> Iterator[str]:
    yield from (_painted(t, block.title.tone, colour) for t in _wrapped(block.title.text, width))
    for text, aside in block.items:
        lines = _wrapped(text, width - 2 if block.bullets else width - 4)
        asides = _wrapped(f"[{aside}]", width - 2) if aside else []
        if len(asides) == 1 and cell_len(lines[-1] + GAP + asides[0]) <= width - 2:
            lines[-1] += GAP + _painted(asides.pop(), "muted", colour)
        lines += [_painted(line, "muted", colour) for line in asides]
        first, *rest = lines
        yield f"· {first}" if block.bullets else f"  {first}"
        yield from (f"  {line}" if block.bullets else f"    {line}" for line in rest)


def _table(table: Table, width: int, colour: bool) -> Iterator[str]:
    header = [Cell(text) for text in table.header]
    rows = [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in table.rows]
    columns = list(zip(header, *rows, strict=True))
    widths = [max(cell_len(line) for c in cells for line in _split(c.text)) for cells in columns]
    widths = _shrunk(widths, [_is_prose(cells) for cells in columns], width)
    tight = sum(widths) + len(widths) - 1 <= width < _span(widths)
    gap = " " if tight else GAP
    for number, part in enumerate([range(len(widths))] if tight else _parts(widths, width)):
        sizes = [widths[column] for column in part]
        if number:
            yield ""
        yield from _row([header[c] for c in part], sizes, gap, colour, is_header=True)
        yield _painted(gap.join("─" * size for size in sizes), "muted", colour)
        for row in rows:
            yield from _row([row[column] for column in part], sizes, gap, colour)


def _stacked(table: Table, width: int, colour: bool) -> Iterator[str]:
    header = [Cell(text) for text in table.header[1:]]
    rows = [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in table.rows]
    columns = list(zip(header, *(row[1:] for row in rows), strict=True))
    sizes = [max(cell_len(line) for c in cells for line in _split(c.text)) for cells in columns]
    room = width - len(INDENT)
    sizes = _shrunk(sizes, [_is_prose(cells) for cells in columns], room)
    while _span(sizes) > room:  # a narrow terminal: better a broken name than a broken line
        sizes[sizes.index(max(sizes))] -= 1
    yield from (INDENT + line for line in _row(header, sizes, GAP, colour, is_header=True))
    yield INDENT + _painted(GAP.join("─" * size for size in sizes), "muted", colour)
    for first, *rest in rows:
        title = _wrapped(first.text, width) if first.text else []
        yield from (_painted(line, "heading", colour) for line in title)
        cells = [_hung(cell, size) for cell, size in zip(rest, sizes, strict=True)]
        yield from ((INDENT + line).rstrip() for line in _row(cells, sizes, GAP, colour))


def _hung(cell: Cell, width: int) -> Cell:
    """The cell with each wrapped line indented, so that it is not read as the next item."""
    lines = []
    for line in _split(cell.text):
        first, *rest = _wrapped(line, width)
        lines.append(first)
        if rest and width > 2 * len(INDENT):
            remainder = line.removeprefix(first).lstrip()
            rest = [INDENT + text for text in _wrapped(remainder, width - len(INDENT))]
        lines += rest
    return Cell("\n".join(lines), cell.tone)


def _is_prose(cells: Sequence[Cell]) -> bool:
    return any(len(line) > 30 and " " in line for cell in cells for line in _split(cell.text))


def _shrunk(widths: list[int], prose: list[bool], width: int) -> list[int]:
    """Widths that fit. Sentences wrap, and a name stays whole unless it would fill the line."""
    if _span(widths) > width:
        most = (width if is_prose else width * 2 // 3 for is_prose in prose)
        widths = list(map(min, widths, most))
    wrappable = [column for column, is_prose in enumerate(prose) if is_prose]
    while wrappable and _span(widths) > width:
        widest = max(wrappable, key=widths.__getitem__)
        if widths[widest] <= NARROWEST_PROSE:
            break
        widths[widest] -= 1
    return widths


def _parts(widths: list[int], width: int) -> list[list[int]]:
    parts = [[0]]
    for column in range(1, len(widths)):
        if len(parts[-1]) > 1 and _span([widths[c] for c in (*parts[-1], column)]) > width:
            parts.append([0])
        parts[-1].append(column)
    return parts


def _span(widths: list[int]) -> int:
    return sum(widths) + len(GAP) * (len(widths) - 1)


def _row(
    cells: list[Cell], sizes: list[int], gap: str, colour: bool, *, is_header: bool = False
) -> Iterator[str]:
    stacks = [_wrapped(cell.text, size) for cell, size in zip(cells, sizes, strict=True)]
    height = max(map(len, stacks))
    padded = [
        [""] * (height - len(lines)) + lines if is_header else lines + [""] * (height - len(lines))
        for lines in stacks
    ]
    for texts in zip(*padded, strict=True):
        yield gap.join(
            _painted(text, "heading" if is_header else cell.tone, colour)
            + " " * (size - cell_len(text))
            for text, cell, size in zip(texts, cells, sizes, strict=True)
        ).rstrip()


def _split(text: str) -> list[str]:
    return for_terminal(text).replace("\t", " ").split("\n")


def _wrapped(text: str, width: int) -> list[str]:
    lines = []
    for line in _split(text):
        if cell_len(line) <= width:
            lines.append(line)
            continue
        for piece in textwrap.wrap(line, width, break_on_hyphens=False) or [""]:
            lines += chop_cells(piece, width) or [""]  # a wide character takes two columns
    return lines


def _painted(text: str, tone: str, colour: bool) -> str:
    return f"\x1b[{_STYLES[tone]}m{text}\x1b[0m" if colour and text and tone in _STYLES else text
