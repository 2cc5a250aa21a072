"""A way to come to a site, and the steps of the project's code that it is made of."""

from collections.abc import Iterator
from dataclasses import dataclass

from arena.calls.driver import Driver, StepRun, Swaps
from arena.calls.listener import StepPlan
from arena.processes.describer import NoAnswerError
from arena.project.sites import Site, StartPoint

MOST_LEARNED = 12  # times that a way starts again, with a variable that it lacked
ROUNDS = 2  # of calling what the last steps have made
CALLERS_SHARE = 12  # a caller gets this part of --timeout, and three times that for its import


@dataclass(frozen=True)
class Way:
    """One plan to reach a site: where its code starts, and what may be skipped."""

    site: Site
    start: StartPoint
    asks: bool = True  # in the end, what the site has built is asked a question
    shortcut: bool = False  # the code before the site may fail, or turn away
    after: StartPoint | None = None  # runs first, to choose the model

    @property
    def is_from_a_caller(self) -> bool:
        """Whether it starts at a caller, which may be a whole application that never ends."""
        return self.start in self.site.callers


@dataclass(frozen=True)
class WayStep:
    """A step that has run, with the phrase by which a report names it."""

    attempt: StepRun
    phrase: str
    is_outermost: bool = False  # no code of the user's would go on to check its result

    def has_sent(self, site: Site) -> bool:
        return site.id in self.attempt.traffic.requests


def steps(driver: Driver, way: Way, swaps: Swaps = ()) -> Iterator[WayStep]:
    """Runs the way's steps, and starts again whenever one names a variable that it lacks."""
    seconds = driver.seconds / (CALLERS_SHARE if way.is_from_a_caller else 1)
    driver.variables.start_a_way()
    for _ in range(MOST_LEARNED):
        driver.prepare(way.site, way.start.file, way.start.line, shortcut=way.shortcut, swaps=swaps)
        for step in _steps_once(driver, way, seconds):
            seen, is_an_import = step.attempt.ran.whole, step.attempt.step is None
            if driver.variables.learn_from(seen, is_an_import=is_an_import):
                break
            yield step
            if step.attempt.stopped == "time":
                raise NoAnswerError(f"did not finish in {seconds:g} s")
        else:
            return


def _steps_once(driver: Driver, way: Way, seconds: float) -> Iterator[WayStep]:
    site, start, plan = way.site, way.start, StepPlan(way.site.id)
    if way.after:
        yield from _set_up(driver, site, way.after)
    loaded, step = driver.load(site, start, min(3 * seconds, driver.seconds))
    yield WayStep(loaded, f"importing {start.file}")
    if not driver.may_run or (loaded.exception and start.name):
        return
    if start.name or start.is_main or site.id in driver.sent_at_import:
        yield WayStep(driver.run(step, plan, seconds=seconds), start.phrase, not start.has_callers)
    inner, called = {each.name: each for each in site.inner}, {start.name}
    for _ in range(ROUNDS):
        further = driver.order("further", site=site.id, inner=list(map(vars, site.inner)))
        for name in [name for name in further["call"] if name not in called]:
            called.add(name)
            attempt = driver.run(further["call"][name], plan, seconds=seconds)
            yield WayStep(attempt, inner[name].phrase, not inner[name].has_callers)
    for step in further["ask"] if way.asks and not site.is_discarded else ():
        attempt = driver.run(step, StepPlan(site.id, is_asked=True))
        yield WayStep(attempt, f"asking {site.variable or 'what it builds'}")


def _set_up(driver: Driver, site: Site, start: StartPoint) -> Iterator[WayStep]:
    """Runs the code that chooses the model. What it assumes holds for the later steps."""
    _, step = driver.load(site, start, driver.seconds)
    driver.forget()
    if start.name or start.is_main:
        attempt = driver.run(step, StepPlan(site.id))
        driver.assumed = attempt.assumed | ({"provider"} if attempt.exception else set())
        yield WayStep(attempt, start.phrase, not start.has_callers)
