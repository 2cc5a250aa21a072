"""Measures every call of a project, or says why it cannot."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from arena.calls import command
from arena.calls.driver import Driver
from arena.calls.ledger import Ledger, Sighting, WhyUnmeasured
from arena.calls.method import Method
from arena.calls.moving import Move
from arena.calls.reaching import RUN_IT, Reaching
from arena.calls.reading import CallReader
from arena.calls.stage import staged
from arena.errors import bad_input
from arena.generate.places import Places
from arena.model import Adapter, Unread
from arena.processes.confinement import why_unconfined
from arena.processes.describer import NoAnswerError
from arena.project.layout import Project
from arena.project.scan import Scan, Site, scan
from arena.worker.inputs import path_of


@dataclass(frozen=True)
class MeasuredCalls:
    """The result of measuring a project, with what the cache needs to know of it."""

    scan: Scan
    sightings: Sequence[Sighting]
    moved: Sequence[Sighting] = ()  # the same calls at the method's provider
    unread: Sequence[Unread] = ()  # the command, if it failed
    inputs: Sequence[str] = ()  # what its code read, as `arena.worker.inputs` names it
    is_repeatable: bool = False  # it rests on those, the project and its environment alone


def measure(
    project: Project, adapters: Mapping[str, Adapter], method: Method, say: Callable[[str], None]
) -> MeasuredCalls:
    ledger = Ledger(project.root)
    if project.interpreter is None:
        return _with_no_environment(project, adapters, ledger)
    python = project.interpreter.program
    unconfined = None if method.unconfined else why_unconfined()
    if unconfined and method.command:
        raise bad_input(f"the command cannot be confined: {unconfined}", "add --unconfined.")
    if unconfined:
        say(f"No function of yours is run, and no bad reply is served, since {unconfined}.")
        say("Calls are read instead, which gives no error. --unconfined runs them all the same.")
    with (
        staged(project, adapters, Places(method.examples)) as stage,
        closing(Driver(stage, python, method.seconds, may_run=not unconfined)) as driver,
    ):
        sites = stage.scan.sites
        failure = method.command and command.take_calls(driver, ledger, method.command, python)
        reaching = Reaching(driver, ledger, method.limit)
        for site in sites:
            reaching.reach(site)
        for site in sites:
            if unconfined:
                ledger.reasons[site.id] = WhyUnmeasured(unconfined, "add --unconfined.")
            ledger.reasons.setdefault(site.id, _why_not(site))
            with suppress(NoAnswerError):
                CallReader(driver, ledger).read(site)
        found = list(ledger.all(sites))
        move = Move(driver, ledger, method.provider, method.model) if method.provider else None
        moved = [move.of(site, each) for site, each in found] if move else []
        inputs, is_all = _inputs(driver) if sites else ([], True)
    unread = [failure] if failure else []
    is_repeatable = is_all and not (method.command or unconfined)
    sightings = [each for _, each in found]
    return MeasuredCalls(stage.scan, sightings, moved, unread, inputs, is_repeatable)


def _with_no_environment(
    project: Project, adapters: Mapping[str, Adapter], ledger: Ledger
) -> MeasuredCalls:
    found = scan(project, adapters)
    fix = f"make one with `{project.command_for_an_environment}`, or name one with --python."
    ledger.reasons = {
        s.id: WhyUnmeasured("the project has no environment", fix) for s in found.sites
    }
    unmeasured = [each for _, each in ledger.all(found.sites)]
    return MeasuredCalls(found, unmeasured, moved=unmeasured)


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
