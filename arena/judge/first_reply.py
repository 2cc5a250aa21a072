"""The model's one reply in a `tool_call` trial, and what the entry made of it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from arena import dialects, scorer
from arena.dialects.neutral import Reply, Request
from arena.judge.traffic import Traffic
from arena.judge.values import leniently, without_defaults
from arena.model import Call, Evidence, Exchange, Json, Trial
from arena.traffic.channel import Channel, channel_under_test
from arena.traffic.complaints import Complaint, complaint_in
from arena.traffic.replies import in_our_names
from arena.traffic.tools import offered_tool

NOT_JSON = object()


@dataclass(frozen=True)
class GradedReply:
    """The model's first reply in a trial, read from its evidence."""

    trial: Trial
    seen: Evidence

    @cached_property
    def wire(self) -> Traffic:
        return Traffic(self.trial, self.seen)

    @cached_property
    def asked(self) -> list[Exchange]:
        return [x for x in self.seen.exchanges if not (x.local or x.retry)]

    @cached_property
    def exchange(self) -> Exchange | None:
        """The first exchange in which the model replied, even if the host withheld the reply."""
        return next(filter(_holds_a_reply, self.asked), None)

    @cached_property
    def channel(self) -> Channel | None:
        request = self.wire.request(self.exchange or self.asked[-1]) if self.asked else None
        return channel_under_test(request, self.wire.asker) if request else None

    @cached_property
    def complaint(self) -> Complaint | None:
        if self.exchange or not self.asked:
            return None
        complaint = complaint_in(self.asked[-1].status, self.asked[-1].reply)
        if self.trial.target.is_live or complaint.kind == "conversation":
            return complaint
        return replace(
            complaint, kind="rejected"
        )  # a simulated provider refuses by its rules alone

    @cached_property
    def reply(self) -> Reply:
        if self.exchange is None:
            return Reply()
        if self.exchange.status != 200:
            return Reply(
                complaint_in(self.exchange.status, self.exchange.reply).generation, withheld=True
            )
        return dialects.BY_NAME[self.trial.target.dialect].read_reply(self.exchange.reply)

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        """Each distinct call, but for those to a tool that the framework added."""
        case, request = self.trial.case, self.exchange and self.wire.request(self.exchange)
        if not self.exchange or not request:
            return ()
        if self.reply.withheld:
            return self._withheld_calls(request)
        ours = {tool.name for tool in case.tools}
        calls = list(dict.fromkeys(in_our_names(self.reply.calls, request, self.wire.asker)))
        if self.reply.finish == "length" and any(_is_start_of(calls[-1], c) for c in calls[:-1]):
            calls.pop()  # the model was repeating itself when it was cut off
        return tuple(c for c in calls if c.tool in ours or not offered_tool(request, c.tool))

    @cached_property
    def sent(self) -> Json:
        """The first call's arguments, as the model wrote them."""
        try:
            return scorer.parse_json(self.calls[0].arguments) if self.calls else NOT_JSON
        except ValueError:
            return NOT_JSON

    @cached_property
    def received(self) -> list[Json]:
        """What the body of the first call's tool ran with, each time."""
        name = self.calls[0].tool if self.calls else None
        return [self._as_meant(run) for run in self.seen.tool_runs if run.tool == name]

    @cached_property
    def was_repaired(self) -> bool:
        if len(self.calls) != 1 or not self.received:
            return False
        return not scorer.same(self.received[0], leniently(self.calls[0].arguments))

    @property
    def arguments(self) -> Json:
        """What is graded. A framework may rename or coerce on the way, and gets the credit."""
        return self.received[0] if self.was_repaired else self.sent

    def _withheld_calls(self, request: Request) -> tuple[Call, ...]:
        """The calls that a host quotes in its error, which only show how the call was bad."""
        case = self.trial.case
        quoted = in_our_names(_written_calls(self.reply.text or ""), request, self.wire.asker)
        schemas = {tool.name: tool.schema for tool in case.tools}
        for call in quoted:
            schema = schemas.get(call.tool)
            if schema is None or not scorer.is_valid(schema, leniently(call.arguments)):
                return (call,)
        return tuple(Call(tool.name, "") for tool in case.tools[:1])

    def _as_meant(self, run: Call) -> Json:
        """A run's arguments, less any None or default that a Python function filled in."""
        received = json.loads(run.arguments)
        if self.trial.entry.tools_in(self.trial.case) not in ("function", "class"):
            return received
        schema = next(tool.schema for tool in self.trial.case.tools if tool.name == run.tool)
        said = leniently(self.calls[0].arguments)
        kept = without_defaults(received, said, schema)
        if scorer.is_valid(schema, kept):
            return kept
        return without_defaults(received, _without_nulls(said), schema)


def _holds_a_reply(exchange: Exchange) -> bool:
    return (
        exchange.status == 200 or complaint_in(exchange.status, exchange.reply).kind == "bad_output"
    )


def _written_calls(text: str) -> tuple[Call, ...]:
    """A call as Llama writes it, or as JSON with a name and arguments."""
    if tagged := re.search(r"<function=([\w.-]+)>(.*?)</function>", text, re.DOTALL):
        return (Call(tagged[1], tagged[2]),)
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        written = json.loads(text)
        return (Call(str(written["name"]), json.dumps(written["arguments"])),)
    return ()


def _is_start_of(cut: Call, whole: Call) -> bool:
    return cut.tool == whole.tool and whole.arguments.startswith(cut.arguments)


def _without_nulls(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
