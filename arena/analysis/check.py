"""A run of `arena check`, sorted by subject and route."""

from collections.abc import Iterator
from dataclasses import dataclass

from arena.generate.from_schema import CLASS_VIOLATION, FOR_EVER, LAX, VALID, VIOLATION
from arena.model import Case, Entry, Evidence, Route, Schema, Subject, Target, Trial
from arena.results import AnswerRow, Row, WireRow
from arena.run import selection
from arena.store.reader import Run

BAD_VALUES = (VIOLATION, CLASS_VIOLATION, FOR_EVER, LAX)

TrialId = tuple[str, str, str, str, str]  # an arena, a case, an entry, a dialect and a model


@dataclass
class RouteTrials:
    """The trials of one subject on one route."""

    subject: Subject
    schema: Schema
    entry: Entry
    route: Route
    not_asked: str | None  # why the entry's own declaration rules the route out
    wire: WireRow | None  # None in an unfinished run
    values: list[tuple[Case, AnswerRow | None]]  # each case that the route should have met
    seen: Evidence  # of `wire`
    trivial: TrialId | None  # the trial that sends a trivial type the same way
    trivial_row: WireRow | None  # it runs only where the route is in doubt

    @property
    def puts_the_route_in_doubt(self) -> bool:
        """Whether it failed in a way that the adapter or the environment could have caused."""
        row = self.wire
        if row is None or self.not_asked or self.seen.lacks_package:
            return False
        if row["outcome"] == "raised" and not row["unsent"]:  # on a valid reply
            return "gateway" not in row and not self.came_through(None)
        return is_unsent(row) or row["outcome"] == "error"

    def rows(self, *groups: str) -> Iterator[tuple[Case, AnswerRow]]:
        return ((case, row) for case, row in self.values if row and case.group in groups)

    def came_through(self, case_id: str | None) -> bool:
        """Whether this valid value came through, or any valid value if the id is None."""
        return any(
            row["outcome"] in ("passed_through", "repaired") and not row["false_rejection"]
            for case, row in self.rows(VALID)
            if case_id in (None, case.id)
        )


def is_unsent(row: WireRow) -> bool:
    return row["unsent"] or (row["outcome"], row["calls"]) == ("hung", 0)


def takes_part(case: Case, entry: Entry) -> bool:
    """Whether the entry gets the case. What only a class rejects goes to those that take one."""
    if case.slot == "output" and case.tools and entry.tools == "none" and not case.turns[0].calls:
        return False
    handed = entry.takes if case.slot == "output" else entry.tools_in(case)
    return case.group != CLASS_VIOLATION or handed == "class"


def id_of(row: Row) -> TrialId:
    return row["arena"], row["case"], row["entry"], row["dialect"], row["model"]


def trials_by_route(run: Run) -> list[RouteTrials]:
    """Each subject's trials on each route, also for other modes that ran only a few cases."""
    table = _Table(run)
    targets = {(target.dialect, target.model): target for target in run.targets}
    results = []
    for subject in run.subjects:
        for entry in filter(lambda entry: table.is_for(subject, entry), run.entries.values()):
            for target in targets.values():
                results.append(alone := table.result(subject, entry, target, with_tool=False))
                if subject.with_tool:
                    beside = table.result(subject, entry, target, with_tool=True)
                    results += [beside] if _differs(alone.wire, beside.wire) else []
    return results


class _Table:
    def __init__(self, run: Run) -> None:
        self._run = run
        rows = list(run.rows())
        self._wires = {id_of(row): row for row in rows if row["kind"] == "wire"}
        self._answers = {id_of(row): row for row in rows if row["kind"] == "answer"}
        self._ran = {(row["arena"], row["entry"]) for row in self._wires.values()}

    def is_for(self, subject: Subject, entry: Entry) -> bool:
        has_run = (subject.wire, entry.id) in self._ran
        is_optional = entry.id in self._run.header.get("alternatives", ())
        if is_optional or (entry.is_control and subject.slot == "output"):
            return has_run
        return subject.is_for(entry)

    def result(
        self, subject: Subject, entry: Entry, target: Target, *, with_tool: bool
    ) -> RouteTrials:
        run, where = self._run, (entry.id, target.dialect, target.model)
        names = (
            subject.with_tool if with_tool else tuple(filter(None, (subject.wire, subject.values)))
        )
        sent, *served = (run.arenas[name] for name in names)
        wire = self._wires.get((sent.id, sent.cases[0].id, *where))
        values = [
            (case, self._answers.get((arena.id, case.id, *where)))
            for arena in served
            for case in arena.cases
            if takes_part(case, entry)
        ]
        trivial = None
        if subject.trivial:
            trivial = (subject.trivial[with_tool], sent.cases[0].id, *where)
        return RouteTrials(
            subject,
            sent.cases[0].schema,
            entry,
            Route(*where, wire["mechanism"] if wire else None, with_tool),
            selection.why_unsupported(Trial(sent, sent.cases[0], entry, target)),
            wire,
            values,
            run.evidence(wire) if wire else Evidence(),
            trivial,
            self._wires.get(trivial) if trivial else None,
        )


def _differs(alone: WireRow | None, beside: WireRow | None) -> bool:
    def course(row: WireRow) -> tuple[object, ...]:
        return row["mechanism"], row["strict"], row["harms"], row["unsent"], row["outcome"]

    return alone is not None and beside is not None and course(alone) != course(beside)
