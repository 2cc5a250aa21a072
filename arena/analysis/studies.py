"""A `tool_call` arena's trials, counted for each target, entry and case."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from arena.analysis.statistics import Rate
from arena.model import Arena, Target, target_name
from arena.results import ToolCallRow, mechanism_of, target_of
from arena.store.reader import Run

ALL = "all"  # names the pool of every task
Absence = Literal["refused", "not served", "error", "not offered"]

# The verdicts of a reply from the model. The rest are the host's, the network's or the entry's.
_NO_REPLY = ("rejected", "not_served", "not_offered", "error", "hung", "unsupported")


@dataclass
class Counts:
    verdicts: Counter[str] = field(default_factory=Counter)  # or the outcome, where there is none
    passed: Counter[str] = field(default_factory=Counter)  # of the ladder's checks
    checked: Counter[str] = field(default_factory=Counter)
    events: Counter[str] = field(default_factory=Counter)  # truncated, repaired, stopped, ...
    mechanisms: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)  # for a refusal, or `unsupported`

    def add(self, row: ToolCallRow) -> None:
        self.verdicts[row["verdict"] or row["outcome"]] += 1
        for name, passed in row.get("checks", {}).items():
            self.checked[name] += 1
            self.passed[name] += passed
        events = {
            "truncated": row["truncated"],
            "repaired": row["outcome"] == "repaired",
        }
        if row["owner"] == "framework":  # and not a loop that the adapter had to supply
            events["stopped"] = row["caught_by"] == "framework"
            events["let_through"] = row["silent_failure"]
            events["false_rejection"] = row["false_rejection"]
        self.events.update(name for name, happened in events.items() if happened)
        if row["mechanism"]:
            self.mechanisms[mechanism_of(row)] += 1
        if row["outcome"] in ("provider_rejected", "unsupported") and row["reason"]:
            self.reasons[row["reason"]] += 1

    def of(self, *verdicts: str) -> int:
        return sum(self.verdicts[verdict] for verdict in verdicts)

    @property
    def trials(self) -> int:
        return self.verdicts.total()

    @property
    def replies(self) -> int:
        return self.trials - self.of(*_NO_REPLY)

    @property
    def accepted(self) -> Rate:
        """Did the API accept the schema? Of the trials that were served."""
        calls = self.of("honoured", "dropped", "invalid")
        return Rate(calls, calls + self.of("rejected"))

    @property
    def filled(self) -> Rate:
        """Given that, did the model honour it?"""
        return Rate(self.of("honoured"), self.accepted.count)

    @property
    def honoured(self) -> Rate:
        """Honoured of served: the product of the two parts."""
        return Rate(self.of("honoured"), self.accepted.total)

    def share(self, verdict: str) -> Rate:
        """Of the model's replies."""
        return Rate(self.of(verdict), self.replies)

    def check(self, name: str) -> Rate:
        return Rate(self.passed[name], self.checked[name])

    @property
    def absence(self) -> Absence:
        """Why there is no rate."""
        if self.of("rejected"):
            return "refused"
        if self.of("not_served", "no_call"):
            return "not served"
        is_error = self.of("error", "hung") and not self.of("not_offered")
        return "error" if is_error else "not offered"


def pooled(many: Iterable[Counts]) -> Counts:
    total = Counts()
    for counts in many:
        for name, counter in vars(counts).items():
            getattr(total, name).update(counter)
    return total


@dataclass
class Pairing:
    """One target through one entry."""

    target: Target
    entry: str
    label: str  # names the model only where the figures are the model's
    date: str
    cases: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))


def pairings_of(run: Run, arena: Arena) -> list[Pairing]:
    """In the order that targets and entries were named: nothing here is ranked."""
    targets = run.targets
    labels = _labels(targets)
    pairings = {
        (target.name, entry): Pairing(
            target,
            entry,
            f"{labels[target.name]} · {entry}",
            run.header["date"],
        )
        for target in targets
        for entry in run.entries
    }
    for row in run.tool_call_rows(arena.id):
        pairings[target_of(row), row["entry"]].cases[row["case"]].add(row)
    return [pairing for pairing in pairings.values() if pairing.cases]


def _labels(targets: list[Target]) -> dict[str, str]:
    """A simulated model borrows a real one's name, which is left out unless two must differ."""

    def simulated(target: Target) -> str:
        return target_name(
            "simulated", target.provider, target.dialect, target.variant, target.stream
        )

    alike = Counter(simulated(target) for target in targets if target.is_scripted)
    labels = {}
    for target in targets:
        labels[target.name] = simulated(target) if target.is_scripted else target.name
        if target.is_scripted and alike[simulated(target)] > 1:
            labels[target.name] += f" · named {target.model}"
    return labels
