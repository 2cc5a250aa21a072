"""The cells that changed between two runs, as a document."""

from collections import defaultdict
from collections.abc import Iterable

from arena.analysis.diff import NO_REGRESSION, Diff
from arena.report.document import Cell, Document, Heading, Paragraph, Table
from arena.report.words import FIRST_COLUMN, named_with_id, of_label
from arena.store.reader import Run

CASES_NAMED = 6


def opening(result: Diff) -> Document:
    others = len(result.changes) - result.regressions
    counts = (
        f"{result.regressions} regressed, {others} changed otherwise, {result.unchanged} unchanged"
    )
    if not result.partial:
        return [Paragraph(f"Cells: {counts}.", "bad" if result.regressions else "good")]
    warning = "Only a part was compared, so other cells may have regressed."
    return [
        Paragraph(" ".join([warning, *result.partial]), "warn"),
        Paragraph(f"Cells: {counts}.", "bad" if result.regressions else "plain"),
    ]


def document(result: Diff, runs: Iterable[Run] = ()) -> Document:
    """`runs` are the sides that are run folders. A baseline knows an entry by its id alone."""
    names = {name: named_with_id(entry) for run in runs for name, entry in run.entries.items()}
    blocks = opening(result)
    groups: dict[tuple[str, str], dict[tuple[str, ...], list[str]]] = defaultdict(dict)
    for c in result.changes:
        groups[c.verdict, c.where].setdefault((c.entry, c.old, c.new), []).append(c.case)
    for (verdict, where), lines in groups.items():
        is_bad = verdict not in NO_REGRESSION
        rows = [
            (
                names.get(entry, entry),
                _some(cases),
                Cell(f"was: {in_words(was)}\nnow: {in_words(now)}", "bad" if is_bad else "plain"),
            )
            for (entry, was, now), cases in lines.items()
        ]
        title = f"{'Regression: ' if is_bad else ''}{verdict}"
        blocks += [Heading(title[0].upper() + title[1:]), Paragraph(where, "muted")]
        blocks.append(Table((FIRST_COLUMN, "cases", "what it did"), rows, stacked=True))
    if result.packages:
        blocks += [Heading("Packages that differ")]
        blocks += [Table(("adapter", "package", "old", "new"), result.packages)]
    return [*blocks, *closing(result)]


def closing(result: Diff) -> Document:
    if any(change.is_simulated for change in result.changes):
        return [Paragraph("Under mock and mock-enforcing, the model is simulated.", "muted")]
    return []


def in_words(side: str) -> str:
    """One side of a change: its stored label, and then the facts that differ."""
    label, *facts = side.split("\n")
    return "\n".join([of_label(label), *facts])


def _some(cases: list[str]) -> str:
    more = [f"and {len(cases) - CASES_NAMED} more"] if len(cases) > CASES_NAMED else []
    return "\n".join([*cases[:CASES_NAMED], *more])
