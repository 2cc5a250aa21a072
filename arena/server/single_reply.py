"""Responders for a case that asks the model once. The harness then ends the conversation."""

from dataclasses import replace

from arena.dialects.neutral import CannotCarryError, Reply
from arena.model import CLOSING_ANSWER, CLOSING_SCHEMA, Call, Trial, Turn
from arena.server import enforce
from arena.server.recorder import Incoming, Recorder, Responder, Served
from arena.server.script import Script
from arena.traffic.asker import Asker
from arena.traffic.channel import Channel
from arena.traffic.tools import offered_tool


class SingleReply:
    """A responder that passes on the model's first reply, and gives any later one itself."""

    def __init__(self, trial: Trial, model: Responder) -> None:
        self._asker, self._model = Asker.of(trial.case, trial.entry), model
        self._replied = False

    async def __call__(self, incoming: Incoming, recorder: Recorder) -> Served:
        asker, request, dialect = self._asker, incoming.request, incoming.dialect
        if not self._replied:
            if not all(offered_tool(request, name) for name in asker.tools):
                raise CannotCarryError("the request does not offer the tool as a function")
            served = await self._model(incoming, recorder)
            self._replied = served.response.status == 200 or served.answer is not None
            return served
        if asker.slot == "output":
            return Served(dialect.write_error(400, "This trial has had its reply."), local=True)
        closing = replace(asker, slot="output", schema=CLOSING_SCHEMA)
        said = Script([Turn(CLOSING_ANSWER)], closing, enforcing=False).next(request)
        return Served(dialect.write_reply(request, said.reply), local=True)


class VaryingModel:
    """A simulated model that does not always say the same: each repeat gets the next turn."""

    def __init__(self, trial: Trial, *, enforcing: bool) -> None:
        self._asker, self._enforcing = Asker.of(trial.case, trial.entry), enforcing
        self._turn = trial.case.turns[trial.repeat % len(trial.case.turns)]

    async def __call__(self, incoming: Incoming, recorder: Recorder) -> Served:
        turn = self._turn
        if self._asker.slot == "output":
            return await Script([turn], self._asker, enforcing=self._enforcing)(incoming, recorder)
        calls = tuple(self._call(call, incoming) for call in turn.calls)
        reply = Reply(turn.answer, calls, turn.finish)
        return Served(incoming.dialect.write_reply(incoming.request, reply), finish=turn.finish)

    def _call(self, call: Call, incoming: Incoming) -> Call:
        tool = offered_tool(incoming.request, call.tool)
        if tool is None:
            return call
        if self._enforcing:
            channel, model = Channel("tool", tool, tool.name), incoming.request.model
            return Call(tool.name, enforce.constrained(call.arguments, channel, model))
        return Call(tool.name, call.arguments)
