"""Judges each call's request as if the project had moved to another provider."""

import json
from contextlib import suppress
from dataclasses import replace

from arena.calls import entries, trials
from arena.calls.driver import Driver
from arena.calls.entries import Destination
from arena.calls.ledger import Ledger, Sighting
from arena.calls.reading import matching_entries
from arena.calls.sightings import Sightings, assuming
from arena.dialects import BY_NAME
from arena.dialects.dialect import Parameters
from arena.dialects.neutral import AUTO_SUFFIX, Request
from arena.escaping import one_line
from arena.model import Entry, Exchange, ModelCall, Target
from arena.processes.describer import NoAnswerError
from arena.project.sites import Site
from arena.providers import LIVE, PROVIDERS
from arena.providers.lookup import has_rules, maker_of

_NO_REPLIES = "a move is judged by its requests"


class _NotSentError(Exception):
    """A framework's call made no request. The message says why."""


class Move:
    """A move to one provider, and to one of its models if that is named."""

    def __init__(self, driver: Driver, ledger: Ledger, provider: str, model: str) -> None:
        self._driver, self._sightings = driver, Sightings(driver, ledger)
        self._provider, self._model = PROVIDERS[provider], model
        self._dialect = LIVE[provider].dialects[0]

    def of(self, site: Site | None, today: Sighting) -> Sighting:
        """The call after the move. One that is not measured today stays so."""
        call = today.call
        if not call.dialect:
            return today
        if has_rules(self._provider.name, call.dialect):
            return self._readdressed(today, call.dialect)
        if maker_of(call.dialect) == maker_of(self._dialect):  # a schema is the same in both
            return self._readdressed(today, self._dialect)
        label = BY_NAME[self._dialect].label
        why = f"arena has no call of its framework or SDK for the {label} API"
        fix = "judge its schema alone, with `arena lint SOURCE --provider NAME`."
        try:
            if site and (sent := self._through_its_framework(site, today)):
                return self._readdressed(sent, self._dialect)
        except (_NotSentError, NoAnswerError) as error:
            why = one_line(f"its framework's call for the {label} API failed: {error}", 240)
            fix = f"install any package that is missing there, or {fix}"
        unmeasured = ModelCall(call.file, call.line, call.subject, call.slot, "none")
        return Sighting(
            replace(unmeasured, why=why, fix=fix, source=call.source, origin=call.origin)
        )

    def _readdressed(self, sighting: Sighting, dialect: str) -> Sighting:
        """The same request, with only its address and its model changed."""
        model = self._model_for(sighting.call, dialect)
        target = Target(dialect=dialect, model=model)
        call = replace(
            sighting.call,
            provider=self._provider.name,
            dialect=dialect,
            model=model,
            host="",
            has_rules=True,
            assumed=tuple(a for a in sighting.call.assumed if a not in ("provider", "model")),
            cure="",
            replies_unjudged=_NO_REPLIES,
        )
        judged = []
        for each in sighting.trials[:1]:
            exchanges = tuple(self._sent_to(target, one) for one in each.seen.exchanges)
            seen = replace(each.seen, exchanges=exchanges)
            judged.append(trials.judged(replace(each.trial, target=target), seen))
        return Sighting(call, sighting.handed, judged)

    def _model_for(self, call: ModelCall, dialect: str) -> str:
        """The model that was named, or else the provider's usual one. A reseller keeps today's."""
        is_resold = maker_of(dialect) != maker_of(self._dialect)
        usual = self._provider.model
        if maker_of(dialect) == self._provider:
            usual = BY_NAME[dialect].default_model
        keeps = is_resold or call.provider == self._provider.name or not usual
        return self._model or (call.model or "" if keeps else usual)

    def _sent_to(self, target: Target, exchange: Exchange) -> Exchange:
        dialect = BY_NAME[target.dialect]
        old = next(each for each in BY_NAME.values() if each.handles(exchange.path))
        request = old.read_request(exchange.path, exchange.request)
        body, wanted = exchange.request, Parameters({}, route=request.route)
        if old is not dialect:
            assert dialect.write_request
            body = json.dumps(dialect.write_request(_with_strict_as_written(request)))
            if request.tool_choice == "required":
                wanted = Parameters({}, "required", request.named_tool)
        path = dialect.base_path + dialect.endpoint(target.model, request)
        body = dialect.with_parameters(body, wanted, target)
        return replace(exchange, path=path, request=body, host="", provider=self._provider.name)

    def _through_its_framework(self, site: Site, today: Sighting) -> Sighting | None:
        """What the framework sends in the new dialect, through the entry for the call's mode."""
        adapter = next((self._driver.stage.adapters[name] for name in site.frameworks), None)
        if adapter is None:
            return None
        modes = matching_entries(adapter, site)
        if site.slot == "output":  # the mode may be set elsewhere than on the line
            modes += (entry for entry in adapter.entries if entry.takes == "class")
        if not (modes := [entry for entry in modes if self._dialect in entry.dialects]):
            return None
        same = next((entry for entry in modes if self._stands_for(site, today, entry)), None)
        call = today.call
        there = Destination(call.host, self._dialect, BY_NAME[self._dialect].default_model)
        sent = self._send(site, today, same or modes[0], there)
        moved = replace(sent.call, subject=call.subject, basis="read", assumed=call.assumed)
        if same is None:
            moved = assuming(moved, "mode")
        if self._provider != maker_of(self._dialect):  # its own class may send another request
            moved = assuming(moved, "options")
        return replace(sent, call=moved)

    def _stands_for(self, site: Site, today: Sighting, entry: Entry) -> bool:
        """Whether the entry makes the same request today as the user's code does."""
        call = today.call
        if call.dialect in entry.dialects:
            with suppress(_NotSentError):
                here = Destination(call.host, call.dialect, call.model or "")
                return _asks(self._send(site, today, entry, here)) == _asks(today)
        return False

    def _send(self, site: Site, today: Sighting, entry: Entry, to: Destination) -> Sighting:
        if today.handed is None:
            raise _NotSentError("the object that your code hands over is not known")
        attempt = entries.send(self._driver, site, entry, to, {"handed": today.handed.id})
        for each in attempt.traffic.sent.values():
            if each.tie.site == site:
                return self._sightings.of(attempt, each, entry.description)
        raised = attempt.exception
        raise _NotSentError(f"{raised.name}: {raised.message}" if raised else "it sent no schema")


def _with_strict_as_written(request: Request) -> Request:
    """Only the Responses API makes a tool strict unasked."""
    tools = (
        replace(t, strict=False) if t.rule_book.endswith(AUTO_SUFFIX) else t for t in request.tools
    )
    return replace(request, tools=tuple(tools))


def _asks(sighting: Sighting) -> list[object]:
    """How the request asks for its subject, and what that does to the schema."""
    rows = (each.row for each in sighting.trials[:1])
    return [(row["mechanism"], row["strict"], row["findings"]) for row in rows]
