"""For a case that asks the model once: the harness ends the conversation, at no cost."""

from dataclasses import replace

from arena.dialects.channel import Channel, offered_tool
from arena.dialects.neutral import CannotCarryError, Reply
from arena.model import CLOSING_ANSWER, CLOSING_SCHEMA, Call, Trial, Turn
from arena.provider import enforce
from arena.provider.conversation import Answered, Conversation, Incoming, Responder
from arena.provider.script import Script
from arena.provider.scripted import Scripted


class SingleReply:
    def __init__(self, trial: Trial, model: Responder) -> None:
        self._trial, self._model = trial, model
        self._replied = False

    async def __call__(self, incoming: Incoming, conversation: Conversation) -> Answered:
        case, request, dialect = self._trial.case, incoming.request, incoming.dialect
        if not self._replied:
            if not all(offered_tool(request, tool.name) for tool in case.tools):
                raise CannotCarryError("the request does not offer the tool as a function")
            answered = await self._model(incoming, conversation)
            self._replied = answered.response.status == 200 or answered.answer is not None
            return answered
        if case.slot == "output":
            return Answered(dialect.write_error(400, "This trial has had its reply."), local=True)
        closing = replace(case, slot="output", schema=CLOSING_SCHEMA, turns=(Turn(CLOSING_ANSWER),))
        said = Script(closing, self._trial.entry, enforcing=False).next(request)
        return Answered(dialect.write_reply(request, said.reply), local=True)


class Simulated:
    """A model that does not always say the same: each repeat gets the case's next turn."""

    def __init__(self, trial: Trial, *, enforcing: bool) -> None:
        self._trial, self._enforcing = trial, enforcing
        self._turn = trial.case.turns[trial.repeat % len(trial.case.turns)]

    async def __call__(self, incoming: Incoming, conversation: Conversation) -> Answered:
        case, turn, request = self._trial.case, self._turn, incoming.request
        if case.slot == "output":
            alone = replace(case, turns=(turn,))
            script = Scripted(alone, self._trial.entry, enforcing=self._enforcing)
            return await script(incoming, conversation)
        if self._enforcing and (why := enforce.refusal(request, incoming.dialect)):
            return Answered(incoming.dialect.write_error(400, why))
        calls = tuple(self._call(call, incoming) for call in turn.calls)
        reply = Reply(turn.answer, calls, turn.finish)
        return Answered(incoming.dialect.write_reply(request, reply), finish=turn.finish)

    def _call(self, call: Call, incoming: Incoming) -> Call:
        tool = offered_tool(incoming.request, call.tool)
        if tool is None:
            return call
        if self._enforcing:
            channel, model = Channel("tool", tool, tool.name), incoming.request.model
            return Call(tool.name, enforce.constrained(call.arguments, channel, model))
        return Call(tool.name, call.arguments)
