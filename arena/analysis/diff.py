"""The cells that changed between two runs, worst first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

from arena.analysis.kinds import KINDS
from arena.analysis.kinds.cell import Regression
from arena.model import KEYLESS_RESPONDERS
from arena.store.baseline import Baseline, CellResult, Series
from arena.store.labels import CellFacts

ChangeKind = Literal[Regression, "changed", "nothing to compare with", "now supported", "improved"]

_WORST_FIRST = get_args(ChangeKind)


@dataclass(frozen=True)
class ChangedCell:
    """A cell whose result differs between two runs, or is absent from one."""

    verdict: ChangeKind
    series: Series
    case: str
    old: CellResult | None
    new: CellResult | None

    @property
    def is_regression(self) -> bool:
        return self.verdict in get_args(Regression)

    @property
    def where(self) -> str:
        return " · ".join(str(part) for part in self.series.place if part)

    @property
    def key(self) -> str:
        """The trial's key, which is the same on both sides."""
        return self.series.key_of(self.case)

    @property
    def is_simulated(self) -> bool:
        return self.series.provider in KEYLESS_RESPONDERS


@dataclass(frozen=True)
class Diff:
    changes: list[ChangedCell]  # worst first
    unchanged: int
    packages: list[tuple[str, str, str, str]]  # adapter, package, old, new
    partial: list[str] = field(default_factory=list)  # what either side leaves out
    unmeasured: bool = False  # and so something that was asked for could not be compared

    @property
    def regressions(self) -> int:
        return sum(change.is_regression for change in self.changes)


def diff(old: Baseline, new: Baseline) -> Diff:
    changes, unchanged = [], 0
    for series in sorted(old.cells.keys() | new.cells.keys()):
        before, after = old.cells.get(series, {}), new.cells.get(series, {})
        for case in sorted(before.keys() | after.keys()):
            was, now = before.get(case), after.get(case)
            if verdict := _verdict(was, now):
                changes.append(ChangedCell(verdict, series, case, was, now))
            else:
                unchanged += 1
    changes.sort(key=lambda change: (_WORST_FIRST.index(change.verdict), change.where))
    return Diff(changes, unchanged, list(_packages(old, new)), *_gaps(old, new, changes, unchanged))


def _gaps(
    old: Baseline, new: Baseline, changes: list[ChangedCell], same: int
) -> tuple[list[str], bool]:
    """What the sides leave out, and whether that is more than the user chose to leave out."""
    sides = {"Old": old.gaps, "New": new.gaps}
    texts = [f"{side} run: {gap.text}" for side, gaps in sides.items() for gap in gaps]
    unmeasured = any(not gap.was_chosen for gap in (*old.gaps, *new.gaps))
    uncompared = sum(change.verdict == "nothing to compare with" for change in changes)
    if not same and uncompared == len(changes):
        return [*texts, "No cell has a result on both sides."], True
    return texts, unmeasured or bool(old.gaps and uncompared)


def _verdict(was: CellResult | None, now: CellResult | None) -> ChangeKind | None:
    """How a cell changed. One that is missing or in error is never unchanged."""
    if now is None or now.facts["outcome"] == "error":
        return "missing" if now is None else "ended in error"
    if was is None or was.facts["outcome"] == "error" or was.kind != now.kind:
        return "nothing to compare with"
    return change_between(now.kind, was.facts, now.facts)


def change_between(kind: str, old: CellFacts, new: CellFacts) -> ChangeKind | None:
    """How the second of two measured results differs from the first, if it does."""
    if all(old[name] == new[name] for name in old.keys() & new.keys()):
        return None
    if "unsupported" in (old["outcome"], new["outcome"]):
        if new.get("silent_failure"):
            return "silent failure"
        if old["outcome"] == new["outcome"]:
            return "changed"
        return "now supported" if old["outcome"] == "unsupported" else "no longer supported"
    if regressions := KINDS[kind].worse(old, new):
        return min(regressions, key=_WORST_FIRST.index)
    if KINDS[kind].worse(new, old):
        return "improved"
    moved = any(old.get(name) != new.get(name) for name in ("mechanism", "strict"))
    return "changed mechanism" if moved else "changed"


def _packages(old: Baseline, new: Baseline) -> Iterator[tuple[str, str, str, str]]:
    for adapter in sorted(old.packages.keys() & new.packages.keys()):
        before, after = old.packages[adapter], new.packages[adapter]
        for name in sorted(before.keys() | after.keys()):
            if before.get(name) != after.get(name):
                yield adapter, name, before.get(name, "–"), after.get(name, "–")
