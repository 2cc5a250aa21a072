"""Searches for a way to make the project's own code send a site's request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from arena.calls import cures
from arena.calls.driver import Attempt, Driver, Swaps
from arena.calls.ledger import Ledger, Reason, Sighting
from arena.calls.listener import Script, Sent
from arena.calls.replies import with_replies
from arena.calls.sightings import Sightings
from arena.escaping import one_line
from arena.model import Raised
from arena.project.describer import NoAnswerError
from arena.project.scan import Site, Start
from arena.worker.drive.stand_ins import MARK

MOST_LEARNED = 12  # times that a way starts again, with a variable that it lacked
CALLERS_SHARE = 12  # a caller gets this part of --timeout
ROUNDS = 2  # of calling what the last steps have made
RUN_IT = "add `-- COMMAND`, with a script or a test that makes this call."


@dataclass(frozen=True)
class Way:
    start: Start
    asks: bool = True  # in the end, what the site has built is asked a question
    shortcut: bool = False  # the code before the site may fail, or turn away
    after: Start | None = None  # runs first, to choose the model


@dataclass(frozen=True)
class Step:
    attempt: Attempt
    phrase: str
    is_outermost: bool  # no code of the user's would go on to check its result


class _HungError(Exception):
    """The message is a step's phrase."""


class Reaching:
    def __init__(self, driver: Driver, ledger: Ledger, limit: int, *, may_run: bool) -> None:
        """Without `may_run`, modules are imported and nothing else is run."""
        self._driver, self._ledger, self._limit, self._may_run = driver, ledger, limit, may_run
        self._sightings = Sightings(driver, ledger)
        self._fatal: dict[Start, Reason] = {}  # the starts that hung or crashed
        self._hanging: set[str] = set()  # the callers' files whose import hung
        self._controlled: set[tuple[int, str]] = set()

    def reach(self, site: Site) -> None:
        for way in self._ways(site):
            try:
                is_hanging = way.start in site.callers and way.start.file in self._hanging
                if way.start not in self._fatal and not is_hanging:
                    self._take(site, way)
            except (NoAnswerError, _HungError) as error:
                why = f"{way.start.phrase} {error}"
                self._fatal[way.start] = Reason(why, "mend that, or raise --timeout.")
            if way.start == site.start and way.start in self._fatal:
                self._ledger.reasons[site.id] = self._fatal[way.start]
                return

    def _ways(self, site: Site) -> Iterator[Way]:
        """The user's own code comes first, and what needs assumptions comes last."""
        if site.is_in_a_tool:
            self._ledger.reasons[site.id] = Reason(
                "it is in a tool's body, which never runs", RUN_IT
            )
            return
        if not self._may_run:
            yield Way(site.start, asks=False)
            return
        near = [Way(site.start)]
        if site.users:
            near = [Way(start, asks=False) for start in (site.start, *site.users)] + near
        callers = [Way(start) for start in site.callers]
        shortcuts = [Way(start, shortcut=True) for start in (site.start, *site.users)]
        # A framework may have a default model, which the project's own set-up would replace.
        if set_ups := [each for each in site.set_ups if each.name or each.file != site.file]:
            after = [replace(way, after=each) for each in set_ups for way in (*near, *shortcuts)]
            near, shortcuts = [], after
        yield from (way for way in near if not self._is_settled(site))
        yield from (way for way in callers if self._needs_a_caller(site))
        yield from (way for way in shortcuts if not self._is_measured(site))

    def _needs_a_caller(self, site: Site) -> bool:
        is_left_to_one = any(each.leaves_it_to_a_caller for each in self._ledger.best(site))
        return is_left_to_one or not self._is_measured(site)

    def _is_measured(self, site: Site) -> bool:
        seen = self._ledger.best(site)
        is_sure = not any(each.call.assumed for each in seen)
        return is_sure and not self._ledger.unmeasured(site)

    def _is_settled(self, site: Site) -> bool:
        """Whether no other way could show more."""
        for each in self._ledger.best(site):
            can_be_judged = each.call.slot == "output" or (each.handed and each.handed.is_disarmed)
            if each.leaves_it_to_a_caller or (can_be_judged and each.call.replies_unjudged):
                return False
        return self._is_measured(site)

    def _take(self, site: Site, way: Way) -> None:
        failed, has_sent = None, False
        for step in self._steps(site, way):
            self._note(step)
            if self._is_settled(site):
                return
            has_sent |= self._has_sent(step, site)
            if raised := step.attempt.exception:
                why = _worded(raised, step)
                self._ledger.reasons.setdefault(site.id, Reason(why, _fix_for(raised)))
                failed = None if step.attempt.was_unreadable else raised
                if _is_a_misuse(step.attempt, site):
                    self._ledger.reasons[site.id] = Reason(why, "mend that call.", is_final=True)
        was_handed = self._driver.stage.listener.handed.get(site.id)
        is_suspect = failed and was_handed and not has_sent and self._may_run
        if failed and is_suspect and (site.id, failed.message) not in self._controlled:
            self._controlled.add((site.id, failed.message))
            self._blame(site, way)

    def _steps(self, site: Site, way: Way, swaps: Swaps = ()) -> Iterator[Step]:
        """They start again for as long as one names a variable that it lacks."""
        for _ in range(MOST_LEARNED):
            self._driver.prepare(site, way.start.file, shortcut=way.shortcut, swaps=swaps)
            for step in self._steps_once(site, way):
                attempt = step.attempt
                if attempt.exception and self._driver.variables.learn_from(attempt.exception):
                    break
                yield step
                if attempt.stopped == "time":
                    raise _HungError(f"did not finish in {self._seconds(site, way):g} s")
            else:
                return

    def _seconds(self, site: Site, way: Way) -> float:
        """A caller may be a whole application, which waits for a database or never ends."""
        is_a_caller = way.start in site.callers
        return self._driver.seconds / (CALLERS_SHARE if is_a_caller else 1)

    def _steps_once(self, site: Site, way: Way) -> Iterator[Step]:
        driver, start, script = self._driver, way.start, Script(site.id)
        seconds = self._seconds(site, way)
        if way.after:
            yield from self._set_up(site, way.after)
        loaded, step = driver.load(site, start, min(3 * seconds, driver.seconds))
        if loaded.stopped == "time" and seconds < driver.seconds:
            self._hanging.add(start.file)
        yield Step(loaded, f"importing {start.file}", is_outermost=False)
        if not self._may_run or (loaded.exception and start.name):
            return
        if start.name or start.is_main or self._ledger.best(site):
            yield Step(
                driver.run(step, script, seconds=seconds), start.phrase, not start.has_callers
            )
        inner, called = {each.name: each for each in site.inner}, {start.name}
        for _ in range(ROUNDS):
            further = driver.order("further", site=site.id, inner=[vars(s) for s in site.inner])
            for name in [name for name in further["call"] if name not in called]:
                called.add(name)
                attempt = driver.run(further["call"][name], script, seconds=seconds)
                yield Step(attempt, inner[name].phrase, not inner[name].has_callers)
        for step in further["ask"] if way.asks and not site.is_discarded else ():
            attempt = driver.run(step, Script(site.id, is_asked=True))
            yield Step(attempt, f"asking {site.variable or 'what it builds'}", is_outermost=False)

    def _set_up(self, site: Site, start: Start) -> Iterator[Step]:
        """What it assumes holds for each later step, until the project's modules are forgotten."""
        _, step = self._driver.load(site, start, self._driver.seconds)
        if start.name or start.is_main:
            attempt = self._driver.run(step, Script(site.id))
            self._driver.assumed = attempt.assumed | ({"provider"} if attempt.exception else set())
            yield Step(attempt, start.phrase, not start.has_callers)
        self._driver.forget()

    def _note(self, step: Step, only: Site | None = None) -> None:
        attempt, ledger = step.attempt, self._ledger
        for handed in attempt.heard.handed.values():
            ledger.note_handed(handed)
        for sent in attempt.heard.sent.values():
            if (site := sent.tie.site) is None or only not in (None, site):
                continue
            sighting = self._sightings.of(attempt, sent, step.phrase)
            call = replace(sighting.call, may_be_checked_later=not step.is_outermost)
            sighting = replace(sighting, call=call)
            if ledger.would_gain(site, sighting, is_asked=attempt.heard.script.is_asked):
                self._add_with_replies(site, attempt, sent, sighting)
        for number in attempt.heard.requests if not only else ():
            site = self._driver.stage.scan.sites[number]
            handed = self._driver.stage.listener.handed.get(number, [])
            if not (attempt.exception or any(each.is_stand_in for each in handed)):
                ledger.sent_from.add(number)
            for sighting in self._sightings.unoffered(attempt, site, step.phrase):
                ledger.add(site, sighting)

    def _add_with_replies(self, site: Site, attempt: Attempt, sent: Sent, seen: Sighting) -> None:
        try:
            seen = with_replies(self._driver, attempt, sent, seen, self._limit)
            seen = cures.with_a_cure(self._driver, site, seen)
        except NoAnswerError as error:
            seen = replace(seen, call=replace(seen.call, replies_unjudged=f"a bad reply {error}"))
            raise
        finally:
            self._ledger.add(site, seen)

    def _blame(self, site: Site, way: Way) -> None:
        """The code raised with no request. That is a subject's doing if a trivial one is sent."""
        handed = self._driver.stage.listener.handed[site.id]
        trivial = self._first_to_send(site, way, [(site.id, [])])
        if trivial is None or not self._has_sent(trivial, site):
            return
        request, host, dialect = trivial.attempt.heard.requests[site.id][0]
        for each in (each for each in handed if not each.is_stand_in):
            self._driver.forget()
            alone = [(site.id, [each.index])] if site.slot == "tool" and handed[1:] else []
            step = self._first_to_send(site, way, alone, trivial.phrase)
            if step and self._has_sent(step, site):
                self._note(step, only=site)
            if not step or self._has_sent(step, site) or step.attempt.was_unreadable:
                continue
            call = self._sightings.declared(site, each)
            call = self._sightings.routed(call, trivial.attempt, host, dialect, request.model)
            call = replace(call, way=step.phrase, raised=step.attempt.exception)
            self._ledger.add(site, cures.with_a_cure(self._driver, site, Sighting(call, each)))

    def _first_to_send(self, site: Site, way: Way, swaps: Swaps, phrase: str = "") -> Step | None:
        """The step that sends the site's request. Or one that raises, up to that with `phrase`."""
        last = None
        for step in self._steps(site, way, swaps):
            if self._has_sent(step, site):
                return step
            last = step if step.attempt.exception else last
            if step.phrase == phrase:
                return step if step.attempt.exception else last
        return last

    def _has_sent(self, step: Step, site: Site) -> bool:
        return site.id in step.attempt.heard.requests


def _worded(raised: Raised, step: Step) -> str:
    """By the line that raises, where there is one, since many calls may fail there."""
    place = raised.traceback.rpartition("\n")[2] or step.phrase
    message = re.sub(rf"{MARK}-\d+", MARK, one_line(raised.message, 160))
    return f"{place} raises {raised.name}: {message}"


def _is_a_misuse(attempt: Attempt, site: Site) -> bool:
    """Whether the site's own call has the wrong form, and a stand-in seems not to be why."""
    raised = attempt.exception
    assert raised is not None
    file, _, line = raised.traceback.rpartition("\n")[2].rpartition(":")
    is_at_the_site = file == site.file and site.span[0] <= int(line) <= site.span[1]
    is_ours = re.search(f"(?i){MARK}|StandIn|'str'", raised.message)
    return is_at_the_site and not is_ours and (raised.name == "TypeError" or attempt.was_unreadable)


def _fix_for(raised: Raised) -> str:
    if "ModuleNotFoundError" in raised.causes:
        return "install that package in the project's environment, or name another with --python."
    return RUN_IT
