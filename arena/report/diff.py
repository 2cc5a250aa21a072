"""The cells that changed between two runs, as a document."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from arena.analysis.baseline import cell_keys
from arena.analysis.diff import ChangedCell, Diff
from arena.model import Json
from arena.report.document import Cell, Document, Heading, Paragraph, Table, Tone, capital
from arena.report.vocabulary import CHANGES, STATES
from arena.report.words import FIRST_COLUMN, count, ending_in, named_with_id
from arena.results import Row
from arena.store.baseline import CellResult
from arena.store.labels import stored_facts
from arena.store.reader import Run

CASES_NAMED = 6

_Trials = dict[tuple[str, str], list[Row]]  # by the side, and the key of the cell


def headline(result: Diff) -> str:
    if result.regressions:
        return f"{count(result.regressions, 'cell')} regressed"
    return "No verdict: only a part was compared" if result.partial else "Nothing regressed"


def _opening(result: Diff) -> Document:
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


def document(result: Diff, runs: Mapping[str, Run] | None = None) -> Document:
    """The diff. `runs` holds "old" and "new", where they are run folders and not baselines."""
    runs = runs or {}
    names = {name: named_with_id(e) for run in runs.values() for name, e in run.entries.items()}
    trials = _trials_by_cell(result, runs)
    groups: dict[tuple[str, str], dict[tuple[str, ...], list[ChangedCell]]] = defaultdict(dict)
    for change in result.changes:
        alike = (change.series.entry, *sides(change))
        groups[_title(change), change.where].setdefault(alike, []).append(change)
    blocks = _opening(result)
    for (heading, where), lines in groups.items():
        rows = [[names.get(entry, entry), *_row(own, trials)] for (entry, *_), own in lines.items()]
        table = Table((FIRST_COLUMN, "cases", "was", "now"), rows, stacked=True)
        blocks += [Heading(heading), Paragraph(where, "muted"), table]
    if result.packages:
        blocks += [Heading("Packages that differ")]
        blocks += [Table(("adapter", "package", "old", "new"), result.packages)]
    if any(change.is_simulated for change in result.changes):
        blocks.append(Paragraph("Under mock and mock-enforcing, the model is simulated.", "muted"))
    return blocks


def _trials_by_cell(result: Diff, runs: Mapping[str, Run]) -> _Trials:
    trials: _Trials = defaultdict(list)
    for side, run in runs.items() if result.changes else ():
        for part in run.parts:
            for row in sorted(part.rows(), key=lambda row: (row["case"], row["repeat"])):
                for key in cell_keys(part.trial(row)):
                    trials[side, key].append(row)
    return trials


def _row(alike: Sequence[ChangedCell], trials: _Trials) -> list[Cell | str]:
    """The cases, and both results. Each leads first to a trial that shows the change."""
    is_better = alike[0].verdict == "improved"

    def keys(side: str, *, losses_first: bool) -> tuple[str, ...]:
        rows = [row for change in alike for row in trials[side, change.key]]
        rows.sort(key=lambda row: _lowers_a_rate(row) != losses_first)
        return tuple(dict.fromkeys(f"{side}{row['key']}" for row in rows))

    tone: Tone = "good" if is_better else "plain"
    if alike[0].is_regression:
        tone = "bad"
    was, now = sides(alike[0])
    return [
        _some([change.case for change in alike]),
        Cell(was, "plain", keys("old", losses_first=is_better)),
        Cell(now, tone, keys("new", losses_first=not is_better)),
    ]


def _lowers_a_rate(row: Row) -> bool:
    """Whether it failed, or is a probe that broke or a call that never came."""
    verdict = row["verdict"] if row["kind"] == "tool_call" else None
    return STATES[row["state"]].fails or verdict in ("broke", "no_call", "not_served")


def _title(change: ChangedCell) -> str:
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
