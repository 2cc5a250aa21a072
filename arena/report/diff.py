"""The cells that changed between two runs, as a document."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from arena.analysis.diff import ChangedCell, Diff
from arena.model import Json
from arena.report.document import Cell, Document, Heading, Paragraph, Table, capital
from arena.report.vocabulary import CHANGES, STATES
from arena.report.words import FIRST_COLUMN, count, ending_in, named_with_id
from arena.store.baseline import CellResult
from arena.store.labels import stored_facts
from arena.store.reader import Run

CASES_NAMED = 6


def headline(result: Diff) -> str:
    if result.regressions:
        return f"{count(result.regressions, 'cell')} regressed"
    return "No verdict: only a part was compared" if result.partial else "Nothing regressed"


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
    groups: dict[tuple[str, str, bool], dict[tuple[str, ...], list[str]]] = defaultdict(dict)
    for c in result.changes:
        alike = (c.series.entry, *sides(c))
        groups[title(c), c.where, c.is_regression].setdefault(alike, []).append(c.case)
    for (heading, where, is_bad), lines in groups.items():
        rows = [
            (
                names.get(entry, entry),
                _some(cases),
                Cell(f"was: {was}\nnow: {now}", "bad" if is_bad else "plain"),
            )
            for (entry, was, now), cases in lines.items()
        ]
        blocks += [Heading(heading), Paragraph(where, "muted")]
        blocks.append(Table((FIRST_COLUMN, "cases", "what it did"), rows, stacked=True))
    if result.packages:
        blocks += [Heading("Packages that differ")]
        blocks += [Table(("adapter", "package", "old", "new"), result.packages)]
    return [*blocks, *closing(result)]


def closing(result: Diff) -> Document:
    if any(change.is_simulated for change in result.changes):
        return [Paragraph("Under mock and mock-enforcing, the model is simulated.", "muted")]
    return []


def title(change: ChangedCell) -> str:
    name = CHANGES.get(change.verdict, change.verdict)
    return f"Regression: {name}" if change.is_regression else capital(name)


def in_words(result: CellResult) -> str:
    if result.state is None:
        return result.label
    if result.kind == "answer":
        return ending_in(result.state, result.facts["outcome"], result.facts["calls"])
    term = STATES[result.state]
    return term.word if result.kind == "audit" else term.phrase


def sides(change: ChangedCell, named: Callable[[CellResult], str] = in_words) -> tuple[str, str]:
    """The old result and the new, each with the facts that differ and that its name leaves out."""
    old, new = change.old, change.new
    if old is None or new is None:
        return named(old) if old else "absent", named(new) if new else "absent"
    was, now = stored_facts(old.facts), stored_facts(new.facts)
    is_alike = old.label == new.label or named(old) == named(new)
    shown = sorted(was) if is_alike else ("mechanism", "strict", "exception")
    differing = [name for name in shown if was.get(name) != now.get(name)]
    before, after = (
        "\n".join([name, *(_fact(n, facts[n]) for n in differing if facts.get(n) is not None)])
        for name, facts in ((named(old), was), (named(new), now))
    )
    return before, after


def _fact(name: str, value: Json) -> str:
    if isinstance(value, bool):
        return name if value else f"not {name}"
    return f"{name} {str(value)[:80]}"


def _some(cases: list[str]) -> str:
    more = [f"and {len(cases) - CASES_NAMED} more"] if len(cases) > CASES_NAMED else []
    return "\n".join([*cases[:CASES_NAMED], *more])
