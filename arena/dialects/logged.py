"""Each dialect's replies as a log keeps them: parsed, and perhaps without their ending.

A form is told by several of its own words together, so that a model's answer does not pass for one.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from arena.dialects import BY_NAME
from arena.dialects.bedrock import event_stream
from arena.dialects.common.reading import CutShortError, Fields
from arena.dialects.neutral import Reply, Response
from arena.model import Json

_ANTHROPIC_EVENT = re.compile(r"message_(start|delta)|content_block_(start|delta|stop)")
_BEDROCK_EVENT = re.compile(r"message(Start|Stop)|contentBlock(Start|Delta|Stop)")
_GATEWAY_EVENT = re.compile(r"stream-start|(text|tool-input)-(start|delta|end)")
_ENDING = re.compile(
    r'"finish_reason":"|"done":true|"type":"(message_delta|response\.incomplete|finish)"'
)


@dataclass(frozen=True)
class Form:
    """How to tell one dialect's bodies and events from any other JSON."""

    dialect: str
    is_body: Callable[[Fields], object]
    is_event: Callable[[Fields], object]
    is_last: Callable[[Fields], object]  # the event that says why the reply ended
    ending: Callable[[Sequence[Fields]], list[Fields]]  # events that would end these

    def read_body(self, body: Fields) -> Reply:
        return BY_NAME[self.dialect].read_reply(json.dumps(body))

    def read_events(self, events: Sequence[Fields]) -> Reply:
        """What a stream says, as far as it goes."""
        try:
            return self._read_whole(events)
        except CutShortError:
            return self._read_whole([*events, *self.ending(events)])

    def _read_whole(self, events: Sequence[Fields]) -> Reply:
        read = BY_NAME[self.dialect].read_reply
        if self.dialect == "bedrock":
            return read(b"".join(event_stream.frame(*e) for each in events for e in each.items()))
        if self.dialect == "ollama":
            return read("\n".join(map(json.dumps, events)))
        return read("".join(f"data: {json.dumps(each)}\n\n" for each in events))


def unfinished(stream: Response) -> Response:
    """A stream that arena wrote as cut at the limit, less the events that say so."""
    body = stream.body
    if isinstance(body, bytes):
        frames = [event_stream.frame(*event) for event in event_stream.events(body)]
        return replace(stream, body=b"".join(frames[:-2]))
    if ending := _ENDING.search(body):
        gap = "\n\n" if "\n\n" in body else "\n"
        return replace(stream, body="".join(body[: ending.start()].rpartition(gap)[:2]))
    return replace(stream, body=body.replace(',"finishReason":"MAX_TOKENS"', ""))


def _at(value: Json, *path: str | int) -> Json:
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def _type(fields: Fields) -> str:
    return str(fields.get("type"))


def _has_a_choice(fields: Fields, holder: str) -> bool:
    choice = _at(fields, "choices", 0)
    is_named = str(fields.get("object")).startswith("chat.completion")
    has_its_words = isinstance(choice, dict) and ("finish_reason" in choice or "index" in choice)
    return isinstance(_at(choice, holder), dict) and (is_named or has_its_words)


def _gemini_reason(fields: Fields) -> Json:
    first = _at(fields, "candidates", 0)
    feedback = fields.get("promptFeedback") or fields.get("prompt_feedback")
    reasons = [_at(first, "finishReason"), _at(first, "finish_reason")]
    reasons += [_at(feedback, "blockReason"), _at(feedback, "block_reason")]
    return next((each for each in reasons if isinstance(each, str) and each.isupper()), None)


def _responses_ending(events: Sequence[Fields]) -> list[Fields]:
    """The last event of the Responses API repeats the whole output, so this one has to as well."""
    items: dict[int, Fields] = {}
    for event in events:
        kind, index = _type(event).removeprefix("response."), event.get("output_index", 0)
        if kind in ("output_item.added", "output_item.done"):
            items[index] = dict(event["item"])
        elif kind == "function_call_arguments.delta":
            items[index]["arguments"] += event["delta"]
        elif kind in ("output_text.delta", "refusal.delta"):
            field = "refusal" if kind == "refusal.delta" else "text"
            part = {"type": kind.removesuffix(".delta"), field: event["delta"]}
            item = items.setdefault(index, {"type": "message", "content": []})
            item["content"] = [*item["content"], part]
    return [{"type": "response.completed", "response": {"output": list(items.values())}}]


_GATEWAY_ENDING = {"type": "finish", "finishReason": "stop"}

FORMS = (
    Form(
        "openai-chat",
        lambda body: _has_a_choice(body, "message"),
        lambda event: _has_a_choice(event, "delta"),
        lambda event: _at(event, "choices", 0, "finish_reason"),
        lambda events: [{"choices": [{"finish_reason": "stop"}]}],
    ),
    Form(
        "openai-responses",
        lambda body: body.get("object") == "response" and isinstance(body.get("output"), list),
        lambda event: (
            _type(event).startswith("response.")
            and event.keys() & {"sequence_number", "response", "output_index", "item_id"}
            and _type(event) != "response.failed"
        ),
        lambda event: _type(event) in ("response.completed", "response.incomplete"),
        _responses_ending,
    ),
    Form(
        "anthropic",
        lambda body: (
            (body.get("type"), body.get("role")) == ("message", "assistant")
            and isinstance(body.get("content"), list)
            and "stop_reason" in body
        ),
        lambda event: _ANTHROPIC_EVENT.fullmatch(_type(event)),
        lambda event: _type(event) == "message_delta",
        lambda events: [{"type": "message_stop"}],
    ),
    Form(
        "gemini",
        lambda body: False,  # which is a stream of one event
        lambda event: (
            _gemini_reason(event) or _at(event, "candidates", 0, "content", "role") == "model"
        ),
        _gemini_reason,
        lambda events: [{"candidates": [{"finishReason": "STOP"}]}],
    ),
    Form(
        "bedrock",
        lambda body: _at(body, "output", "message", "role") and "stopReason" in body,
        lambda event: (
            len(event) == 1
            and all(_BEDROCK_EVENT.fullmatch(k) and isinstance(v, dict) for k, v in event.items())
        ),
        lambda event: "messageStop" in event,
        lambda events: [{"messageStop": {"stopReason": "end_turn"}}],
    ),
    Form(
        "ollama",
        lambda body: False,
        lambda event: (
            event.keys() >= {"model", "created_at"}
            and isinstance(event.get("done"), bool)
            and event.keys() & {"message", "response"}
        ),
        lambda event: event["done"],
        lambda events: [{"done": True}],
    ),
    Form(
        "ai-gateway",
        lambda body: (
            isinstance(body.get("content"), list)
            and "finishReason" in body
            and _at(body, "usage", "inputTokens") is not None
        ),
        lambda event: (
            _GATEWAY_EVENT.fullmatch(_type(event))
            or (_type(event) == "tool-call" and "toolCallId" in event)
            or (_type(event) == "finish" and event.keys() >= {"finishReason", "usage"})
        ),
        lambda event: _type(event) == "finish",
        lambda events: [_GATEWAY_ENDING | {"usage": {"inputTokens": 0, "outputTokens": 0}}],
    ),
)
