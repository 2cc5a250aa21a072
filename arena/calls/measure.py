"""Measures every call of a project, or says why it cannot."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from arena.calls import command
from arena.calls.driver import Driver
from arena.calls.ledger import Ledger, Reason, Sighting
from arena.calls.method import Method
from arena.calls.reaching import RUN_IT, Reaching
from arena.calls.reading import Reading
from arena.calls.stage import staged
from arena.errors import bad_input
from arena.generate.places import Places
from arena.model import Adapter, Unread
from arena.processes.confinement import why_unconfined
from arena.processes.describer import NoAnswerError
from arena.project.layout import Project
from arena.project.scan import Scan, Site, scan


@dataclass(frozen=True)
class Measured:
    scan: Scan
    sightings: Sequence[Sighting]
    unread: Sequence[Unread] = ()  # the command, if it failed
    inputs: Sequence[str] = ()  # the files and folders that were read
    is_repeatable: bool = False  # it rests on those, the project and its environment alone


def measure(
    project: Project, adapters: Mapping[str, Adapter], method: Method, say: Callable[[str], None]
) -> Measured:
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
                ledger.reasons[site.id] = Reason(unconfined, "add --unconfined.")
            ledger.reasons.setdefault(site.id, _why_not(site))
            with suppress(NoAnswerError):
                Reading(driver, ledger).read(site)
        inputs, is_all = _inputs(driver) if sites else ([], True)
    unread = [failure] if failure else []
    is_repeatable = is_all and not (method.command or unconfined)
    return Measured(stage.scan, list(ledger.all(sites)), unread, inputs, is_repeatable)


def _with_no_environment(
    project: Project, adapters: Mapping[str, Adapter], ledger: Ledger
) -> Measured:
    found = scan(project, adapters)
    fix = f"make one with `{project.command_for_an_environment}`, or name one with --python."
    ledger.reasons = {s.id: Reason("the project has no environment", fix) for s in found.sites}
    return Measured(found, list(ledger.all(found.sites)))


def _why_not(site: Site) -> Reason:
    if any(each.parameter for each in site.subjects):
        return Reason(f"no code in the project passes one to {site.start.name}()", RUN_IT)
    return Reason(f"{site.start.phrase} sent no request with it", RUN_IT)


def _inputs(driver: Driver) -> tuple[list[str], bool]:
    """What the project's code read, and whether that is known to be all."""
    stage = driver.stage
    try:
        told = driver.order("inputs")
    except NoAnswerError:
        return [], False
    top = str(stage.root).removesuffix(str(stage.project.root))  # which stands for "/"
    files = (file.removeprefix(top) for file in told["files"])
    kept = [f for f in files if not f.startswith((str(stage.scratch), "/proc/", "/sys/", "/dev/"))]
    return kept, not (driver.has_failed or told["has_started_a_program"])
