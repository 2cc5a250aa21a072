"""A trial's replies, told briefly: what the model said, and once, the envelope around it."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from arena.bodies import Body, as_text
from arena.dialects import BY_NAME
from arena.dialects.bedrock import event_stream
from arena.dialects.common import reading
from arena.model import CALL_CAP, Exchange, Json

# Members of a reply that its API's reference calls optional, and that say nothing of the answer.
_BOILERPLATE = {
    "openai-chat": {
        *("service_tier", "system_fingerprint", "logprobs", "annotations", "refusal"),
        *("prompt_tokens_details", "completion_tokens_details"),
    },
    "anthropic": {"stop_details", "cache_creation_input_tokens", "cache_read_input_tokens"},
    "openai-responses": {
        *("instructions", "max_output_tokens", "metadata", "previous_response_id", "reasoning"),
        *("store", "temperature", "top_p", "truncation", "user", "logprobs", "service_tier"),
    },
}
_REPLACED: dict[str, dict[str, Json]] = {
    "openai-chat": {"created": 1},
    "openai-responses": {"text": None, "tools": []},  # they echo the request, schemas and all
}
_IDS = ("id", "call_id", "responseId", "toolUseId")
_WORDS = ("content", "text", "refusal")
_ARGUMENTS = ("arguments", "input", "args")
_PARTS = {"message": "message", "delta": "delta", "tool_calls": "call", "output": "item"}
_USAGE = ("usage", "usageMetadata")


@dataclass(frozen=True)
class Variable:
    name: str


@dataclass(frozen=True)
class Numbered:
    """An id that ends in the request's number. Frameworks drop a message whose id repeats."""

    prefix: str


@dataclass(frozen=True)
class Retold:
    said: dict[str, Json]  # each thing that the model said, by its name in the script
    turns: list[Json]  # what differs from reply to reply, if anything does. The last one repeats
    parts: dict[str, Json]  # of the reply, by name. Each may hold `TURN`, and the last is the whole
    is_streamed: bool
    is_capped: bool  # the trial ended when its next request was refused


TURN = Variable("turn")


def retold(exchanges: Sequence[Exchange], dialect: str, *, asked_to_stream: bool) -> Retold | None:
    """None where the bytes themselves matter: a refusal, a stream's pieces, or odd JSON."""
    is_capped = len(exchanges) > CALL_CAP and exchanges[CALL_CAP].status == 400
    served = exchanges[:CALL_CAP] if is_capped else exchanges
    if asked_to_stream or {each.status for each in served} != {200}:
        return None
    streamed = {reading.is_stream(as_text(each.reply)) for each in served}
    if streamed != {False} and (streamed, dialect) != ({True}, "openai-chat"):
        return None
    try:
        whole = [_as_one_chunk(x.reply) if True in streamed else _parsed(x.reply) for x in served]
    except ValueError:
        return None
    teller = _Teller(dialect, is_numbered=len(exchanges) > 1)
    usage = {key: whole[0][key] for key in _USAGE if key in whole[0]}
    replies = [teller.brief(reply | usage) for reply in whole]
    while replies[1:] and replies[-1] == replies[-2]:
        replies.pop()
    reply, turns = _shared(replies) if replies[1:] else (replies[0], [])
    parts: dict[str, Json] = {}
    parts["reply"] = _flattened(reply, parts)
    return Retold(teller.said, turns, parts, True in streamed, is_capped)


def recorded(exchanges: Sequence[Exchange]) -> list[list[Json]]:
    """Each reply's status, content type and body as it was. A stream is given event by event."""
    replies: list[list[Json]] = []
    for each in exchanges:
        if isinstance(each.reply, bytes):
            replies.append([each.status, event_stream.CONTENT_TYPE, [each.reply]])
        elif reading.is_stream(each.reply):
            replies.append(
                [each.status, "text/event-stream", re.split("(?<=\n\n)(?=.)", each.reply)]
            )
        else:
            replies.append([each.status, "application/json", re.split("(?<=}\n)(?=.)", each.reply)])
    return replies or [[400, "application/json", ["{}"]]]


def literal(value: Json, plain: Callable[[Json], str], spread: str = "**") -> str:
    """As code. `plain` spells all that is no list, object or variable."""
    if isinstance(value, Variable):
        return value.name
    if isinstance(value, list):
        return f"[{', '.join(literal(item, plain, spread) for item in value)}]"
    if isinstance(value, dict):
        members = (
            spread + TURN.name if key is TURN else f"{plain(key)}: {literal(item, plain, spread)}"
            for key, item in value.items()
        )
        return f"{{{', '.join(members)}}}"
    return plain(value)


class _Teller:
    def __init__(self, dialect: str, *, is_numbered: bool) -> None:
        self.said: dict[str, Json] = {}
        self._dialect, self._is_numbered = dialect, is_numbered

    def brief(self, reply: Json) -> Json:
        self._ids = count(ord("a"))
        return self._brief(reply | _REPLACED.get(self._dialect, {}))

    def _brief(self, value: Json) -> Json:
        if isinstance(value, list):
            return [self._brief(item) for item in value]
        if not isinstance(value, dict):
            return value
        brief = {}
        for key, item in value.items():
            if key in _ARGUMENTS or (key in _WORDS and isinstance(item, str)):
                brief[key] = self._name_for(item)
            elif key in _IDS and isinstance(item, str):
                brief[key] = self._id(item)
            elif key not in _BOILERPLATE.get(self._dialect, ()):
                brief[key] = self._brief(item)
        return brief

    def _name_for(self, said: Json) -> Variable:
        known = (name for name, other in self.said.items() if repr(other) == repr(said))
        name = next(known, f"ANSWER_{len(self.said) + 1}" if self.said else "ANSWER")
        self.said[name] = said
        return Variable(name)

    def _id(self, recorded: str) -> Json:
        kind = re.match(r"[a-z]+[-_]|", recorded)
        prefix = f"{kind[0] if kind else ''}{chr(min(next(self._ids), ord('z')))}"
        return Numbered(prefix) if self._is_numbered else f"{prefix}1"


def _shared(values: list[Json]) -> tuple[Json, list[Json]]:
    """What they share, and the smallest part of each that holds all of their differences."""
    first = values[0]
    if isinstance(first, dict | list) and all(_keys(each) == _keys(first) for each in values):
        differing = [key for key in _keys(first) if any(v[key] != first[key] for v in values)]
        if len(differing) == 1:
            shared = first.copy()
            shared[differing[0]], turns = _shared([each[differing[0]] for each in values])
            return shared, turns
        if isinstance(first, dict) and len(first) > len(differing) + 1:
            shared = {key: item for key, item in first.items() if key not in differing}
            return shared | {TURN: TURN}, [{key: v[key] for key in differing} for v in values]
    return TURN, values


def _flattened(value: Json, parts: dict[str, Json], name: str = "") -> Json:
    """Moves the deep parts of a reply into `parts`, so that each can be read on a line or two."""
    if isinstance(value, list):
        return [_flattened(item, parts, name) for item in value]
    if not isinstance(value, dict):
        return value
    flat = {key: _flattened(item, parts, _PARTS.get(key, "")) for key, item in value.items()}
    if not name or name in parts:
        return flat
    parts[name] = flat
    return Variable(name)


def _keys(value: Json) -> list[Json]:
    if isinstance(value, list):
        return list(range(len(value)))
    return list(value) if isinstance(value, dict) else []


def _as_one_chunk(body: Body) -> Json:
    """For a framework that streams by itself, where the trial is not about a stream's pieces."""
    chunks = [_parsed(data) for data in reading.event_data(as_text(body)) if data != "[DONE]"]
    reply = BY_NAME["openai-chat"].read_reply(body)
    delta = {"role": "assistant", "refusal" if reply.finish == "refusal" else "content": reply.text}
    calls = [
        {"index": index, "id": call.id, "type": "function"}
        | {"function": {"name": call.tool, "arguments": call.arguments}}
        for index, call in enumerate(reply.calls)
    ]
    reasons = [choice["finish_reason"] for chunk in chunks for choice in chunk["choices"]]
    choice = {"index": 0, "delta": delta | ({"tool_calls": calls} if calls else {})}
    return chunks[-1] | {"choices": [choice | {"finish_reason": reasons[-1]}]}


def _parsed(body: Body) -> Json:
    """Raises ValueError unless writing the value again, in Python or JavaScript, gives the same."""

    def number(text: str) -> float:
        value = json.loads(text)
        if not math.isfinite(value) or abs(value) > 2**53 or str(value) != text:
            raise ValueError(text)
        return value  # type: ignore[no-any-return]

    def members(pairs: list[tuple[str, Json]]) -> Json:
        if len(dict(pairs)) < len(pairs) or "__proto__" in dict(pairs):
            raise ValueError(pairs)
        return dict(pairs)

    hooks = dict.fromkeys(("parse_float", "parse_int", "parse_constant"), number)
    value = json.loads(body, object_pairs_hook=members, **hooks)  # type: ignore[arg-type]
    if not isinstance(value, dict):
        raise ValueError(body)
    return value
