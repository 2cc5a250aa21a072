"""The scripted model. Its turns say what it answers, and it picks how from each request."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from arena.dialects.neutral import CannotCarryError, Reply, Request
from arena.model import CLOSING_ANSWER, RECEIPT, Call, Turn
from arena.server import enforce
from arena.server.recorder import Incoming, Recorder, Served
from arena.traffic.asker import Asker
from arena.traffic.channel import Channel, fill, fits, output_channel
from arena.traffic.tools import callable_tools, lifted_parameter, offered_tool

DRAFT = "I have all that I need."


@dataclass(frozen=True)
class ScriptedReply:
    reply: Reply
    answer: str | None = None  # set when the reply holds one of the script's answers
    irregular: bool = False
    constrained: bool = False


class Script:
    """A responder that answers with a case's turns, in order."""

    def __init__(self, turns: Sequence[Turn], asker: Asker, *, enforcing: bool) -> None:
        self._turns, self._asker, self._enforcing = turns, asker, enforcing
        self._position = 0
        self._requests = 0
        self._answered = False
        self._called_tool_under_test = False
        self._tool_has_run = False

    async def __call__(self, incoming: Incoming, recorder: Recorder) -> Served:
        self._tool_has_run |= recorder.tool_has_run
        said = self.next(incoming.request)
        response = incoming.dialect.write_reply(incoming.request, said.reply)
        return Served(response, said.answer, said.reply.finish, said.irregular, said.constrained)

    def next(self, request: Request) -> ScriptedReply:
        """Raises `CannotCarryError` when this request leaves no way to say the next turn."""
        self._requests += 1
        said = self._choose(request)
        self._answered |= said.answer is not None
        calls = tuple(
            replace(call, id=f"call_{self._requests}_{index}")
            for index, call in enumerate(said.reply.calls)
        )
        turn = self._turns[min(self._position, len(self._turns)) - 1]
        thinking = None if said.answer is None else turn.thinking
        return replace(said, reply=replace(said.reply, calls=calls, thinking=thinking))

    def _choose(self, request: Request) -> ScriptedReply:
        turn = self._turns[min(self._position, len(self._turns) - 1)]
        channel = output_channel(request, self._asker, turn.answer or "")
        if turn.answer is None:
            self._position += 1
            calls = self._calls(turn.calls, request, channel)
            # With no tools to call, a model goes straight to its answer.
            return ScriptedReply(calls) if calls else self._choose(request)
        if self._asker.slot == "tool":
            return self._arguments(turn, request, channel)
        if channel.envelope and channel.envelope.draft:
            return _draft(channel)
        self._position += 1
        return self._answer(turn, request, channel)

    def _answer(self, turn: Turn, request: Request, channel: Channel) -> ScriptedReply:
        scripted = answer = turn.answer or ""
        if turn.finish == "refusal":
            return ScriptedReply(Reply(answer, finish="refusal"), answer)
        has_wrapping = bool(channel.tool or channel.envelope)
        held = channel.strict and (not channel.tool or request.tool_choice == "required")
        if turn.plain and has_wrapping and not (self._enforcing and held):
            return ScriptedReply(Reply(answer, finish=turn.finish), answer, irregular=True)
        if self._enforcing and turn.finish == "stop":
            answer = enforce.constrained(answer, channel, request.model)
        beside = self._beside(turn, request, channel) if turn.calls else ()
        if channel.tool:
            reply = Reply(None, (*beside, Call(channel.tool, channel.wrap(answer))), turn.finish)
        else:
            reply = Reply(channel.wrap(answer), finish=turn.finish)
        return ScriptedReply(reply, answer, bool(beside), answer != scripted)

    def _beside(self, turn: Turn, request: Request, channel: Channel) -> tuple[Call, ...]:
        """The calls that share the answer's turn. After a first answer, they are optional."""
        reply = self._calls(turn.calls, request, channel) if channel.tool else None
        if reply is None and not self._answered:
            raise CannotCarryError(
                "the request allows no call to an ordinary tool"
                if channel.tool
                else "the entry takes its answer as text, and text beside a tool call is no answer"
            )
        return reply.calls if reply else ()

    def _arguments(self, turn: Turn, request: Request, channel: Channel) -> ScriptedReply:
        """Calls the tool under test until its body has run, and then ends the conversation."""
        name, scripted = self._asker.tools[0], turn.answer or ""
        tool = offered_tool(request, name)
        lifted = lifted_parameter(tool.meaning, self._asker.schema) if tool else None
        before, sent, after = _split(scripted, lifted)
        if tool and lifted and not before and fits(tool, sent):
            # It lacks the parameter, but is valid as the parameter's members, and so means those.
            before, after = f"{{{json.dumps(lifted)}: ", "}"
        if self._enforcing and tool and turn.finish == "stop":
            sent = enforce.constrained(sent, Channel("tool", tool, name), request.model)
        answer = before + sent + after
        reply = self._calls((*turn.calls, Call(name, sent)), request, channel, as_given=True)
        if reply is None and not self._called_tool_under_test:
            raise CannotCarryError("the request allows no call to the tool under test")
        # Remembered, since a request that names a stored response carries no history.
        self._tool_has_run |= any(RECEIPT in message.text for message in request.messages)
        if reply is None or self._tool_has_run:
            if channel.envelope and channel.envelope.draft:
                return _draft(channel)
            return ScriptedReply(self._answer(Turn(CLOSING_ANSWER), request, channel).reply)
        self._position += 1
        self._called_tool_under_test = True
        if turn.plain or turn.finish == "refusal":
            return ScriptedReply(
                Reply(scripted, finish=turn.finish), scripted, irregular=turn.plain
            )
        return ScriptedReply(
            replace(reply, finish=turn.finish), answer, constrained=answer != scripted
        )

    def _calls(
        self,
        calls: tuple[Call, ...],
        request: Request,
        channel: Channel,
        *,
        as_given: bool = False,
    ) -> Reply | None:
        """A reply that makes these calls, or None if the request leaves no way to."""
        if (envelope := channel.envelope) and envelope.call and self._asker.runs_tools:
            texts = (fill(envelope, envelope.call, call.arguments, call.tool) for call in calls)
            return Reply("\n".join(texts))
        made = []
        for call in calls:
            tool = offered_tool(request, call.tool)
            if tool is None or tool not in callable_tools(request):
                return None
            arguments = call.arguments
            if self._enforcing and not as_given:
                to_tool = Channel("tool", tool, tool.name)
                arguments = enforce.constrained(arguments, to_tool, request.model)
            made.append(Call(tool.name, arguments))
        return Reply(None, tuple(made))


def _split(arguments: str, parameter: str | None) -> tuple[str, str, str]:
    """The text before, of and after the object under `parameter`. By default, all is middle."""
    key = re.escape(json.dumps(parameter, ensure_ascii=False))
    match = parameter and re.fullmatch(
        rf"(?s)(\s*\{{\s*{key}\s*:\s*)(\{{.*\}})(\s*\}}\s*)", arguments
    )
    return (match[1], match[2], match[3]) if match else ("", arguments, "")


def _draft(channel: Channel) -> ScriptedReply:
    return ScriptedReply(Reply(channel.wrap(DRAFT)))
