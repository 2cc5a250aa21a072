"""The first step of an audit: its runs with valid replies, and the cases that they give."""

import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

from arena.commands import audit_stops
from arena.generate.places import Place, Places
from arena.judge.audit import new_failure, outside
from arena.model import RESULT, STDOUT, Case, Details, Evidence, Outside
from arena.report.words import count
from arena.run.application import (
    Application,
    Ran,
    Scenario,
    run_once,
    switchboard,
)
from arena.run.resident import Resident
from arena.run.service import Service
from arena.run.suite import Suite


@dataclass(frozen=True)
class Learned:
    """A scenario, and what its run with valid replies showed."""

    scenario: Scenario
    valid: Ran
    prefix: str  # of its cases' ids, since several tests may reach one place
    second: Evidence | None = None  # of another run with valid replies

    def usual(self, place: str) -> Outside:
        """What a run with a fault at this place is compared with."""
        usual = outside(self.valid.seen_at(place))
        if second := self.second:
            usual["second_answer"] = second.outputs.get(RESULT, second.outputs.get(STDOUT, ""))
            usual["second_failure"] = new_failure(second, usual)
        return usual

    async def with_a_second_answer(self, places: Places) -> "Learned":
        """Runs it again, to show what it does differently only because it has run before."""
        seen = (await self.scenario.run(places, None, {})).whole
        if not any(each.answer for each in seen.exchanges):  # a restart clears such a cache
            return self
        return replace(self, second=seen)

    def cases(self, places: Places, limit: int) -> Iterator[tuple[Place, Case]]:
        session = self.valid.session
        sent = [place for place in places if place.name in session.model.first_sent]
        yield from ((place, self._own(place.schema_case)) for place in sent)
        for place in answered_at(places, session.places):
            yield from ((place, self._own(case)) for case in place.cases[:limit])

    def _own(self, case: Case) -> Case:
        if not (test := self.scenario.test):
            return case
        id_, group, fault = (self.prefix + each for each in (case.id, case.group, case.fault))
        details: Details = {**case.details, "test": test}
        return replace(case, id=id_, group=group, fault=case.fault and fault, details=details)


@asynccontextmanager
async def scenarios_of(
    app: Application, places: Places
) -> AsyncIterator[tuple[Sequence[Scenario], Resident | None]]:
    if not (app.server or app.is_pytest):
        yield [Scenario(partial(run_once, app))], None
        return
    async with switchboard(app) as (board, way_out):
        resident = (Service if app.server else Suite)(app, board, way_out, places.examples)
        async with resident.exits:
            yield await resident.scenarios(), resident


async def learn_from_tests(
    tests: Sequence[Scenario], places: Places, say: Callable[[str], None]
) -> list[Learned]:
    """Runs every test with valid replies, and keeps those that ask for structured output."""
    learned: dict[str, Learned] = {}
    failed = []
    for test in tests:
        valid = await test.run(places, None, {})
        if valid.session.model.first_sent or valid.session.gate.unheard:
            stem = re.sub(r"[^\w.-]+", "_", test.test.rpartition("::")[2]).strip("_")
            name = f"{stem}-{len(learned) + 1}" if stem in learned else stem
            learned[name] = Learned(test, valid, f"{name}/")
        elif valid.whole.status or valid.whole.hung:
            failed.append(test.test)
    say(f"{len(learned)} of {count(len(tests), 'test')} asked a model for structured output.")
    if failed:
        say(
            f"{len(failed)} failed without asking for any, such as {failed[0]}. "
            f"{audit_stops.NEEDS_A_SERVER}"
        )
    if not learned:
        raise audit_stops.no_test_asks(valid.whole)
    return list(learned.values())


def answered_at(places: Places, names: Sequence[str]) -> list[Place]:
    return [place for place in places if place.name in names]
