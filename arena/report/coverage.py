"""Marks the report of a partial run: a notice of what is missing, and no colour of a pass."""

from collections.abc import Iterable
from dataclasses import replace

from arena.report.document import Block, Cell, Document, Folded, Paragraph, Table, Tone
from arena.results import Gap

_UNPRAISED: dict[Tone, Tone] = {"good": "plain"}


def notice(found: Iterable[Gap]) -> Document:
    if not (sentences := " ".join(gap.text for gap in found)):
        return []
    opening = "Only a part of a run: it can show a failure, but not that there is none."
    return [Paragraph(f"{opening} {sentences}", "warn")]


def without_praise(document: Document) -> Document:
    """The document with no count coloured as a pass, for a part of a run."""
    return list(map(_without_praise, document))


def _without_praise(block: Block) -> Block:
    def plain(cell: Cell | str) -> Cell | str:
        if isinstance(cell, str):
            return cell
        return replace(cell, tone=_UNPRAISED.get(cell.tone, cell.tone))

    if isinstance(block, Table):
        return replace(block, rows=[list(map(plain, row)) for row in block.rows])
    if isinstance(block, Folded):
        return replace(block, blocks=without_praise(list(block.blocks)))
    if isinstance(block, Paragraph):
        return replace(block, tone=_UNPRAISED.get(block.tone, block.tone))
    return block
