"""Blames a subject for an exception before any request, if a trivial one gets through."""

import re
from collections.abc import Iterator
from dataclasses import replace

from arena.calls.driver import Driver, StepRun, Swaps
from arena.calls.handed import Handed
from arena.calls.ledger import Sighting
from arena.calls.sightings import Sightings, assuming
from arena.calls.ways import Way, WayStep, steps
from arena.project.languages import LANGUAGES
from arena.project.sites import Site
from arena.worker.drive.stand_ins import MARK

# Exceptions that tell of where the code runs, and not of what it hands over.
_ENVIRONMENT_ERRORS = re.compile(
    "OSError|ImportError|MODULE_NOT_FOUND|Connect|ECONN|Timeout|HTTP|Status|Credential|Auth"
)


def controls(driver: Driver, sightings: Sightings, way: Way) -> Iterator[WayStep | Sighting]:
    """The step that sends each subject by itself, or else the sighting of its failure."""
    site = way.site
    handed = driver.stage.listener.handed[site.id]
    trivial = _first_to_send(driver, way, [(site.id, [])])
    if trivial is None or not trivial.has_sent(site):
        return
    request, host, dialect = trivial.attempt.traffic.requests[site.id][0]
    for each in (each for each in handed if not each.is_stand_in):
        driver.forget()
        alone = [(site.id, [each.index])] if site.slot == "tool" and handed[1:] else []
        step = _first_to_send(driver, way, alone, trivial.phrase)
        if step and step.has_sent(site):
            yield step
        elif step and _is_an_objection(step.attempt, each):
            call = sightings.declared(site, each)
            call = sightings.routed(call, trivial.attempt, host, dialect, request.model)
            call = assuming(call, "options") if way.shortcut else call
            yield Sighting(replace(call, way=step.phrase, raised=step.attempt.exception), each)


def is_a_misuse(attempt: StepRun, site: Site) -> bool:
    """Whether the site's own call has the wrong form, and a stand-in seems not to be why."""
    if (raised := attempt.exception) is None:
        return False
    file, _, line = raised.traceback.rpartition("\n")[2].rpartition(":")
    is_at_the_site = file == site.file and site.span[0] <= int(line) <= site.span[1]
    is_ours = re.search(f"(?i){MARK}|StandIn|'str'", raised.message)
    is_refused = raised.name == LANGUAGES[site.runtime].misuse_error or attempt.was_unreadable
    return is_at_the_site and not is_ours and is_refused


def _is_an_objection(attempt: StepRun, handed: Handed) -> bool:
    """Whether the framework refused the subject, and no server or stand-in is at fault."""
    raised = attempt.exception
    if (
        raised is None
        or handed.is_opaque
        or attempt.was_unreadable
        or attempt.raised_by_the_project
    ):
        return False
    return MARK not in raised.message and not any(map(_ENVIRONMENT_ERRORS.search, raised.causes))


def _first_to_send(driver: Driver, way: Way, swaps: Swaps, phrase: str = "") -> WayStep | None:
    """The step that sends the site's request. Or one that raises, up to that with `phrase`."""
    last = None
    for step in steps(driver, way, swaps):
        if step.has_sent(way.site):
            return step
        last = step if step.attempt.exception else last
        if step.phrase == phrase:
            break
    return last
