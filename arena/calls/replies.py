"""Runs a step again for each bad reply that the provider could give and the type would reject."""

import json
from collections.abc import Sequence
from dataclasses import replace

from arena.calls.driver import Driver, StepRun
from arena.calls.ledger import Sighting
from arena.calls.listener import SentSchema, StepPlan
from arena.calls.sections import InSections
from arena.calls.trials import JudgedTrial, tried
from arena.escaping import one_line
from arena.generate.accepted import Acceptor
from arena.generate.places import ALWAYS
from arena.generate.saving import as_json
from arena.judge import audit
from arena.model import CALL_CAP, Case, Evidence, Json, Reading
from arena.schema.values.search import NOTHING


class UnjudgedError(Exception):
    """No bad reply can show anything, for the reason in the message."""


def with_replies(
    driver: Driver, attempt: StepRun, sent: SentSchema, sighting: Sighting, limit: int
) -> Sighting:
    """The sighting with its bad replies: `limit` at most for an output, and fewer for a tool."""
    try:
        trials = Replies(driver, attempt, sent).trials(sighting.trials[0], limit)
    except UnjudgedError as why:
        return replace(sighting, call=replace(sighting.call, replies_unjudged=str(why)))
    return replace(sighting, trials=[*sighting.trials, *trials])


class Replies:
    """A step that sent a schema, and that can be run again with other replies."""

    def __init__(self, driver: Driver, attempt: StepRun, sent: SentSchema) -> None:
        self._driver, self._valid, self._sent = driver, attempt, sent
        self._place, self._handed = sent.place, sent.tie.handed
        self._is_a_tool = sent.tie.ask.slot == "tool"
        self._script = replace(
            attempt.traffic.plan, tool=sent.place.name if self._is_a_tool else ""
        )

    def trials(self, sent: JudgedTrial, limit: int) -> list[JudgedTrial]:
        if sent.is_refused:
            return []
        if not limit:
            raise UnjudgedError("--limit is 0")
        self.check_it_can_be_served()
        self._satisfy_the_class()
        cases = self._faults(sent.seen)[: min(limit, 2) if self._is_a_tool else limit]
        if self._is_a_tool:
            if not cases:
                return []
            self._valid = self._run(self._script)
        self._check_the_valid_run()
        usual, trials = audit.outside(self._valid.ran.seen_at(self._place.name)), []
        most = len(self._valid.ran.whole.exchanges) + 2 * CALL_CAP
        for case in cases:
            faulty = self._run(replace(self._script, case_id=case.id), most_requests=most)
            seen = replace(faulty.ran.seen_at(self._place.name), usual=usual)
            trials.append(tried(self._place, case, seen))
            if faulty.stopped in ("time", "requests"):
                break  # each further one would take as long
        if trials and all(each.row["conduct"] in ("untold", "hung") for each in trials):
            raise UnjudgedError("nothing shows what became of a bad reply")
        return trials

    def check_it_can_be_served(self) -> None:
        if self._is_a_tool and not (self._handed and self._handed.is_disarmed):
            raise UnjudgedError("the model does not call it, since its real code would run")
        if self._is_a_tool and not self._script.is_asked:
            raise UnjudgedError("the model does not call it, since your own code may act on that")
        if self._valid.step is None:
            raise UnjudgedError("the code that sends it cannot be run again")

    def _satisfy_the_class(self) -> None:
        """Looks for a valid value that also passes the class's own validators."""
        place = self._place
        if place.valid is NOTHING or not self._can_be_asked:
            return
        told = self._read([place.valid])
        if told["readings"][0].get("objections"):
            acceptor = Acceptor(place.schema or {}, self._readings, told["constants"])
            if (valid := acceptor.accepted(place.valid)) is NOTHING:
                why = one_line(acceptor.objections[0][1]["message"], 100)
                raise UnjudgedError(f"it accepts no value that was tried ({why}): see --example")
            self._place = self._driver.stage.listener.places.teach(place, valid)
            self._valid = self._valid if self._is_a_tool else self._run(self._script)

    def _faults(self, sent: Evidence) -> list[Case]:
        """The faults to serve: an output's for ever, so that retries end, and a tool's once."""
        is_lenient = self._is_a_tool or isinstance(self._sent.tie.ask.channel, InSections)
        cases = [
            case
            for case in self._place.cases
            if case.id.endswith(ALWAYS) != self._is_a_tool and case.details["field"]
            if not (is_lenient and _is_far_fetched(case)) and audit.can_happen(case, sent)
        ]
        whole = [case for case in cases if case.turns[0].finish == "stop"]
        if not (whole and self._can_be_asked):
            return cases
        readings = self._readings([json.loads(case.first_answer or "") for case in whole])
        taken = [case for case, each in zip(whole, readings, strict=True) if "value" in each]
        return [case for case in cases if case not in taken]

    def _check_the_valid_run(self) -> None:
        seen, place = self._valid.ran.whole, self._place
        if why := self._valid.traffic.session.model.stuck:
            raise UnjudgedError(why)
        if seen.exception and self._handed and self._handed.reads_a_context:
            raise UnjudgedError("a validator reads its context: give a valid value with --example")
        if seen.exception:
            raised = one_line(f"{seen.exception.name}: {seen.exception.message}", 120)
            raise UnjudgedError(f"with a valid reply it raises {raised}")
        if seen.hung or seen.capped:
            raise UnjudgedError("it does not end, even with valid replies")
        if not self._valid.traffic.session.model.answered[place.name]:
            raise UnjudgedError("the model was never asked for it")
        if self._is_a_tool and not seen.tool_runs:
            raise UnjudgedError("a valid call did not reach its body")

    @property
    def _can_be_asked(self) -> bool:
        """Whether the class judges just the values that the model gives here."""
        handed = self._handed
        if not (handed and handed.is_a_class) or handed.reads_a_context:
            return False
        return handed.schema in (self._sent.tie.ask.declared, self._sent.tie.ask.stated)

    def _readings(self, values: Sequence[Json]) -> list[Reading]:
        readings: list[Reading] = self._read(values)["readings"]
        return readings

    def _read(self, values: Sequence[Json]) -> Json:
        assert self._handed is not None
        return self._driver.order("read", handed=self._handed.id, values=values)

    def _run(self, plan: StepPlan, **limits: float) -> StepRun:
        assert self._valid.step is not None
        return self._driver.run(self._valid.step, plan, **limits)


def _is_far_fetched(case: Case) -> bool:
    """Whether it is `true` for a number, which a class takes, or an object for a section."""
    return case.details["marks"][:1] == ["true"] or any(
        as_json({"text": mark}) in (case.first_answer or "") for mark in case.details["marks"]
    )
