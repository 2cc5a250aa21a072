"""The trials of a project's calls. Each is judged as one of an audit is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from arena.judge import judge
from arena.model import Arena, Case, Entry, Evidence, Trial
from arena.results import AuditRow

if TYPE_CHECKING:  # a check that is answered from the cache needs neither
    from arena.generate.places import Place
    from arena.run.application import Ran

ARENA = Arena("calls", "audit", "The project's calls", (), {})
ENTRY = Entry("app", "app", "your code", "", "the project's own calls", takes="schema")


@dataclass(frozen=True)
class JudgedTrial:
    """A trial with its evidence and the judge's row."""

    trial: Trial
    row: AuditRow
    seen: Evidence

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def is_refused(self) -> bool:
        return any(flaw["verdict"] == "rejected" for flaw in self.row["findings"])

    @property
    def has_an_error(self) -> bool:
        """Whether its request has an error."""
        flaws = self.row["findings"]
        return self.is_refused or any(f["verdict"] == "broken" or f.get("emptied") for f in flaws)


def tried(place: "Place", case: Case, seen: Evidence) -> JudgedTrial:
    return judged(Trial(ARENA, case, ENTRY, place.target), seen)


def judged(trial: Trial, seen: Evidence) -> JudgedTrial:
    row = judge(trial, seen)
    assert row["kind"] == "audit"
    return JudgedTrial(trial, row, seen)


def of_the_request(place: "Place", ran: "Ran") -> JudgedTrial:
    return tried(place, place.schema_case, ran.carrying(place.name))
