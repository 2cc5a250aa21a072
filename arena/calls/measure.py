"""Measures every call of a project, or says why it cannot."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

from arena.calls import command, replays
from arena.calls.driver import Driver
from arena.calls.ledger import Ledger, Sighting, WhyUnmeasured
from arena.calls.method import Method
from arena.calls.moving import Move
from arena.calls.reaching import RUN_IT, Reaching
from arena.calls.reading import CallReader
from arena.calls.stage import Stage, staged
from arena.errors import bad_input
from arena.generate.places import Places
from arena.model import Adapter, Unread
from arena.processes.confinement import why_unconfined
from arena.processes.describer import NoAnswerError
from arena.project.languages import LANGUAGES
from arena.project.layout import Project
from arena.project.sites import Scan, Site
from arena.worker.inputs import path_of

_ONLY_READ = "Calls are read instead, which gives no error. --unconfined runs them all the same."


@dataclass(frozen=True)
class MeasuredCalls:
    """The result of measuring a project, with what the cache needs to know of it."""

    scan: Scan
    sightings: Sequence[Sighting]
    moved: Sequence[Sighting] = ()  # the same calls at the method's provider
    unread: Sequence[Unread] = ()  # the command if it failed, or a language that cannot run
    inputs: Sequence[str] = ()  # what its code read, as `arena.worker.inputs` names it
    is_repeatable: bool = False  # it rests on those, the project and its environment alone


def measure(
    project: Project, adapters: Mapping[str, Adapter], method: Method, say: Callable[[str], None]
) -> MeasuredCalls:
    ledger = Ledger(project.root)
    unconfined = None if method.unconfined else why_unconfined()
    if unconfined and method.command:
        raise bad_input(f"the command cannot be confined: {unconfined}", "add --unconfined.")
    with staged(project, adapters, Places(method.examples)) as stage, ExitStack() as closings:
        sites = list(_with_an_environment(stage, ledger))
        if unconfined and sites:
            say(f"No function of yours is run, and no bad reply is served, since {unconfined}.")
            say(_ONLY_READ)
        drivers: dict[str, Driver] = {}
        for runtime, language in LANGUAGES.items():
            driver = Driver(stage, language, method.seconds, may_run=not unconfined)
            drivers[runtime] = closings.enter_context(closing(driver))
        any_driver = drivers["python"]  # for the requests of a command, which take no orders
        failure = method.command and command.take_calls(any_driver, ledger, method.command)
        in_use = dict.fromkeys(site.runtime for site in sites)
        for runtime in in_use:
            own = [site for site in sites if site.runtime == runtime]
            _measure_sites(drivers[runtime], ledger, own, method, unconfined)
        found = list(ledger.all(stage.scan.sites))
        moved = []
        if method.provider:
            for site, each in found:
                driver = drivers[site.runtime] if site else any_driver
                moved.append(Move(driver, ledger, method.provider, method.model).of(site, each))
        inputs = [_inputs(drivers[runtime]) for runtime in in_use]
    unread = [*stage.scan.unread, *([failure] if failure else [])]
    sightings = replays.at_the_best_fits([each for _, each in found])
    unread += replays.not_replayed(method.replies, sightings)
    lacks_something = stage.scan.unread or len(sites) < len(stage.scan.sites)
    is_repeatable = all(is_all for _, is_all in inputs)
    is_repeatable &= not (method.command or unconfined or lacks_something)
    names = [name for own, _ in inputs for name in own]
    return MeasuredCalls(stage.scan, sightings, moved, unread, names, is_repeatable)


def _with_an_environment(stage: Stage, ledger: Ledger) -> Iterator[Site]:
    """The sites whose packages are installed. Each other one gets that as its reason."""
    for site in stage.scan.sites:
        if fix := LANGUAGES[site.runtime].missing_environment(stage.project, site):
            ledger.reasons[site.id] = WhyUnmeasured("the project has no environment", fix)
        else:
            yield site


def _measure_sites(
    driver: Driver, ledger: Ledger, sites: Sequence[Site], method: Method, unconfined: str | None
) -> None:
    reaching = Reaching(driver, ledger, method)
    for site in sites:
        reaching.reach(site)
    for site in sites:
        if unconfined:
            ledger.reasons[site.id] = WhyUnmeasured(unconfined, "add --unconfined.")
        ledger.reasons.setdefault(site.id, _why_not(site))
        with suppress(NoAnswerError):
            CallReader(driver, ledger).read(site)


def _why_not(site: Site) -> WhyUnmeasured:
    if any(each.parameter for each in site.subjects):
        return WhyUnmeasured(f"no code in the project passes one to {site.start.name}()", RUN_IT)
    return WhyUnmeasured(f"{site.start.phrase} sent no request with it", RUN_IT)


def _inputs(driver: Driver) -> tuple[list[str], bool]:
    """The inputs of the project's code, by their real paths, and whether those are all."""
    stage = driver.stage
    try:
        told = driver.order("inputs")
    except NoAnswerError:
        return [], False
    top = str(stage.root).removesuffix(str(stage.project.root))  # which stands for "/"
    names = (name.replace(f" {top}", " ", 1) for name in told["names"])
    kept = [name for name in names if not path_of(name).startswith(str(stage.scratch))]
    return kept, told["are_known"] and not driver.has_failed
