"""What all dialects need to write a reply: ids, usage, deltas, and JSON that keeps its bytes."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import blake2b

from arena.dialects.neutral import CannotCarryError, Reply, Request, Response
from arena.model import Call, Json

CREATED = 1_750_000_000  # a fixed time, so that the same input gives the same bytes
CHARACTERS_PER_TOKEN = 4
MAX_DELTAS = 8
SIGNATURE = "c2ltdWxhdGVkIHRoaW5raW5n"  # of a thinking block. Some SDKs decode it as base64

compact = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class Verbatim:
    """JSON text that `splice` writes as it is."""

    text: str


def splice(value: Json) -> str:
    if isinstance(value, Verbatim):
        return value.text
    if isinstance(value, dict):
        return "{" + ",".join(f"{compact(k)}:{splice(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(splice, value)) + "]"
    return compact(value)


def as_object(arguments: str, channel: str) -> Verbatim:
    """The arguments for a channel that holds a JSON object, and not a string with one inside."""
    from arena.scorer import parse_json  # late, since `arena --help` loads the registry

    try:
        is_object = isinstance(parse_json(arguments), dict)
    except ValueError as error:
        reason = error.msg if isinstance(error, json.JSONDecodeError) else error
        what = f"{channel} is a parsed JSON object, so it cannot hold invalid JSON ({reason})"
        raise CannotCarryError(what) from None
    if not is_object:
        raise CannotCarryError(f"{channel} is always a JSON object, and this value is not one")
    return Verbatim(escaped("[\ud800-\udfff]", arguments))  # UTF-8 has no lone surrogates


def escaped(characters: str, json_text: str) -> str:
    return re.sub(characters, lambda match: f"\\u{ord(match[0]):04x}", json_text)


def on_one_line(json_text: str) -> str:
    """The JSON with no line break. Some clients also break lines at Unicode's separators."""
    return escaped("[\x85\u2028\u2029]", re.sub("[\r\n]", " ", json_text))


def turn_id(request: Request, reply: Reply, salt: object = None) -> str:
    """Differs between the turns of a conversation: frameworks drop a message whose id repeats."""
    turn = ascii((request.messages, reply, salt))
    return blake2b(turn.encode(), digest_size=12).hexdigest()


def completed(request: Request, reply: Reply, turn: str) -> Reply:
    """The reply with an id for each call, and an estimate for any usage that it lacks."""
    asked = sum(_size(message.text, message.calls) for message in request.messages)
    asked += sum(
        len(s.name) + len(s.description) + len(compact(s.sent)) for _, s in request.schemas
    )
    return replace(
        reply,
        calls=tuple(
            call if call.id else replace(call, id=f"call_{turn}{index}")
            for index, call in enumerate(reply.calls)
        ),
        input_tokens=reply.input_tokens or tokens(asked),
        output_tokens=reply.output_tokens or tokens(_size(reply.text or "", reply.calls)),
    )


def deltas(text: str) -> list[str]:
    """Enough pieces to cut through keys and values, and few enough to stay fast."""
    size = max(CHARACTERS_PER_TOKEN, math.ceil(len(text) / MAX_DELTAS))
    return [text[start : start + size] for start in range(0, len(text), size)]


def event_stream(events: Iterable[str]) -> Response:
    return Response(200, "".join(events), "text/event-stream")


def named_event(fields: dict[str, Json]) -> str:
    return f"event: {fields['type']}\ndata: {compact(fields)}\n\n"


def _size(text: str, calls: Iterable[Call]) -> int:
    return len(text) + sum(len(call.tool) + len(call.arguments) for call in calls)


def tokens(characters: int) -> int:
    """An estimate."""
    return characters // CHARACTERS_PER_TOKEN + 1
