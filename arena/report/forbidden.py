"""Which scripted replies a real model would not give, so that no report shows one as if it had."""

from arena.dialects.neutral import CannotCarryError, Request
from arena.judge.traffic import Traffic
from arena.model import Evidence, Exchange, Slot, Trial
from arena.results import AuditRow, Row
from arena.schema.rules.requests import is_strictness_known
from arena.server.enforce import constrained
from arena.traffic.asks import all_asked, must_call_a_tool
from arena.traffic.channel import channel_under_test

BY_THE_PROVIDER = "the real provider would forbid this scripted reply"
BY_THE_SCHEMA = "the schema that was sent forbids this scripted reply"
UNANSWERED = "the real provider would refuse the request, and send no such reply"

_ENDINGS = {
    UNANSWERED: "By its rules, the real provider refuses the request. The simulated one answered.",
    BY_THE_PROVIDER: (
        "The real provider would forbid the scripted reply, since it enforces what the request "
        "asks for. Only a provider that does not could send it."
    ),
    BY_THE_SCHEMA: (
        "The schema that was sent forbids the scripted reply. A model that follows the schema "
        "leaves the field empty, whatever came of that reply here."
    ),
}


def marks(trial: Trial, row: Row, seen: Evidence) -> list[str]:
    """For each exchange, the words that mark its reply as forbidden, or else ""."""
    traffic = Traffic(trial, seen)
    return [_mark(traffic, row, exchange) for exchange in seen.exchanges]


def about_the_ending(found: list[str]) -> str:
    """A sentence for what came of a trial, if any of its replies is marked."""
    return next((sentence for mark, sentence in _ENDINGS.items() if mark in found), "")


def _mark(traffic: Traffic, row: Row, exchange: Exchange) -> str:
    if not traffic.trial.target.is_scripted or exchange.answer is None or exchange.constrained:
        return ""
    if row["kind"] == "audit":
        return _mark_in_an_audit(traffic, row, exchange)
    request = traffic.request(exchange) if exchange.finish == "stop" else None
    if request and _is_ruled_out(traffic, request, exchange):
        return BY_THE_PROVIDER
    return BY_THE_SCHEMA if row["state"] == "emptied" and row["provider"] == "mock" else ""


def _mark_in_an_audit(traffic: Traffic, row: AuditRow, exchange: Exchange) -> str:
    """An application may make other requests too, of which this trial says nothing."""
    case = traffic.trial.case
    if case.turns:
        is_the_fault = exchange.answer == case.first_answer
        return BY_THE_PROVIDER if is_the_fault and row["can_happen"] is False else ""
    name, request = case.details.get("name", ""), traffic.request(exchange)
    asks = all_asked(request, [name] if case.slot == "output" else []) if request else ()
    if not any(ask.name == name for ask in asks):
        return ""
    if row["state"] == "emptied":
        return BY_THE_PROVIDER if row["strict"] else BY_THE_SCHEMA
    return UNANSWERED if row["state"] == "refused" else ""


def _is_ruled_out(traffic: Traffic, request: Request, exchange: Exchange) -> bool:
    """Whether a provider that enforces the request would have changed the answer."""
    channel, answer = channel_under_test(request, traffic.asker), exchange.answer or ""
    slot: Slot = "tool" if channel.tool else "output"
    if channel.wire and not is_strictness_known(channel.wire, slot, request.model):
        return False
    if channel.tool and exchange.irregular and traffic.trial.case.turns[0].plain:
        return must_call_a_tool(request)
    try:
        return constrained(answer, channel, request.model) != answer
    except CannotCarryError:
        return True
