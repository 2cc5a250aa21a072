"""The recorded replies that a script's server sends again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from itertools import groupby

from arena.bodies import Body
from arena.dialects.bedrock import event_stream
from arena.dialects.common.reading import is_stream
from arena.model import Exchange

NUMBER = "<request number>"  # ends each id of a repeated reply: frameworks drop an id seen before

_ID = re.compile(r'("(?:id|call_id|item_id|responseId|toolUseId)":")([^"\\]+)')
_TOKEN_COUNT = re.compile(r'"\w*(?:[Tt]oken|eval_count)\w*":\d+')
_FEWEST_REPEATS = 3


@dataclass(frozen=True)
class RecordedReply:
    """One reply of a script's server, which is sent `times` in a row."""

    status: int
    body: Body
    times: int = 1

    @property
    def status_line(self) -> str:
        phrase = next((each.phrase for each in HTTPStatus if each == self.status), "Error")
        return f"{self.status} {phrase}"

    @property
    def content_type(self) -> str:
        if isinstance(self.body, bytes):
            return event_stream.CONTENT_TYPE
        return "text/event-stream" if is_stream(self.body) else "application/json"


def recorded_replies(exchanges: Sequence[Exchange], *, exact: bool) -> list[RecordedReply]:
    """The replies in order. Unless `exact`, one that is sent over and over is listed once."""
    if exact:
        replies = [RecordedReply(each.status, each.reply) for each in exchanges]
    else:
        replies = [r for _, alike in groupby(exchanges, _gist) for r in _listed_once(list(alike))]
    return replies or [RecordedReply(400, "{}")]


def _gist(exchange: Exchange) -> object:
    """The reply without its ids and token counts, which differ each time."""
    body = exchange.reply
    if isinstance(body, str):
        body = _TOKEN_COUNT.sub("", _ID.sub("", body))
    return exchange.status, exchange.answer, body


def _listed_once(alike: list[Exchange]) -> Iterator[RecordedReply]:
    first, second = alike[0].reply, str(alike[-1].reply)
    if len(alike) < _FEWEST_REPEATS:
        yield from (RecordedReply(each.status, each.reply) for each in alike)
        return
    if isinstance(first, str):  # an id that stays the same is part of the answer
        first = _ID.sub(lambda id_: id_[0] + ("" if f'{id_[0]}"' in second else NUMBER), first)
    yield RecordedReply(alike[0].status, first, len(alike))
