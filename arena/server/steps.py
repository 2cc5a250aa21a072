"""What a test's script can hold, beside the model's turns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from arena.model import Call, Json, Turn


@dataclass(frozen=True)
class Valid:
    """A valid value of whatever schema the request carries."""


@dataclass(frozen=True)
class HttpError:
    """The provider fails, in its dialect's own form."""

    status: int
    message: str = "The script says that this request fails."
    retry_after: float | None = None  # seconds, for the Retry-After header


VALID = Valid()
Said = str | Mapping[str, Json] | list[Json] | Turn | Valid


@dataclass(frozen=True)
class BrokenStream:
    """The connection closes halfway through this reply, streamed or not."""

    reply: Said = VALID


Scriptable = Said | HttpError | BrokenStream


def tool_call(name: str, arguments: str | Mapping[str, Json]) -> Turn:
    """A reply that calls one of the application's tools. Text goes as it is, JSON or not."""
    return Turn(calls=(Call(name, _text(arguments)),))


def as_turn(said: Said) -> Turn | Valid:
    return said if isinstance(said, Turn | Valid) else Turn(_text(said))


def _text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
