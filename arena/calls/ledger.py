"""Collects what is measured at each call site, and turns it into the report's list of calls."""

import linecache
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.calls.handed import Handed
from arena.calls.trials import JudgedTrial
from arena.model import ModelCall, SourceLine
from arena.project.sites import Site, SiteSubject
from arena.traffic.tools import bare

_LEFT_OPEN = ("unenforced", "runaway", "untold")


@dataclass(frozen=True)
class Sighting:
    """One measurement of a call."""

    call: ModelCall
    handed: Handed | None = None
    trials: Sequence[JudgedTrial] = ()  # of the request, and then of each bad reply
    replays: Sequence[JudgedTrial] = ()  # of the replies from production that fit it
    unplayed: Mapping[str, str] = field(default_factory=dict)  # by such a reply's name: why

    @property
    def leaves_it_to_a_caller(self) -> bool:
        """Whether a bad reply was let through, to code of the user's that did not run."""
        conducts = {each.row["conduct"] for each in self.trials}
        is_let_through = self.call.slot == "output" and bool(conducts & {"unenforced", "runaway"})
        is_let_through |= any(each.row["conduct"] in _LEFT_OPEN for each in self.replays)
        return is_let_through and self.call.may_be_checked_later

    @property
    def doubts(self) -> tuple[bool, int, bool, bool]:
        """A sort key: the sighting with fewer doubts is the better."""
        call, unjudged = self.call, bool(self.call.replies_unjudged)
        return call.basis != "run", len(call.assumed), unjudged, self.leaves_it_to_a_caller


@dataclass(frozen=True)
class WhyUnmeasured:
    """Why something was not measured, and what the user can do."""

    why: str
    fix: str
    is_final: bool = False  # to read the call instead would hide this


@dataclass
class Ledger:
    """Each site's sightings so far, and the reason why the rest of it is not measured."""

    root: Path  # of the project
    # Each is by site, where None is for requests that could be tied to none.
    _sightings: dict[int | None, list[Sighting]] = field(default_factory=lambda: defaultdict(list))
    _handed: dict[int, dict[str, Handed]] = field(default_factory=lambda: defaultdict(dict))
    reasons: dict[int, WhyUnmeasured] = field(default_factory=dict)
    sent_from: set[int] = field(default_factory=set)  # the sites that a request surely came from

    def add(self, site: Site | None, sighting: Sighting) -> None:
        self._sightings[site.id if site else None].append(sighting)

    def note_handed(self, handed: Sequence[Handed]) -> None:
        for each in (each for each in handed if not each.is_stand_in):
            self._handed[each.site].setdefault(each.names[0], each)

    def would_gain(self, site: Site, new: Sighting, *, is_asked: bool) -> bool:
        """Whether it could be kept, were all to go well with its replies.

        Another route is another call, unless arena's own question took it: the user's code may
        choose the model only as it asks.
        """
        alike = [each for each in self._sightings[site.id] if each.call.subject == new.call.subject]
        same = [each for each in alike if each.call.place == new.call.place]
        if is_asked and not same and any(not each.call.assumed for each in alike):
            return False
        return all(new.doubts < each.doubts for each in (alike if new.call.assumed else same))

    def best(self, site: Site | None) -> list[Sighting]:
        """The sighting of each route that a subject surely takes, or else its best guess."""
        kept: dict[tuple[str, str], Sighting] = {}
        own = self._sightings[site.id if site else None]
        for each in sorted(own, key=lambda each: each.doubts):
            call = each.call
            is_sure = call.basis == "run" and not call.assumed
            if is_sure or not any(subject == call.subject for subject, _ in kept):
                kept.setdefault((call.subject, f"{call.host} {call.dialect} {call.model}"), each)
        return list(kept.values())

    def unmeasured(self, site: Site) -> list[Handed | SiteSubject]:
        """What the site hands over, by running or else by reading, and has no sighting."""
        seen, handed = self.best(site), list(self._handed[site.id].values())
        has_sent = site.id in self.sent_from
        known = [each for each in site.subjects if each.is_known]
        if handed:
            # A variable's name is not its value's, so each value that was not read stands for one.
            unread = [h for h in handed if not any(h.is_called(each.name) for each in known)]
            unseen = [each for each in known if not any(h.is_called(each.name) for h in handed)]
            named = unseen[len(unread) :]
        else:
            named = known if has_sent and (seen or known) else list(site.subjects)
        measured = {each.handed.names[0] for each in seen if each.handed}
        if site.slot == "output" and any(each.handed is None for each in seen):
            measured = {each.names[0] for each in handed}  # they went as one union
        subjects = {bare(each.call.subject) for each in seen}
        return [
            # A request has shown all the schemas that an opaque one has.
            *(h for h in handed if h.names[0] not in measured and not (h.is_opaque and has_sent)),
            *(each for each in named if bare(each.name) not in subjects),
        ]

    def call_at(self, site: Site, subject: Handed | SiteSubject | str) -> ModelCall:
        """The site's call with that subject, as yet not measured."""
        name = subject if isinstance(subject, str) else _name(subject, site)
        text = self.line(site.file, site.line).text
        return ModelCall(
            site.file, site.line, name, site.slot, "none", source=text, origin=site.file
        )

    def line(self, file: str, number: int) -> SourceLine:
        return SourceLine(file, number, linecache.getline(str(self.root / file), number).strip())

    def all(self, sites: Sequence[Site]) -> Iterator[tuple[Site | None, Sighting]]:
        """Every call at its site, with or without a measurement."""
        for site in sites:
            yield from ((site, each) for each in self.best(site))
            for each in self.unmeasured(site):
                reason = self.reasons[site.id]
                call = replace(self.call_at(site, each), why=reason.why, fix=reason.fix)
                yield site, Sighting(call)
        yield from ((None, each) for each in self.best(None))


def _name(subject: Handed | SiteSubject, site: Site) -> str:
    """The subject's name. One that is made as the code runs may have only the site's."""
    if isinstance(subject, SiteSubject):
        return subject.name
    (first, *others), own = site.subjects, subject.names[0]
    is_made = subject.is_a_class and not subject.has_a_body and "" not in subject.places
    is_nameless = not own or (is_made and first.is_known)
    return first.name if is_nameless and not others else own or "schema"
