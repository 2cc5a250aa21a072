"""Counts an entry's answer trials once, for every report that shows them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from arena.analysis.tiers import Tier, rank_of, tier_of
from arena.model import KEYLESS_RESPONDERS
from arena.results import HARMS, AnswerRow, Harm, target_of


@dataclass
class Tally:
    """The counts of one entry's answer trials."""

    trials: int = 0  # those that are findings: not `error`, not `unsupported`
    calls: int = 0
    call_counts: set[int] = field(default_factory=set)
    silent: int = 0
    false_rejections: int = 0
    lost_in_class: int = 0  # silent failures and false rejections that are not the framework's
    by_caller: bool = False
    outcomes: Counter[str] = field(default_factory=Counter)
    mechanisms: Counter[tuple[str, bool]] = field(default_factory=Counter)
    caught: Counter[str | None] = field(default_factory=Counter)
    handling: Counter[str | None] = field(default_factory=Counter)
    feedback: Counter[str] = field(default_factory=Counter)
    unsupported: Counter[str] = field(default_factory=Counter)  # by reason
    faults: set[str] = field(default_factory=set)  # those that reached the entry, or its provider
    harm_by_fault: dict[str, Harm] = field(default_factory=dict)  # the worst of the fault's trials
    valid: set[str] = field(default_factory=set)  # as `faults`, for replies that have no fault
    looping: set[str] = field(default_factory=set)  # faults on which the caller's own loop ran on

    @classmethod
    def of(cls, rows: Iterable[AnswerRow]) -> "Tally":
        tally = cls()
        for row in rows:
            tally.add(row)
        return tally

    def add(self, row: AnswerRow) -> None:
        self.outcomes[row["outcome"]] += 1
        if row["outcome"] == "unsupported":
            self.unsupported[row["reason"] or ""] += 1
        if row["outcome"] in ("error", "unsupported"):
            return
        self.trials += 1
        self.calls += row["calls"]
        self.call_counts.add(row["calls"])
        self.by_caller |= row["owner"] == "caller"
        if row["mechanism"]:
            self.mechanisms[row["mechanism"], bool(row["strict"])] += 1
        if row["owner"] == "class":
            self.lost_in_class += 1
            return
        self._add_harm(row)
        self.silent += row["silent_failure"]
        self.false_rejections += row["false_rejection"]
        self.caught[row["caught_by"]] += 1
        self.handling[row["handling"]] += 1
        if row["feedback"]:
            self.feedback[row["feedback"]] += 1

    def _add_harm(self, row: AnswerRow) -> None:
        # A real model's replies follow no script, so each of them is a case of its own.
        fault = row["fault"] if row["provider"] in KEYLESS_RESPONDERS else row["key"]
        was_enforced = row["first_reply"] == "valid" and row["caught_by"] == "provider"
        if row["first_reply"] in ("invalid", "wrapped") or was_enforced:
            self.faults.add(fault)
        elif row["first_reply"] == "valid":
            self.valid.add(fault)
        if row["state"] == "own_loop":
            self.looping.add(fault)
        if harm := row["harm"]:
            before = self.harm_by_fault.get(fault, harm)
            self.harm_by_fault[fault] = min(before, harm, key=HARMS.index)

    @property
    def harms(self) -> Counter[Harm]:
        """How many faults do each harm."""
        return Counter(self.harm_by_fault.values())

    @property
    def rejects_everything(self) -> bool:
        """Whether it turned down the plain valid case, so that stopping a bad one shows nothing."""
        return self.harm_by_fault.get("valid") == "false_rejection"

    @property
    def tier(self) -> Tier:
        return tier_of(self.harms, was_tested=bool(self.faults) and not self.rejects_everything)

    @property
    def rank(self) -> tuple[int, ...]:
        return rank_of(self.tier, self.harms)


def tally_by_target(rows: Iterable[AnswerRow]) -> dict[str, dict[str, Tally]]:
    tallies: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for row in rows:
        tallies[target_of(row)][row["entry"]].add(row)
    return tallies
