"""Measures a site that no step reaches, by sending its types through a matching entry."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from urllib.parse import urlsplit

from arena.calls import entries
from arena.calls.driver import Driver, StepRun
from arena.calls.entries import Destination
from arena.calls.handed import Handed
from arena.calls.ledger import Ledger, Sighting, WhyUnmeasured
from arena.calls.sightings import Sightings, assuming
from arena.dialects import BY_NAME
from arena.model import Adapter, Assumed, Entry, Json, ModelCall
from arena.project import hosts
from arena.project.sites import Site, SiteSubject
from arena.providers import LIVE
from arena.providers.lookup import dialects_for, maker_of

# For the providers whose address differs by user. It selects the rules, and is never connected to.
_TYPICAL = {"bedrock": "bedrock-runtime.us-east-1.amazonaws.com", "ollama": "localhost:11434"}
_NOT_IN_THE_REQUEST = WhyUnmeasured(
    "the request that it sends has no schema for it that arena can read",
    "see that it has the form that the API asks for.",
)


class CallReader:
    """Sends a site's unmeasured types and tools through an adapter, in place of its code."""

    def __init__(self, driver: Driver, ledger: Ledger) -> None:
        self._driver, self._ledger = driver, ledger
        self._sightings = Sightings(driver, ledger)

    def read(self, site: Site) -> None:
        adapter = next((self._driver.stage.adapters[name] for name in site.frameworks), None)
        modes = matching_entries(adapter, site) if adapter else []
        if self._ledger.reasons[site.id].is_final:
            return
        has_sent = site.slot == "output" and site.id in self._ledger.sent_from
        for each in self._ledger.unmeasured(site):
            if has_sent and isinstance(each, Handed):
                self._ledger.reasons[site.id] = _NOT_IN_THE_REQUEST
                continue
            for entry, (name, subject) in product(modes, self._forms(site, each)):
                if self._send(site, name, entry, subject):
                    break

    def _forms(
        self, site: Site, left: Handed | SiteSubject
    ) -> Iterator[tuple[str, dict[str, Json]]]:
        """The subject's name, with each way for the worker to get it: as handed, or imported."""
        if isinstance(left, Handed):
            yield "", {"handed": left.id}
            left = next((each for each in site.subjects if left.is_called(each.name)), left)
        if isinstance(left, SiteSubject) and left.file:
            written = self._driver.module(left.file) | {"expression": left.expression}
            yield from ((left.name, {"written": written, "shortcut": way}) for way in (False, True))

    def _send(self, site: Site, name: str, entry: Entry, subject: dict[str, Json]) -> bool:
        """Sends the subject through the entry, and returns whether that measured it."""
        if (to := self._destination(site, entry)) is None:
            return False
        if "written" in subject:
            self._driver.prepare(site, subject["written"]["file"], shortcut=subject["shortcut"])
        trivial = entries.send(self._driver, site, entry, to, {})
        if not any(each.tie.site == site for each in trivial.traffic.sent.values()):
            return False  # so the fault is the adapter's, or the environment's
        attempt = entries.send(self._driver, site, entry, to, subject)
        found = list(self._seen(site, attempt, to, entry.description))
        for each in found:
            why = f"it was read, since {self._ledger.reasons[site.id].why}"
            call = replace(each.call, basis="read", replies_unjudged=why)
            call = assuming(replace(call, subject=name or call.subject), *_assumed(site, entry, to))
            self._ledger.add(site, replace(each, call=call))
        return bool(found)

    def _seen(self, site: Site, attempt: StepRun, to: Destination, way: str) -> Iterator[Sighting]:
        own = [each for each in attempt.traffic.sent.values() if each.tie.site == site]
        yield from (self._sightings.of(attempt, each, way) for each in own)
        if not own and attempt.exception and attempt.step is not None:
            for handed in attempt.traffic.handed.get(site.id, ())[:1]:
                call = self._sightings.declared(site, handed)
                call = self._sightings.routed(call, attempt, to.host, to.dialect, to.model)
                yield Sighting(replace(call, way=way, raised=attempt.exception), handed)

    def _destination(self, site: Site, entry: Entry) -> Destination | None:
        """The destination of the file's calls, or of the model that it names, or the project's.

        Calls that go to several hosts say nothing of this one's.
        """
        stage = self._driver.stage
        here, in_the_file = hosts.around(stage.project.root / site.file, site.line)
        if not stage.adapters[entry.adapter].package:
            # Plain HTTP stands in only for these hosts' SDKs, which send a schema as it is.
            return _spoken_by(entry, _hosted(here or in_the_file))
        sites = stage.scan.sites
        seen = ((other, each.call) for other in sites for each in self._ledger.best(other))
        run = [(other, call) for other, call in seen if call.basis == "run" and call.host]
        choices = (
            _hosted(here)
            or _of_one_host([call for other, call in run if other.file == site.file])
            or [_usual(*each) for name in site.models[:1] for each in dialects_for(name)]
            or _hosted(in_the_file)
            or _of_one_host([call for _, call in run])
        )
        if not (choices or run):
            choices = [_usual(entry.dialects[0], BY_NAME[entry.dialects[0]].default_model)]
        return _spoken_by(entry, choices)


def _spoken_by(entry: Entry, choices: Sequence[Destination]) -> Destination | None:
    return next((each for each in choices if each.dialect in entry.dialects), None)


def _hosted(named: hosts.Hosted) -> list[Destination]:
    """Each host in its own dialect, and then in any other for which it has rules."""
    return [
        replace(_usual(host, next(iter(models), BY_NAME[host].default_model)), dialect=dialect)
        for host, models in named.items()
        for dialect in (host, *maker_of(host).books)
    ]


def _of_one_host(calls: Sequence[ModelCall]) -> list[Destination]:
    found = [Destination(call.host, call.dialect or "", call.model or "") for call in calls]
    is_one = len({each.host for each in found}) == 1
    return sorted(found, key=found.count, reverse=True) if is_one else []


def _usual(dialect: str, model: str) -> Destination:
    maker = BY_NAME[dialect].maker
    return Destination(_TYPICAL.get(maker) or urlsplit(LIVE[maker].base_url).netloc, dialect, model)


def matching_entries(adapter: Adapter, site: Site) -> list[Entry]:
    """The entry for a class or a function, and then one for a schema."""
    own = list(adapter.entries)
    if site.slot == "tool":
        forms = ("function", "class", "schema")
        firsts = (next((e for e in own if e.tools == form), None) for form in forms)
    else:
        own.sort(key=lambda entry: (-len(_spotted(entry, site)), not entry.recommended))
        firsts = (next((e for e in own if e.takes == form), None) for form in ("class", "schema"))
    literal = {name: value for name, value in site.options.items() if name in adapter.api.options}
    return [replace(entry, options={**entry.options, **literal}) for entry in firsts if entry]


def _spotted(entry: Entry, site: Site) -> list[str]:
    """The words of the entry's call that the site has, if it has the one that marks that mode."""
    words = re.findall(r"\w+", f"{entry.spotted_by} {entry.description}")
    return list(filter(site.names, words)) if site.names(entry.spotted_by) else []


def _assumed(site: Site, entry: Entry, to: Destination) -> Iterator[Assumed]:
    yield "options"  # that the line does not spell out
    if not any(name.endswith(to.model) for name in site.models if name in site.text):
        yield from ("provider", "model")
    if site.slot == "output" and not _spotted(entry, site):
        yield "mode"
