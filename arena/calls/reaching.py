"""Searches for a way to make the project's own code send a site's request."""

import re
from collections.abc import Iterator
from dataclasses import replace

from arena.calls import blame
from arena.calls.cures import with_a_cure
from arena.calls.driver import Driver, StepRun
from arena.calls.ledger import Ledger, Sighting, WhyUnmeasured
from arena.calls.listener import SentSchema
from arena.calls.method import Method
from arena.calls.replays import with_its_own_thinking, with_replays
from arena.calls.replies import with_replies
from arena.calls.sightings import Sightings
from arena.calls.ways import Way, WayStep, steps
from arena.escaping import one_line
from arena.model import Raised
from arena.processes.describer import NoAnswerError
from arena.project.sites import Site, StartPoint
from arena.worker.drive.stand_ins import MARK

RUN_IT = "add `-- COMMAND`, with a script or a test that makes this call."
_LINT_IT = "judge its schema with `arena lint --provider`."
_IN_A_TOOL = WhyUnmeasured("it is in a tool's body, which never runs", RUN_IT)


class Reaching:
    """Tries ways to run the code up to each site, and adds what they show to the ledger."""

    def __init__(self, driver: Driver, ledger: Ledger, method: Method) -> None:
        self._driver, self._ledger, self._method = driver, ledger, method
        self._sightings = Sightings(driver, ledger)
        self._fatal: dict[StartPoint, WhyUnmeasured] = {}  # the starts that hung or crashed
        self._controlled: set[tuple[int, str]] = set()  # each a site, and an exception's message

    def reach(self, site: Site) -> None:
        can_be_lifted = self._driver.language.can_lift_a_call and self._driver.may_run
        if site.is_in_a_tool and not can_be_lifted:
            self._ledger.reasons[site.id] = _IN_A_TOOL
            return
        for way in self._ways(site):
            try:
                if not self._has_failed(way):
                    self._take(way)
            except NoAnswerError as error:
                why = f"{way.start.phrase} {error}"
                self._fatal[way.start] = WhyUnmeasured(
                    why, "fix what makes it hang, or raise --timeout."
                )
            if way.start == site.start and way.start in self._fatal:
                self._ledger.reasons[site.id] = self._fatal[way.start]
                return

    def _has_failed(self, way: Way) -> bool:
        """Whether the way is ruled out. A caller that hangs rules out the others of its file."""
        files = {start.file for start in self._fatal} if way.is_from_a_caller else ()
        return way.start in self._fatal or way.start.file in files

    def _ways(self, site: Site) -> Iterator[Way]:
        """The ways to try: the user's own code first, and those that need assumptions last."""
        near, starts = [Way(site, site.start)], (site.start, *site.users)
        if not self._driver.may_run:
            yield from near
            return
        if site.is_in_a_tool:
            yield Way(site, site.start, shortcut=True, after=next(iter(site.set_ups), None))
            return
        if site.users:
            near = [*(Way(site, start, asks=False) for start in starts), *near]
        last = [Way(site, start, shortcut=True) for start in (*starts, *site.callers[:1])]
        # A framework may have a default model, which the project's own set-up would replace.
        if set_ups := [each for each in site.set_ups if each.name or each.file != site.file]:
            near, last = [], [replace(w, after=each) for each in set_ups for w in (*near, *last)]
        yield from (way for way in near if not self._is_settled(site))
        yield from (Way(site, start) for start in site.callers if self._needs_a_caller(site))
        yield from (way for way in last if not self._is_measured(site))

    def _is_measured(self, site: Site) -> bool:
        is_sure = not any(each.call.assumed for each in self._ledger.best(site))
        return is_sure and not self._ledger.unmeasured(site)

    def _needs_a_caller(self, site: Site) -> bool:
        is_left_to_one = any(each.leaves_it_to_a_caller for each in self._ledger.best(site))
        return is_left_to_one or not self._is_measured(site)

    def _is_settled(self, site: Site) -> bool:
        """Whether no other way could show more."""
        for each in self._ledger.best(site):
            can_be_judged = each.call.slot == "output" or (each.handed and each.handed.is_disarmed)
            if can_be_judged and each.call.replies_unjudged:
                return False
        return not self._needs_a_caller(site)

    def _take(self, way: Way) -> None:
        site, failure, has_sent = way.site, None, False
        for step in steps(self._driver, way):
            self._note(step, way)
            if self._is_settled(site):
                return
            has_sent |= step.has_sent(site)
            if raised := step.attempt.exception:
                failure, why = (site.id, raised.message), _worded(raised, step)
                self._ledger.reasons.setdefault(site.id, WhyUnmeasured(why, _fix_for(raised)))
                if blame.is_a_misuse(step.attempt, site):
                    self._ledger.reasons[site.id] = WhyUnmeasured(
                        why, "fix that call.", is_final=True
                    )
            if address := step.attempt.traffic.unknown_api:
                why = f"it asks {address}, and arena does not speak that API"
                self._ledger.reasons[site.id] = WhyUnmeasured(why, _LINT_IT, is_final=True)
        can_be_blamed = self._driver.may_run and self._driver.stage.listener.handed.get(site.id)
        if failure and can_be_blamed and not has_sent and failure not in self._controlled:
            self._controlled.add(failure)
            for found in blame.controls(self._driver, self._sightings, way):
                if isinstance(found, WayStep):  # which has too few tools to stand for another site
                    self._note_requests(found, site)
                else:
                    self._ledger.add(site, with_a_cure(self._driver, site, found))

    def _note(self, step: WayStep, way: Way) -> None:
        attempt, stage = step.attempt, self._driver.stage
        for handed in attempt.traffic.handed.values():
            self._ledger.note_handed(handed)
        for site in (stage.scan.sites[number] for number in attempt.traffic.requests):
            has_a_stand_in = any(each.is_stand_in for each in stage.listener.handed[site.id])
            if not (attempt.exception or has_a_stand_in):
                self._ledger.sent_from.add(site.id)
            if not way.shortcut:  # which may have skipped the line that attaches a tool
                for sighting in self._sightings.unoffered(attempt, site, step.phrase):
                    self._ledger.add(site, sighting)
        self._note_requests(step)

    def _note_requests(self, step: WayStep, only: Site | None = None) -> None:
        attempt = step.attempt
        for sent in attempt.traffic.sent.values():
            if (site := sent.tie.site) and only in (None, site):
                seen = self._sightings.of(attempt, sent, step.phrase)
                call = replace(seen.call, may_be_checked_later=not step.is_outermost)
                seen = replace(seen, call=call)
                if self._ledger.would_gain(site, seen, is_asked=attempt.traffic.plan.is_asked):
                    self._add_with_replies(site, attempt, sent, seen)

    def _add_with_replies(
        self, site: Site, attempt: StepRun, sent: SentSchema, seen: Sighting
    ) -> None:
        try:
            seen = with_replies(self._driver, attempt, sent, seen, self._method.limit)
            if self._method.replies:
                seen = with_replays(self._driver, attempt, sent, seen, self._method.replies)
            if self._method.limit:
                seen = with_its_own_thinking(self._driver, attempt, sent, seen)
            seen = with_a_cure(self._driver, site, seen)
        except NoAnswerError as error:
            seen = replace(seen, call=replace(seen.call, replies_unjudged=f"a bad reply {error}"))
            raise
        finally:
            self._ledger.add(site, seen)


def _worded(raised: Raised, step: WayStep) -> str:
    """The failure in words, with the line that raises, since many calls may fail there."""
    place = raised.traceback.rpartition("\n")[2] or step.phrase
    message = re.sub(rf"{MARK}-\d+", MARK, one_line(raised.message, 160))
    return f"{place} raises {raised.name}: {message}"


def _fix_for(raised: Raised) -> str:
    if "ModuleNotFoundError" in raised.causes:
        return "install that package in the project's environment, or name another with --python."
    if "MODULE_NOT_FOUND" in raised.causes:
        return "install the project's packages, and generate any code that it imports."
    return RUN_IT
