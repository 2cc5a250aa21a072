"""Cells of `kind = "wire"`."""

from collections.abc import Iterator

from arena.analysis.kinds.cell import REGRESSION_BY_VERDICT, ComparedCell, Regression
from arena.model import Arena, Case
from arena.results import Flaw, WireRow, place_of
from arena.store.labels import CellFacts, PlacedFlaw
from arena.store.reader import Run


def cells(run: Run, arena: Arena) -> Iterator[ComparedCell]:
    for row in run.wire_rows(arena.id):
        yield ComparedCell.of_trial(row, facts(row))


def facts(row: WireRow) -> CellFacts:
    return {
        "outcome": row["outcome"],
        "mechanism": row["mechanism"],
        "strict": row["strict"],
        "verdicts": row["verdicts"],
        "lost": row["lost"],
        "findings": frozenset(map(_placed, row["findings"])),
    }


def pools_of(case: Case) -> tuple[str, ...]:
    return ()


def worse(old: CellFacts, new: CellFacts) -> list[Regression]:
    if not old["verdicts"]:  # a schema that used not to be sent is no worse for its flaws
        return []
    added = {flaw.verdict for flaw in new["findings"] - old["findings"]}
    if not new["verdicts"] and new["outcome"] != "error":
        added.add("broken")  # it no longer goes out at all
    return [name for verdict, name in REGRESSION_BY_VERDICT.items() if verdict in added]


def _placed(flaw: Flaw) -> PlacedFlaw:
    return PlacedFlaw(flaw["verdict"], f"{place_of(flaw)} {flaw['keyword']}".strip())
