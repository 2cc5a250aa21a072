"""Adds to a finding the later release that fixes it, where a framework's history shows one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from arena.analysis.matrix import ANSWERS, SCHEMAS
from arena.findings.finding import Finding, FixedIn
from arena.history import claims, files
from arena.history.cells import (
    FollowedCell,
    control_of,
    is_gap,
    result_of,
    symptom_of_flaw,
    symptom_of_harm,
)
from arena.history.claims import Since
from arena.history.record import History
from arena.results import Row, WireRow
from arena.store.labels import Symptom
from arena.store.reader import Run

_OF_VALUES = ("unenforced", "wrong-value", "runaway")
_OF_THE_SCHEMA = ("emptied", "rejected", "broken", "loosened", "tightened", "ignored")


class ReleaseFixes:
    """Looks a run's findings up in the histories of its entries."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._histories: dict[str, History | None] = {}

    def added_to(self, finding: Finding) -> Finding:
        if finding.kind not in (*_OF_VALUES, *_OF_THE_SCHEMA):
            return finding
        entries = dict.fromkeys(route.entry for route in finding.routes if route.entry)
        releases = (self._release(finding, entry) for entry in entries)
        return replace(finding, fixed_in=tuple(dict.fromkeys(filter(None, releases))))

    def _release(self, finding: Finding, name: str) -> FixedIn | None:
        """The one release that ends every trial of this entry that shows the finding, if any."""
        entry = self._run.entries[name]
        if name not in self._histories:
            self._histories[name] = files.read(entry)
        if (history := self._histories[name]) is None:
            return None
        rows = [row for key in finding.trials if (row := self._run.row(key))["entry"] == name]
        ends = {end for row in rows for end in self._ends(history, finding, row)}
        if len(ends) != 1 or (end := ends.pop()) is None:
            return None
        product = entry.product_name if end.package == history.package else end.package
        installed = self._run.packages(name)[end.package]
        return FixedIn(product, end.package, end.version, end.is_exact, installed)

    def _ends(self, history: History, finding: Finding, row: Row) -> Iterator[Since | None]:
        trial = self._run.trial(row)
        case, target, today = trial.case, trial.target, result_of(row, trial.case)
        is_plain = not (target.stream or target.gateway or target.variant or case.mcp)
        is_followed = history.models.get(target.dialect) == target.model
        flaws: Sequence[Symptom | None] = []
        if row["kind"] == "wire" and not (case.slot == "output" and case.tools):
            flaws = _flaws_causing(finding, row)
        elif row["kind"] == "answer":
            flaws = [symptom_of_harm(row, case)]
        if not (is_plain and is_followed and flaws) or is_gap(today):
            yield None
            return
        arena = SCHEMAS if row["kind"] == "wire" else ANSWERS
        like = control_of(FollowedCell(target.dialect, arena, case.slot))
        packages = self._run.packages(row["entry"])
        for flaw in flaws:
            yield claims.fixing_release(history, like, flaw, today, packages) if flaw else None


def _flaws_causing(finding: Finding, row: WireRow) -> list[Symptom]:
    """The flaws that could be the finding's source: those of its kind, at its field."""
    if finding.kind == "tightened" and row["provider_changes"]:
        return []
    verdict = "tightened" if finding.kind == "emptied" else finding.kind
    return [
        symptom_of_flaw(flaw)
        for flaw in row["findings"]
        if (flaw["verdict"], flaw["field"]) == (verdict, finding.field)
        if not flaw.get("minor")
    ]
