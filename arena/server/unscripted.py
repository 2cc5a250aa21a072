"""A model with no script. It answers each request with a valid value of the schema in it."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from arena.dialects.neutral import CannotCarryError, Reply, Request
from arena.generate.places import Place, Places
from arena.model import Call, Json, Turn
from arena.schema.values.search import NOTHING
from arena.server.recorder import Incoming, Served
from arena.traffic.asks import Ask, answer_asked, must_call_a_tool
from arena.traffic.tools import callable_tools

PROSE = "This is a simulated reply."
THOUGHT = "This is simulated thinking."


class NoValidReplyError(CannotCarryError):
    """The message says what the user has to tell."""


def valid_reply(
    incoming: Incoming, output_tools: Collection[str] = (), examples: Sequence[Json] = ()
) -> Reply:
    place = answer_place(incoming, Places(examples), answer_asked(incoming.request, output_tools))
    return Reply(PROSE) if place is None else reply_at(place, valid_turn(place))


def answer_place(incoming: Incoming, places: Places, ask: Ask | None) -> Place | None:
    """The place whose value answers this request, or None if prose will do."""
    request = incoming.request
    if ask:
        return places.of(ask, request, incoming.dialect.name)
    if must_call_a_tool(request):
        raise NoValidReplyError(_only_real_tools(request))
    return None


def valid_turn(place: Place) -> Turn:
    if place.schema is None:
        return Turn("{}")
    if place.valid is NOTHING:
        raise NoValidReplyError(f"no valid value could be derived for {place.name}")
    return Turn(json.dumps(place.valid, ensure_ascii=False))


def reply_at(place: Place, turn: Turn) -> Reply:
    if turn.plain or turn.finish == "refusal":
        return Reply(turn.answer, finish=turn.finish, thinking=turn.thinking)
    channel = place.ask.channel
    text = channel.wrap(turn.answer or "")
    if channel.tool is None:
        return Reply(text, finish=turn.finish, thinking=turn.thinking)
    return Reply(None, (Call(channel.tool, text),), turn.finish, thinking=turn.thinking)


def with_thinking(request: Request, reply: Reply) -> Reply:
    """The reply, after a thinking block if the request asks for one."""
    is_owed = request.thinking_switch and reply.thinking is None
    return replace(reply, thinking=THOUGHT) if is_owed else reply


def refused(incoming: Incoming, why: str) -> Served:
    """A 400 that says why the model cannot answer. No SDK retries that status."""
    return Served(incoming.dialect.write_error(400, f"The simulated model cannot answer: {why}."))


def _only_real_tools(request: Request) -> str:
    names = ", ".join(tool.name for tool in callable_tools(request))
    return f"the request demands a call to one of {names}, and each may be real code"
