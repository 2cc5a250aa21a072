"""What each kind of arena gives a comparison between two runs."""

from dataclasses import dataclass
from typing import Literal

from arena.results import Row, Verdict
from arena.store.baseline import CellResult
from arena.store.labels import CellFacts, label

# Worst first. A diff's JSON and CSV hold these names.
Regression = Literal[
    "silent failure", "broken schema", "false rejection", "no longer recovers", "rejected schema",
    "lower rate", "no longer supported", "more calls", "loosened schema", "tightened schema",
    "ignored keyword", "feedback lost", "changed mechanism", "ended in error", "missing",
]  # fmt: skip
REGRESSION_BY_VERDICT: dict[Verdict, Regression] = {
    "broken": "broken schema",
    "rejected": "rejected schema",
    "loosened": "loosened schema",
    "tightened": "tightened schema",
    "ignored": "ignored keyword",
}


@dataclass(frozen=True)
class ComparedCell:
    row: Row  # a trial of the cell, for its entry, arena and target
    case: str
    repeat: int
    result: CellResult

    @classmethod
    def of_trial(cls, row: Row, facts: CellFacts) -> "ComparedCell":
        result = CellResult(row["kind"], label(row), facts, row["state"])
        return cls(row, row["case"], row["repeat"], result)
