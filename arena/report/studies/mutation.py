"""Reports on the mutation study, by kind of mutation."""

from collections import defaultdict
from collections.abc import Sequence

from arena.analysis.studies import ALL, Counts, Pairing, pooled
from arena.model import Arena
from arena.report.document import Cell, Document, Paragraph, Table
from arena.report.studies import remarks
from arena.report.vocabulary import STATES

ABOUT = (
    "Rates are of the model's replies. The intervals take each trial as independent, so repeats of "
    "one task narrow them more than they should."
)


def by_kind(arena: Arena, pairing: Pairing) -> dict[str, Counts]:
    """The kinds of mutation that were run, and last `ALL`."""
    kinds = defaultdict(list)
    for case in arena.cases:
        if case.id in pairing.cases:
            kinds[case.group].append(pairing.cases[case.id])
    return {kind: pooled(own) for kind, own in (kinds | {ALL: pairing.cases.values()}).items()}


def document(arena: Arena, pairings: Sequence[Pairing], *, brief: bool) -> Document:
    blocks: Document = [Paragraph(ABOUT, "muted")]
    for alike in remarks.apart(pairings):
        opening, named = remarks.side_by_side(alike)
        blocks += [*opening, _table("", {n: by_kind(arena, s)[ALL] for n, s in named.items()})]
    for pairing in remarks.in_detail(pairings, brief=brief):
        kinds = by_kind(arena, pairing)
        blocks += [*remarks.opening(pairing), _table("mutation", kinds)]
        blocks += remarks.closing(kinds[ALL], {"rejected": STATES["refused"].phrase})
    return blocks


def _table(corner: str, lines: dict[str, Counts]) -> Table:
    header = (
        *(corner, "exactly the\nright call", "", "95%\ninterval"),
        *("the call for\nthe old schema", "another\ncall", "no\ncall"),
    )
    return Table(header, [[name, *_figures(counts)] for name, counts in lines.items()])


def _figures(counts: Counts) -> list[Cell | str]:
    correct = counts.share("correct")
    if not correct.total:
        return [remarks.ABSENCES[counts.absence], *[""] * 5]
    stale = Cell(str(counts.of("stale")), "bad" if counts.of("stale") else "plain")
    others = (str(counts.of(verdict)) for verdict in ("wrong", "no_call"))
    return [
        remarks.rate_cell(correct, counts),
        remarks.share(correct),
        correct.span,
        stale,
        *others,
    ]
