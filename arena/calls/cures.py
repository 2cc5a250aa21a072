"""Tries a framework's other modes on an output whose request has an error."""

import re
from collections.abc import Iterator
from dataclasses import replace

from arena.calls import entries, trials
from arena.calls.driver import Driver, StepRun
from arena.calls.handed import Handed
from arena.calls.ledger import Sighting
from arena.model import Entry
from arena.project.sites import Site


def with_a_cure(driver: Driver, site: Site, sighting: Sighting) -> Sighting:
    """The sighting with the nearest mode whose request has no error, if there is one."""
    call, handed = sighting.call, sighting.handed
    has_an_error = call.raised or any(each.has_an_error for each in sighting.trials)
    if not (has_an_error and call.has_rules and call.model and handed):
        return sighting
    flaws = (flaw for each in sighting.trials for flaw in each.row["findings"])
    if any(len(flaw.get("settings", ())) > 1 for flaw in flaws):
        return sighting  # an entry has none of the call's other settings, so any would seem a cure
    to = entries.Destination(call.host, call.dialect or "", call.model)
    for entry, _ in sound_modes(driver, site, handed, to):
        return replace(sighting, call=replace(call, cure=entry.description))
    return sighting


def sound_modes(
    driver: Driver, site: Site, handed: Handed, to: entries.Destination
) -> Iterator[tuple[Entry, StepRun]]:
    """Each mode of the site's framework that sends its output with no error, and that run."""
    if not (site.slot == "output" and site.is_direct and handed.is_a_class):
        return
    modes = [
        entry
        for name in site.frameworks[:1]
        for entry in driver.stage.adapters[name].entries
        if entry.may_be_a_cure and to.dialect in entry.dialects
    ]
    # The nearest to what the user wrote comes first.
    for entry in sorted(modes, key=lambda each: -_shared_words(each.description, site.text)):
        attempt = entries.send(driver, site, entry, to, {"handed": handed.id})
        own = [each.place for each in attempt.traffic.sent.values() if each.tie.site == site]
        sent = [trials.of_the_request(place, attempt.ran) for place in own]
        if sent and not attempt.exception and not any(each.has_an_error for each in sent):
            yield entry, attempt


def _shared_words(one: str, other: str) -> int:
    return len(set(re.findall(r"\w+", one)) & set(re.findall(r"\w+", other)))
