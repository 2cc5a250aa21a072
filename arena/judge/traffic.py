"""Reads a trial's recorded requests and replies, for the judge of every kind of arena."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from arena import dialects
from arena.bodies import as_text
from arena.dialects.neutral import MalformedError, Message, Request
from arena.model import CALL_CAP, Evidence, Exchange, Raised, Trial
from arena.results import Feedback
from arena.traffic.asker import Asker
from arena.traffic.channel import Channel, channel_under_test
from arena.traffic.copies import Copy, copies_in

_REFUSED = (400, 422)
_NOT_A_FINDING = {"ImportError": "a package is missing"} | dict.fromkeys(
    ("ConnectionError", "ConnectError", "ReadError", "RemoteProtocolError"), "a connection failed"
)
_COMPLAINT = re.compile(
    r"error|invalid|not (a )?valid|fail|incorrect|mistake|exception|try again|could not|did not",
    re.I,
)


def _message(refused: Exchange) -> str:
    body = as_text(refused.reply)
    try:
        return str(json.loads(body)["error"]["message"]) or "refused"
    except (ValueError, LookupError, TypeError):
        return body or "refused"


@dataclass(frozen=True)
class Traffic:
    """A trial's exchanges, parsed in their dialect."""

    trial: Trial
    seen: Evidence

    @cached_property
    def asker(self) -> Asker:
        return Asker.of(self.trial.case, self.trial.entry)

    @cached_property
    def calls(self) -> int:
        return sum(not exchange.retry for exchange in self.seen.exchanges)

    @cached_property
    def answers(self) -> list[Exchange]:
        return [exchange for exchange in self.seen.exchanges if exchange.answer is not None]

    @property
    def hit_call_cap(self) -> bool:
        return max(self.calls, len(self.seen.hops)) > CALL_CAP

    @property
    def unforwarded(self) -> Exchange | None:
        """The last request, if a gateway answered it with an error, and asked no model."""
        last = self.seen.hops[-1] if self.seen.hops else None
        return last.exchange if last and not last.calls and last.exchange.status != 200 else None

    @property
    def gateway_refusal(self) -> str | None:
        last = self.unforwarded
        is_refused = last and last.status in _REFUSED and not (self.hit_call_cap or self.seen.error)
        return _message(last) if last and is_refused else None

    @property
    def refusal(self) -> str | None:
        """Why the last request was refused. A framework that found another way was not stopped."""
        if self.gateway_refusal:
            return f"the gateway refused: {self.gateway_refusal}"
        if not self.seen.exchanges or self.seen.exchanges[-1].status not in _REFUSED:
            return None
        if self.seen.exchanges[-1].answer is not None:  # the host refused the model's reply
            return None
        return _message(self.seen.exchanges[-1])

    @property
    def failure(self) -> Raised | None:
        """What was raised, or else what the framework reported before it had any answer."""
        if self.seen.exception or self.answers or not self.seen.reported:
            return self.seen.exception
        name, _, message = self.seen.reported[0].partition(": ")
        return Raised(name, message)

    @cached_property
    def error(self) -> str | None:
        """A failure of the harness, the environment or the network."""
        seen, raised = self.seen, self.failure
        if seen.error:
            return seen.error
        if seen.exchanges and seen.exchanges[-1].status not in (200, *_REFUSED):
            return f"the endpoint answered {seen.exchanges[-1].status}"
        if (last := self.unforwarded) and last.status not in _REFUSED:
            return f"the gateway answered {last.status}, and asked no model: {_message(last)}"
        if seen.hops and not seen.exchanges and not self.unforwarded:
            return "the gateway answered without asking the local provider"
        if raised is None:
            idle = not (seen.exchanges or seen.hops or seen.hung or seen.unsupported)
            return "the entry returned without asking the local provider" if idle else None
        why = next(filter(None, map(_NOT_A_FINDING.get, raised.causes)), None)
        return why and f"{why}: {raised.name}: {raised.message}"

    @property
    def raised_first(self) -> Raised | None:
        """What the framework raised before it sent the schema."""
        if not (self.seen.exchanges or self.seen.hops):
            return self.failure
        drafts = any(envelope.draft for envelope in self.trial.entry.envelopes)
        has_got_further = self.answers or self.refusal or self.seen.unsupported
        return self.failure if drafts and not has_got_further else None

    @property
    def unsupported(self) -> str | None:
        if raised := self.raised_first:
            when = "it sent the schema" if self.seen.exchanges else "any request"
            return f"the framework raised before {when}: {raised.name}: {raised.message}"
        return self.seen.unsupported

    @cached_property
    def channel(self) -> Channel | None:
        """The channel of the request that the first answer went to, or else of the last one."""
        exchanges = self.answers or self.seen.exchanges[-1:]
        request = self.request(exchanges[0]) if exchanges else None
        return channel_under_test(request, self.asker) if request else None

    @cached_property
    def copies(self) -> tuple[Channel | None, list[Copy]]:
        """The schema's copies in the first request that holds any, with its channel."""
        for request in filter(None, map(self.request, self.seen.exchanges[:3])):
            if found := copies_in(request, self.asker):
                return channel_under_test(request, self.asker), found
        return None, []

    def request(self, exchange: Exchange) -> Request | None:
        dialect = dialects.BY_NAME[self.trial.target.dialect]
        try:
            return dialect.read_request(exchange.path, exchange.request)
        except MalformedError:
            return None

    def feedback(self) -> tuple[Feedback, str] | None:
        """Whether the request after the first answer said what was wrong, and in what words."""
        if not self.answers:
            return None
        later = self.seen.exchanges[self.seen.exchanges.index(self.answers[0]) + 1 :]
        before, after = self.request(self.answers[0]), self.request(later[0]) if later else None
        if not before or not after:
            return None
        if before == after:
            return "same_request", ""
        old = Counter(self._lines(before.messages))
        added = "\n".join(Counter(self._lines(after.messages)) - old)
        continues = after.messages[: len(before.messages)] == before.messages
        # A prompt that was written anew is full of new words, so there it takes a complaint.
        told = added and (continues or _COMPLAINT.search(added))
        return ("told", added) if told else ("not_told", "")

    def _lines(self, messages: tuple[Message, ...]) -> list[str]:
        """What the framework wrote: not the model's own words, nor an ordinary tool's result."""
        results = [tool.result for tool in self.trial.case.tools if tool.result]
        answer = self.answers[0].answer or ""
        return [
            line
            for message in messages
            if message.role != "assistant"
            for line in message.text.splitlines()
            if line.strip() and line not in answer and not any(text in line for text in results)
        ]
