"""What a gateway did to a trial, from the two hops side by side."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from arena import dialects
from arena.dialects.neutral import MalformedError, Reply
from arena.judge.traffic import Traffic
from arena.model import GATEWAY_DIALECT, Exchange, Hop
from arena.results import Passage
from arena.traffic.channel import channel_under_test


def first_hop(traffic: Traffic) -> Traffic:
    """The trial as the framework saw it, with the gateway as its provider."""
    trial, seen = traffic.trial, traffic.seen
    target = replace(trial.target, dialect=GATEWAY_DIALECT, gateway="")
    exchanges = tuple(hop.exchange for hop in seen.hops)
    return Traffic(replace(trial, target=target), replace(seen, exchanges=exchanges, hops=()))


def passage(traffic: Traffic) -> Passage:
    first = first_hop(traffic)
    channel = first.copies[0] or first.channel
    return {
        "name": traffic.trial.target.gateway,
        "requests": len(traffic.seen.hops),
        "mechanism": channel.mechanism if channel else None,
        "strict": channel.strict if channel else None,
        "refused": traffic.gateway_refusal is not None,
        "change": change(traffic),
        "lost": [],
    }


def change(traffic: Traffic) -> str | None:
    """What the gateway did to one of the model's answers, other than carry it."""
    changes = (_change(traffic, hop, served) for hop, served in _answers(traffic))
    return altered_last_answer(traffic) or next(filter(None, changes), None)


def altered_last_answer(traffic: Traffic) -> str | None:
    """How the gateway changed the last answer, if it did. An error is no change."""
    for hop, served in list(_answers(traffic))[-1:]:
        if hop.exchange.status == 200:
            return _alteration(traffic, hop, served[-1])
    return None


def changed_first_answer(traffic: Traffic) -> bool:
    return any(_change(traffic, hop, served) for hop, served in islice(_answers(traffic), 1))


def withheld_first_answer(traffic: Traffic) -> bool:
    first = islice(_answers(traffic), 1)
    return any(hop.exchange.status != 200 or len(served) > 1 for hop, served in first)


def _answers(traffic: Traffic) -> Iterator[tuple[Hop, list[Exchange]]]:
    """Each request of the framework that drew answers, with those."""
    start = 0
    for hop in traffic.seen.hops:
        own = traffic.seen.exchanges[start : (start := start + hop.calls)]
        if served := [each for each in own if each.answer is not None and each.status == 200]:
            yield hop, served


def _change(traffic: Traffic, hop: Hop, served: list[Exchange]) -> str | None:
    if hop.exchange.status != 200:
        return f"answered {hop.exchange.status} in place of the model's reply"
    if len(served) > 1:
        return "asked the model again"
    return _alteration(traffic, hop, served[0])


def _alteration(traffic: Traffic, hop: Hop, answer: Exchange) -> str | None:
    said, got = (
        _reply(traffic.trial.target.dialect, answer),
        _reply(GATEWAY_DIALECT, hop.exchange),
    )
    if got is None:
        return "sent a reply that is not whole"
    if said is None:
        return None
    if got.finish != said.finish:
        return (
            f"passed on a reply that ended in `{said.finish}` as one that ended in `{got.finish}`"
        )
    if said.finish == "refusal":  # each dialect has its own place for the words, or none
        return None
    ours, theirs = _contents(said), _contents(got)
    if len(ours) != len(theirs) or not all(map(_is_same, ours, theirs)):
        return "changed the reply's content"
    request = first_hop(traffic).request(hop.exchange)
    is_regular = ours and answer.finish == "stop" and not answer.irregular
    if request and is_regular and traffic.asker.slot == "output":
        wants_a_call = channel_under_test(request, traffic.asker).tool is not None
        if wants_a_call != bool(got.calls):
            return "gave the answer in another form than the one asked for"
    return None


def _reply(dialect: str, exchange: Exchange) -> Reply | None:
    try:
        return dialects.BY_NAME[dialect].read_reply(exchange.reply)
    except MalformedError:
        return None


def _contents(reply: Reply) -> list[str]:
    """A reply's arguments and its text alike, since a gateway may turn a call into text."""
    return [text for text in (*(call.arguments for call in reply.calls), reply.text) if text]


def _is_same(one: str, other: str) -> bool:
    """Whether two texts are the same JSON, whatever their spacing and order."""
    try:
        return one == other or _canonical(one) == _canonical(other)
    except (ValueError, RecursionError):
        return False


def _canonical(text: str) -> str:
    return json.dumps(json.loads(text), sort_keys=True)
