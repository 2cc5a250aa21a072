"""A `tool_call` arena's trials, counted for each target, entry and case."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from arena.analysis.statistics import Rate
from arena.model import Arena, Target
from arena.results import ToolCallRow, mechanism_of, target_of
from arena.store.reader import Run

SIMULATED = "simulated"
ALL = "all"  # names the pool of every task
Absence = Literal["refused", "not served", "error", "not offered"]

# The verdicts of a reply from the model. The rest are the host's, the network's or the entry's.
_NO_REPLY = ("rejected", "not_served", "not_offered", "error", "hung", "unsupported")


@dataclass
class Counts:
    """The counts of some trials of a model study."""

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
        """The share of the served trials in which the API accepted the schema."""
        calls = self.of("honoured", "dropped", "invalid")
        return Rate(calls, calls + self.of("rejected"))

    @property
    def filled(self) -> Rate:
        """The share of the accepted trials in which the model honoured the schema."""
        return Rate(self.of("honoured"), self.accepted.count)

    @property
    def honoured(self) -> Rate:
        """Honoured of served: the product of the two parts."""
        return Rate(self.of("honoured"), self.accepted.total)

    def share(self, verdict: str) -> Rate:
        """The share of the model's replies that have this verdict."""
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
    names: tuple[str, ...]  # the parts of its label, which has a model only if a real one replied
    date: str
    cases: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))

    @property
    def label(self) -> str:
        return " · ".join(self.names)


def pairings_of(run: Run, arena: Arena) -> list[Pairing]:
    """The pairings, in the order that targets and entries were named."""
    targets = run.targets
    pairings = {
        (target.name, entry): Pairing(
            target, entry, (*_names_of(target, targets), entry), run.header["date"]
        )
        for target in targets
        for entry in run.entries
    }
    for row in run.tool_call_rows(arena.id):
        pairings[target_of(row), row["entry"]].cases[row["case"]].add(row)
    return [pairing for pairing in pairings.values() if pairing.cases]


def _names_of(target: Target, targets: list[Target]) -> list[str]:
    """The parts of a target's label. A simulated one has its model only if two must differ."""

    def names(each: Target) -> list[str]:
        who = (each.responder, each.dialect)
        own = (SIMULATED, *who) if each.is_scripted else (*who, each.model)
        return list(filter(None, (*own, each.variant, "streamed" if each.stream else "")))

    is_shared = target.is_scripted and list(map(names, targets)).count(names(target)) > 1
    return [*names(target), f"named {target.model}"] if is_shared else names(target)
