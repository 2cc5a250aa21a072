"""What `arena diff` compares, for each kind of arena."""

from collections.abc import Iterator
from typing import Protocol

from arena.analysis.kinds import answer, audit, tool_call, wire
from arena.analysis.kinds.cell import ComparedCell, Regression
from arena.model import Arena, Case
from arena.store.labels import CellFacts
from arena.store.reader import Run


class Comparer(Protocol):
    def cells(self, run: Run, arena: Arena) -> Iterator[ComparedCell]:
        """A cell for each trial, or for each pool of trials where a model's replies vary."""

    def pools_of(self, case: Case) -> tuple[str, ...]:
        """The pools that a case's trials count in. Empty where each trial is its own cell."""

    def worse(self, old: CellFacts, new: CellFacts) -> list[Regression]:
        """Each way in which `new` is worse."""


KINDS: dict[str, Comparer] = {
    "answer": answer,
    "wire": wire,
    "tool_call": tool_call,
    "audit": audit,
}
