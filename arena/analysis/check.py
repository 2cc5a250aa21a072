"""A run of `arena check`, sorted by subject and route."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from arena.generate.from_schema import CLASS_VIOLATION, FOR_EVER, VALID, VIOLATION
from arena.model import Case, Entry, Evidence, Schema, Subject, Trial
from arena.results import AnswerRow, Row, WireRow
from arena.run import selection
from arena.store.reader import Run

BAD_VALUES = (VIOLATION, CLASS_VIOLATION, FOR_EVER)


@dataclass(frozen=True)
class Route:
    """One way to a model: an entry, on a dialect."""

    entry: str | None  # None in an audit, where the application is the entry
    dialect: str
    model: str
    mechanism: str | None = field(default=None, compare=False)
    with_tool: bool = False  # the agent also had a tool, and the framework then acted otherwise


@dataclass
class Result:
    """Of one subject on one route."""

    subject: Subject
    schema: Schema
    entry: Entry
    route: Route
    not_asked: str | None  # why the entry's own declaration rules the route out
    wire: WireRow | None  # None in an unfinished run
    values: list[tuple[Case, AnswerRow | None]]  # each case that the route should have met
    warnings: tuple[str, ...] = ()  # what the framework said as it sent the schema
    raised: str | None = None

    def rows(self, *groups: str) -> Iterator[tuple[Case, AnswerRow]]:
        return ((case, row) for case, row in self.values if row and case.group in groups)

    def came_through(self, case_id: str | None) -> bool:
        """A valid value did, so a bad one made from it is turned down for its fault alone."""
        return any(
            row["outcome"] in ("passed_through", "repaired") and not row["false_rejection"]
            for case, row in self.rows(VALID)
            if case_id in (None, case.id)
        )


def takes_part(case: Case, entry: Entry) -> bool:
    """What only the class rejects says nothing of an entry that is not handed the class."""
    handed = entry.takes if case.slot == "output" else entry.tools_in(case)
    return case.group != CLASS_VIOLATION or handed == "class"


def results_of(run: Run) -> list[Result]:
    wires = {_place(row): row for row in run.wire_rows()}
    answers = {_place(row): row for row in run.answer_rows()}
    ran = {(row["arena"], row["entry"]) for row in wires.values()}
    targets = {(target.dialect, target.model): target for target in run.targets}
    results = []
    for subject in run.subjects:
        sent = run.arenas[subject.wire]
        cases = run.arenas[subject.values].cases if subject.values else ()
        for entry in run.entries.values():
            if entry.is_control and subject.slot == "output" and (sent.id, entry.id) not in ran:
                continue
            for where, target in targets.items():
                wire = wires.get((sent.id, sent.cases[0].id, entry.id, *where))
                values = [
                    (case, answers.get((subject.values or "", case.id, entry.id, *where)))
                    for case in cases
                    if takes_part(case, entry)
                ]
                seen = run.evidence(wire) if wire else Evidence()
                raised = seen.exception and f"{seen.exception.name}: {seen.exception.message}"
                results.append(
                    Result(
                        subject,
                        sent.cases[0].schema,
                        entry,
                        Route(entry.id, *where, wire["mechanism"] if wire else None),
                        selection.why_unsupported(Trial(sent, sent.cases[0], entry, target)),
                        wire,
                        values,
                        seen.warnings,
                        raised or next(iter(seen.reported), None),
                    )
                )
    return results


def _place(row: Row) -> tuple[str, ...]:
    return row["arena"], row["case"], row["entry"], row["dialect"], row["model"]
