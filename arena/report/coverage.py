"""What a run leaves out. A part of a run can show a failure, but never that there is none."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from arena.report.document import Block, Cell, Document, Paragraph, Table
from arena.store.reader import Run


@dataclass(frozen=True)
class Gap:
    cause: str  # unfinished, errors, shard or cases
    text: str

    @property
    def was_chosen(self) -> bool:
        """The user asked for only this part."""
        return self.cause in ("shard", "cases")


def gaps(run: Run) -> list[Gap]:
    """Empty for a whole run."""
    return list(_gaps(run))


def notice(found: Iterable[Gap]) -> Document:
    if not (sentences := " ".join(gap.text for gap in found)):
        return []
    opening = "Only a part of a run: it can show a failure, but not that there is none."
    return [Paragraph(f"{opening} {sentences}", "warn")]


def without_praise(document: Document) -> Document:
    """For a part of a run: no count is coloured as a pass."""
    return list(map(_without_praise, document))


def _without_praise(block: Block) -> Block:
    def plain(cell: Cell | str) -> Cell | str:
        is_praise = isinstance(cell, Cell) and cell.tone == "good"
        return replace(cell, tone="plain") if isinstance(cell, Cell) and is_praise else cell

    if isinstance(block, Table):
        return replace(block, rows=[list(map(plain, row)) for row in block.rows])
    if isinstance(block, Paragraph) and block.tone == "good":
        return replace(block, tone="plain")
    return block


def _gaps(run: Run) -> Iterator[Gap]:
    stored, errors, expected = run.outcomes.total(), run.outcomes["error"], run.header["trials"]
    if stored < expected:
        text = f"Unfinished: {stored} of {expected} trials. Run it again with --resume."
        yield Gap("unfinished", text)
    if errors:
        yield Gap("errors", f"{errors} of {stored} trials ended in error.")
    if shard := run.header["shard"]:
        yield Gap("shard", f"This is shard {shard[0]} of {shard[1]} alone.")
    for name, described in run.header["arenas"].items():
        if globs := described["cases"]:
            cases = [case.id for case in run.arenas[name].cases]
            chosen = [c for c in cases if c in globs or any(fnmatchcase(c, g) for g in globs)]
            if len(chosen) < len(cases):
                yield Gap(
                    "cases", f"--case chose {len(chosen)} of the {len(cases)} cases of {name}."
                )
