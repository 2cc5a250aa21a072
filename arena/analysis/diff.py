"""The cells that changed between two runs, worst first."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from arena.analysis.baseline import Baseline, key_of
from arena.analysis.kinds import KINDS
from arena.model import KEYLESS_PROVIDERS, Json

WORST_FIRST = (
    "silent failure",
    "broken schema",
    "false rejection",
    "no longer recovers",
    "rejected schema",
    "lower rate",
    "no longer supported",
    "more calls",
    "loosened schema",
    "tightened schema",
    "ignored keyword",
    "feedback lost",
    "changed mechanism",
    "ended in error",
    "missing",
)
NO_REGRESSION = ("changed", "nothing to compare with", "now supported", "improved")


@dataclass(frozen=True)
class Change:
    verdict: str
    entry: str
    where: str
    case: str
    old: str
    new: str
    key: str = ""  # the trial's, on both sides
    is_simulated: bool = False

    @property
    def is_regression(self) -> bool:
        return self.verdict not in NO_REGRESSION


@dataclass(frozen=True)
class Diff:
    changes: list[Change]  # worst first
    unchanged: int
    packages: list[tuple[str, str, str, str]]  # adapter, package, old, new
    partial: list[str] = field(default_factory=list)  # what either side leaves out
    unmeasured: bool = False  # and so something that was asked for could not be compared

    @property
    def regressions(self) -> int:
        return sum(change.is_regression for change in self.changes)

    @property
    def headline(self) -> str:
        if count := self.regressions:
            return "1 cell regressed" if count == 1 else f"{count} cells regressed"
        return "No verdict: only a part was compared" if self.partial else "Nothing regressed"


def diff(old: Baseline, new: Baseline) -> Diff:
    changes, unchanged = [], 0
    for where in sorted(old.cells.keys() | new.cells.keys()):
        entry, *place = json.loads(where)
        before, after = old.cells.get(where, {}), new.cells.get(where, {})
        for case in sorted(before.keys() | after.keys()):
            was, now = old.results.get(before.get(case, "")), new.results.get(after.get(case, ""))
            if word := verdict(was, now):
                named = " · ".join(str(part) for part in place if part)
                labels = _labels(was, now)
                key, is_simulated = key_of(where, case), place[1] in KEYLESS_PROVIDERS
                changes.append(Change(word, entry, named, case, *labels, key, is_simulated))
            else:
                unchanged += 1
    changes.sort(key=_severity)
    return Diff(changes, unchanged, list(_packages(old, new)), *_gaps(old, new, changes, unchanged))


def _gaps(old: Baseline, new: Baseline, changes: list[Change], same: int) -> tuple[list[str], bool]:
    """What the sides leave out, and whether that is more than the user chose to leave out."""
    sides = {"Old": old.gaps, "New": new.gaps}
    texts = [f"{side} run: {gap.text}" for side, gaps in sides.items() for gap in gaps]
    unmeasured = any(not gap.was_chosen for gap in (*old.gaps, *new.gaps))
    uncompared = sum(change.verdict == "nothing to compare with" for change in changes)
    if not old.gaps and any(r["facts"]["outcome"] == "error" for r in old.results.values()):
        texts.append("Old run: some trials ended in error.")  # the first release stored no gaps
        unmeasured = True
    if not same and uncompared == len(changes):
        return [*texts, "No cell has a result on both sides."], True
    return texts, unmeasured or bool(old.gaps and uncompared)


def verdict(was: Json, now: Json) -> str | None:
    """A cell that is missing or in error is never unchanged: nobody knows what it would say."""
    if now is None or now["facts"]["outcome"] == "error":
        return "missing" if now is None else "ended in error"
    if was is None or was["facts"]["outcome"] == "error" or was["kind"] != now["kind"]:
        return "nothing to compare with"
    old, new = was["facts"], now["facts"]
    if all(old[name] == new[name] for name in old.keys() & new.keys()):
        return None
    if "unsupported" in (old["outcome"], new["outcome"]):
        if new.get("silent_failure"):
            return "silent failure"
        if old["outcome"] == new["outcome"]:
            return "changed"
        return "now supported" if old["outcome"] == "unsupported" else "no longer supported"
    kind = KINDS[now["kind"]]
    if harm := kind.worse(old, new):
        return str(min(harm, key=_rank))
    if kind.worse(new, old):
        return "improved"
    moved = any(old.get(name) != new.get(name) for name in ("mechanism", "strict"))
    return "changed mechanism" if moved else "changed"


def _labels(was: Json, now: Json) -> tuple[str, str]:
    """Each with the facts that differ and that the label does not show."""
    if was is None or now is None:
        return was["label"] if was else "absent", now["label"] if now else "absent"
    old, new = was["facts"], now["facts"]
    shown = old if was["label"] == now["label"] else ("mechanism", "strict", "exception")
    differing = [name for name in shown if old.get(name) != new.get(name)]
    before, after = (
        "\n".join([label, *(_fact(n, facts[n]) for n in differing if facts.get(n) is not None)])
        for label, facts in ((was["label"], old), (now["label"], new))
    )
    return before, after


def _fact(name: str, value: Json) -> str:
    if isinstance(value, bool):
        return name if value else f"not {name}"
    return f"{name} {str(value)[:80]}"


def _packages(old: Baseline, new: Baseline) -> Iterator[tuple[str, str, str, str]]:
    for adapter in sorted(old.packages.keys() & new.packages.keys()):
        before, after = old.packages[adapter], new.packages[adapter]
        for name in sorted(before.keys() | after.keys()):
            if before.get(name) != after.get(name):
                yield adapter, name, before.get(name, "–"), after.get(name, "–")


def _rank(verdict: str) -> int:
    order = (*WORST_FIRST, *NO_REGRESSION)
    return order.index(verdict) if verdict in order else 0


def _severity(change: Change) -> tuple[int, str]:
    return _rank(change.verdict), change.where
