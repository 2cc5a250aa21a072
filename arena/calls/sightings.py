"""Turns what one run of a step showed into a sighting of each call in it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from arena.calls import trials
from arena.calls.driver import Driver, StepRun
from arena.calls.handed import Handed
from arena.calls.ledger import Ledger, Sighting
from arena.calls.listener import SentSchema
from arena.model import Assumed, ModelCall
from arena.project.sites import Site
from arena.providers.lookup import has_rules, provider_at
from arena.traffic.asks import Ask
from arena.traffic.tools import bare
from arena.worker.drive.stand_ins import MARK

_IN_ORDER: tuple[Assumed, ...] = ("provider", "model", "mode", "options")
_NOT_AN_OPENAI_MODEL = re.compile(
    r"(?i)/|llama|qwen|mistral|deepseek|claude|gemini|gemma|glm|kimi|grok"
)


class Sightings:
    """Makes a `Sighting`, which is one observation of a call, from a step's traffic."""

    def __init__(self, driver: Driver, ledger: Ledger) -> None:
        self._driver, self._ledger, self._stage = driver, ledger, driver.stage

    def of(self, attempt: StepRun, sent: SentSchema, way: str) -> Sighting:
        """The sighting of a request, with no bad replies yet."""
        tie, place = sent.tie, sent.place
        if tie.site:
            call = self.declared(tie.site, tie.handed or self._name_of(tie.site, tie.ask))
            members = tie.handed.names[1:] if tie.handed and " | " in tie.handed.names[0] else ()
            if member := next((m for m in members if bare(tie.ask.name).endswith(bare(m))), None):
                call = replace(call, subject=member)  # of a union that went as several tools
        else:
            file, line = next(iter(sent.stack), (None, None))
            call = ModelCall(file, line, tie.ask.label, tie.ask.slot, "none")
        call = self.routed(call, attempt, sent.host, place.target.dialect, place.target.model)
        is_made_empty = not call.lines and (tie.ask.schema or {}).get("properties") == {}
        if MARK in str(tie.ask.stated) or (is_made_empty and call.slot == "output"):
            call = assuming(call, "options")
        call = replace(call, way=way, place=place.name)
        return Sighting(call, tie.handed, [trials.of_the_request(place, attempt.ran)])

    def unoffered(self, attempt: StepRun, site: Site, way: str) -> Iterator[Sighting]:
        """Each tool of the user's that the site handed over, and that no request from it has."""
        requests = attempt.traffic.requests.get(site.id)
        if site.slot != "tool" or not requests or attempt.exception or attempt.stopped:
            return
        # In the whole body, since an API may have more places for a tool than arena reads.
        offered = re.findall(r'"name": "(.*?)"', json.dumps([each.body for each, *_ in requests]))
        tied = [each.tie.handed.names for each in attempt.traffic.sent.values() if each.tie.handed]
        request, host, dialect = requests[-1]
        for each in self._stage.listener.handed.get(site.id, ()):
            is_there = each.names in tied or any(bare(each.names[0]) in bare(n) for n in offered)
            if not (is_there or each.is_opaque or each.is_stand_in or self._may_filter(site)):
                call = self.routed(self.declared(site, each), attempt, host, dialect, request.model)
                yield Sighting(replace(call, way=way, is_unoffered=True), each)

    def declared(self, site: Site, subject: Handed | str) -> ModelCall:
        """The call, with the lines on which the user wrote its fields."""
        call = self._ledger.call_at(site, subject)
        if isinstance(subject, str):
            return call
        root = self._stage.root
        lines = {
            pointer: self._ledger.line(Path(file).relative_to(root).as_posix(), line)
            for pointer, (file, line) in subject.places.items()
            if root in Path(file).parents
        }
        origin = lines[""].file if "" in lines else site.file
        return replace(call, lines=lines, origin=origin, language=subject.language)

    def routed(
        self, call: ModelCall, attempt: StepRun, host: str, dialect: str, model: str
    ) -> ModelCall:
        """The call as the user's code made it, on this route."""
        provider = provider_at(host, self._stage.project.settings.hosts)
        variables = self._driver.variables
        assumed = set(attempt.assumed - {"model"})
        is_ours = bool(model) and "model" in attempt.assumed and self._driver.model.endswith(model)
        if is_ours or (model and variables.has_given(model)):
            assumed |= {"model", "provider"}  # since a model's name can choose the host
        is_told_by_its_variable = provider and MARK in host
        # An SDK falls back on its vendor's host where the variable with the address is not set.
        if (variables.has_given(host) and not is_told_by_its_variable) or (
            provider == "openai" and _NOT_AN_OPENAI_MODEL.search(model)
        ):
            assumed.add("provider")
        call = replace(
            call,
            basis="run",
            provider=provider,
            dialect=dialect,
            model=None if MARK in model else model or None,
            host="" if MARK in host else host,
            has_rules=has_rules(provider, dialect),
        )
        return assuming(call, *assumed)

    def _name_of(self, site: Site, ask: Ask) -> str:
        """The name of a tool out of a set, or of several outputs that went as one schema."""
        outputs = self._stage.listener.handed[site.id] if site.slot == "output" else ()
        return " | ".join(each.names[0] for each in outputs) or ask.label

    def _may_filter(self, site: Site) -> bool:
        """Whether the user's code may keep a tool from the model on purpose."""
        adapters = (self._stage.adapters[name] for name in site.frameworks)
        words = [word.encode() for adapter in adapters for word in adapter.api.filters]
        handed = self._stage.listener.handed[site.id]
        files = {
            self._stage.root / site.file,
            *(Path(h.places[""][0]) for h in handed if "" in h.places),
        }
        texts = (file.read_bytes() for file in files if file.is_file())
        return not site.is_direct or any(word in text for text in texts for word in words)


def assuming(call: ModelCall, *more: Assumed) -> ModelCall:
    return replace(
        call, assumed=tuple(each for each in _IN_ORDER if each in (*call.assumed, *more))
    )
