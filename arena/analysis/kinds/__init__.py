"""What `arena diff` compares, for each kind of arena."""

from collections.abc import Iterator
from typing import Protocol

from arena.analysis.kinds import answer, audit, tool_call, wire
from arena.analysis.kinds.cell import Facts, Measured
from arena.model import Arena, Case
from arena.results import Row
from arena.store.reader import Run


class Kind(Protocol):
    def cells(self, run: Run, arena: Arena) -> Iterator[Measured]:
        """One for each trial, or for each pool of trials where a model's replies vary."""

    def pools_of(self, case: Case) -> tuple[str, ...]:
        """The pools that a case's trials count in. Empty where each trial is its own cell."""

    def worse(self, old: Facts, new: Facts) -> list[str]:
        """Each way in which `new` is worse, in the words of `diff.WORST_FIRST`."""


KINDS: dict[str, Kind] = {"answer": answer, "wire": wire, "tool_call": tool_call, "audit": audit}


def label(row: Row) -> str:
    """A trial in a few words. Baselines and the matrix store these."""
    if row["kind"] == "answer":
        return answer.label(row)
    if row["kind"] == "audit":
        return audit.label(row)
    return wire.label(row) if row["kind"] == "wire" else tool_call.label(row)
