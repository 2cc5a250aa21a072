"""The model that a user's own code asks, in an audit or a check.

It answers validly, but for one fault at one place.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from arena.dialects.logged import unfinished
from arena.dialects.neutral import CannotCarryError, Reply, Request
from arena.generate.places import Place, Places
from arena.model import Turn
from arena.server import unscripted
from arena.server.recorder import Incoming, Recorder, Served
from arena.traffic.asks import RequestAsks
from arena.traffic.tools import last_result
from arena.traffic.wording import complains


@dataclass(frozen=True)
class Played:
    """The turns for one place, in a run where the model thinks only if a turn says so."""

    place: str
    turns: tuple[Turn, ...]  # with none, it answers validly
    ends_early: bool = False  # a stream of the first has no ending


class AuditedModel:
    """The model for one run of an application. With no `case_id`, every reply is valid."""

    def __init__(
        self,
        places: Places,
        case_id: str | None,
        read: Callable[[Incoming], RequestAsks],
        played: Played | None = None,
    ) -> None:
        self._places, self._case_id, self._read = places, case_id, read
        self._played = played
        self._last_called: Place | None = None
        self._replies = 0
        self.answered: Counter[str] = Counter()  # by place
        self.last_place = ""  # of the latest reply
        self.first_sent: dict[str, int] = {}  # for each place, the call that first carried it
        self.served_the_fault = False
        self.stuck: str | None = None  # why a request could get no valid reply

    async def __call__(self, incoming: Incoming, recorder: Recorder) -> Served:
        asked = self._read(incoming)
        for ask in asked.every:
            place = self._places.of(ask, incoming.request, incoming.dialect.name)
            self.first_sent.setdefault(place.name, recorder.calls - 1)
        try:
            return self._answer(incoming, asked)
        except unscripted.NoValidReplyError as error:
            self.stuck = self.stuck or str(error)
            return unscripted.refused(incoming, str(error))

    def _answer(self, incoming: Incoming, asked: RequestAsks) -> Served:
        place = self._last_called = self._tool_to_call(incoming, asked)
        place = place or unscripted.answer_place(incoming, self._places, asked.answer)
        if place is None:
            return self._written(incoming, Reply(unscripted.PROSE))
        turn = self._turn(place)
        breaks_off = self._breaks_off(place, turn) and incoming.request.stream
        if breaks_off:
            turn = replace(turn, finish="length")  # so that a call's arguments may be partial
        try:
            served = self._written(incoming, unscripted.reply_at(place, turn))
        except CannotCarryError:
            if turn.finish != "length":
                raise
            # An API that parses a call's arguments hands over none of those that were cut off.
            turn = replace(turn, answer="{}")
            served = self._written(incoming, unscripted.reply_at(place, turn))
        if breaks_off:
            served = replace(served, response=unfinished(served.response))
        self.answered[place.name] += 1
        self.last_place = place.name
        return replace(served, answer=turn.answer, finish=turn.finish)

    def _tool_to_call(self, incoming: Incoming, asked: RequestAsks) -> Place | None:
        """The next tool to call: each once, and again after bad arguments that got an error."""
        request = incoming.request
        for ask in asked.to_call:
            place = self._places.of(ask, request, incoming.dialect.name)
            if not self.answered[place.name] or self._tries_again(place, request):
                return place
        return None

    def _tries_again(self, place: Place, request: Request) -> bool:
        turns = self._script(place)
        if place is not self._last_called or not turns:
            return False
        has_turns_left = len(turns) == 1 or self.answered[place.name] < len(turns)
        return has_turns_left and complains(last_result(request) or "")

    def _turn(self, place: Place) -> Turn:
        if not (turns := self._script(place)):
            return unscripted.valid_turn(place)
        self.served_the_fault = True
        return turns[min(self.answered[place.name], len(turns) - 1)]

    def _breaks_off(self, place: Place, turn: Turn) -> bool:
        return bool(self._played and self._played.ends_early) and (turn,) == self._script(place)[:1]

    def _script(self, place: Place) -> tuple[Turn, ...]:
        if self._played and self._played.place == place.name:
            return self._played.turns
        if self._case_id is None or not self._case_id.startswith(f"{place.name}:"):
            return ()
        return next((case.turns for case in place.cases if case.id == self._case_id), ())

    def _written(self, incoming: Incoming, reply: Reply) -> Served:
        self._replies += 1
        if not self._played:
            reply = unscripted.with_thinking(incoming.request, reply)
        calls = tuple(replace(call, id=f"call_{self._replies}") for call in reply.calls)
        return Served(incoming.dialect.write_reply(incoming.request, replace(reply, calls=calls)))
