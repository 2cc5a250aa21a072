"""A run of `arena check`, sorted by subject and route."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from arena.generate.from_schema import CLASS_VIOLATION, FOR_EVER, VALID, VIOLATION
from arena.model import Case, Entry, Row, Schema, Subject, Target, Trial
from arena.run import plan
from arena.store.reader import Run

BAD_VALUES = (VIOLATION, CLASS_VIOLATION, FOR_EVER)


@dataclass(frozen=True)
class Route:
    """One way to a model: an entry, on a dialect."""

    entry: str | None  # None in an audit, where the application is the entry
    dialect: str
    model: str
    mechanism: str | None = field(default=None, compare=False)


@dataclass
class Result:
    """Of one subject on one route."""

    subject: Subject
    schema: Schema
    entry: Entry
    route: Route
    not_asked: str | None  # why the entry's own declaration rules the route out
    wire: Row | None  # None in an unfinished run
    values: list[tuple[Case, Row | None]]  # each case that the route should have met
    warnings: tuple[str, ...] = ()  # what the framework said as it sent the schema

    def rows(self, *groups: str) -> Iterator[tuple[Case, Row]]:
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
    handed = entry.takes if case.slot == "output" else entry.tools
    return case.group != CLASS_VIOLATION or handed == "class"


def subjects_of(run: Run) -> list[Subject]:
    if "subjects" in run.header:
        return [Subject(**stored) for stored in run.header["subjects"]]
    by_kind = {arena.kind: arena for arena in run.arenas.values()}  # one schema, in format 1
    wire, values = by_kind["wire"], by_kind["answer"]
    count = sum(case.group == VIOLATION for case in values.cases)
    return [Subject(wire.title, wire.cases[0].slot, wire.id, values.id, violations=count)]


def results_of(run: Run) -> list[Result]:
    rows = {
        (row["arena"], row["case"], row["entry"], row["dialect"], row["model"]): row
        for row in run.rows()
    }
    targets = {(t["dialect"], t["model"]): Target(**t) for t in run.header["targets"]}
    results = []
    for subject in subjects_of(run):
        sent = run.arenas[subject.wire]
        cases = run.arenas[subject.values].cases if subject.values else ()
        for entry in run.entries.values():
            if entry.is_control and subject.slot == "output" and not _ran(entry, subject, rows):
                continue
            for where, target in targets.items():
                wire = rows.get((sent.id, sent.cases[0].id, entry.id, *where))
                values = [
                    (case, rows.get((subject.values, case.id, entry.id, *where)))
                    for case in cases
                    if takes_part(case, entry)
                ]
                results.append(
                    Result(
                        subject,
                        sent.cases[0].schema,
                        entry,
                        Route(entry.id, *where, wire["mechanism"] if wire else None),
                        plan.why_unsupported(Trial(sent, sent.cases[0], entry, target)),
                        wire,
                        values,
                        run.evidence(wire).warnings if wire else (),
                    )
                )
    return results


def _ran(entry: Entry, subject: Subject, rows: Iterable[tuple[str, ...]]) -> bool:
    return any(key[0] == subject.wire and key[2] == entry.id for key in rows)
