"""Reads `--reply`: a model's text, or the response bodies and event streams in a log."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from arena.dialects import BY_NAME
from arena.dialects.bedrock import event_stream
from arena.dialects.common.reading import CutShortError, Fields, reader
from arena.dialects.logged import FORMS, Form
from arena.dialects.neutral import MalformedError, Reply
from arena.errors import bad_input
from arena.load.printed import values_in
from arena.load.sources.json_text import json_or_file
from arena.load.text import decode, names_a_file, read_bytes
from arena.model import Json, LoggedReply

FLAG = "--reply"
DEEPEST = 4  # levels of a log's record around a body
MOST_REPLIES = 50  # of one file

_FILE_NAME = re.compile(r"[\w./\\~:-]+\.(jsonl?|ndjson|txt|log|sse|md|bin)")
_PART_OF_A_BODY = re.compile(
    r"""["'](object["']:\s*["'](chat\.completion|response["'])|id["']:\s*["']chatcmpl-"""
    r"""|type["']:\s*["']message["'],\s*["']role|role["']:\s*["']assistant["'],\s*["']model"""
    r"""|candidates["']:\s*\[\s*\{\s*["']content["']:\s*\{\s*["'](parts|role))"""
)
_MODEL = re.compile(r'"(?:model|modelVersion|model_version)": "([^"]+)"')


def read_replies(arguments: Sequence[str]) -> list[LoggedReply]:
    """The replies in each argument, which is a text or the name of a file."""
    replies: list[LoggedReply] = []
    for number, argument in enumerate(arguments, 1):
        is_a_file = names_a_file(argument)
        name = Path(argument).name if is_a_file else f"reply {number}"
        if any(each.name.partition(" #")[0] == name for each in replies):
            name = f"{name} (reply {number})"
        text = _text_of(Path(argument)) if is_a_file else _checked(argument)
        found = _replies_in(text)
        if len(found) > MOST_REPLIES:
            what = f"has {len(found):,} replies, and the limit is {MOST_REPLIES}"
            raise bad_input(what, "keep those that failed.", file=argument if is_a_file else FLAG)
        for index, reply in enumerate(found, 1):
            own_name = f"{name} #{index}" if found[1:] else name
            replies.append(replace(reply, name=own_name, file=argument if is_a_file else FLAG))
    return replies


def replies_meaning(arguments: Sequence[str], intended: Sequence[str]) -> list[LoggedReply]:
    """The replies of `--reply`, each with its value from `--intended`."""
    meant = [json.dumps(json_or_file(text, "--intended")) for text in intended]
    return with_intended(read_replies(arguments), meant)


def with_intended(replies: Sequence[LoggedReply], meant: Sequence[str]) -> list[LoggedReply]:
    """The replies with the JSON of `--intended`: one for each, or one for all."""
    if not meant:
        return list(replies)
    if not replies or len(meant) not in (1, len(replies)):
        what = f"there are {len(meant)} --intended for {len(replies)} {FLAG}"
        raise bad_input(what, "give one for each reply, in the same order, or one for all.")
    return [replace(each, intended=meant[n % len(meant)]) for n, each in enumerate(replies)]


def _text_of(file: Path) -> str:
    data = read_bytes(file)
    if not (data.startswith(b"\0\0") and b":event-type" in data):
        return decode(data, file)
    lines = []  # of AWS's binary stream
    try:
        for kind, event in event_stream.events(data):
            is_wrapped = kind == "chunk"
            lines.append(
                b64decode(event["bytes"]).decode() if is_wrapped else json.dumps({kind: event})
            )
    except (ValueError, KeyError) as error:
        if not (lines and isinstance(error, CutShortError)):
            what = f"cannot be read as an event stream: {error}"
            raise bad_input(what, "save its bytes as they came.", file=file) from None
    return "\n".join(lines)


def _checked(text: str) -> str:
    if text != text.encode(errors="replace").decode():
        raise bad_input(f"{FLAG} is not UTF-8 text", "save it in a file as UTF-8, and name that.")
    if _FILE_NAME.fullmatch(text):
        raise bad_input("there is no such file", f"check the path after {FLAG}.", file=text)
    return text


def _replies_in(text: str) -> list[LoggedReply]:
    as_text, values = LoggedReply(text, text), list(values_in(text))
    try:
        replies = _replies_of(text, [each for value in values for each in _recognised(value)])
    except MalformedError as error:
        return [replace(as_text, problem=f"it cannot be read as a response: {error}")]
    if replies:
        return replies
    if len(values) == 1 and (message := _as_a_message(values[0])):
        dialect = "openai-chat" if message.calls else ""  # its text does not say why it ended
        return [LoggedReply(text, message.text, message.calls, message.finish, dialect=dialect)]
    if not values and _PART_OF_A_BODY.search(text):
        return [replace(as_text, problem="it has only a part of a response body")]
    if error_message := next(filter(None, map(_error_in, values)), None):
        return [replace(as_text, problem=f"it is the provider's error: {error_message}")]
    return [as_text]


def _recognised(value: Json, depth: int = 0) -> Iterator[tuple[Form, Fields]]:
    """The bodies and events that the value is, or that it holds as a log's record does."""
    if isinstance(value, dict):
        for form in FORMS:
            if form.is_body(value) or form.is_event(value):
                yield form, value
                return
    inner: Sequence[Json] = ()
    if isinstance(value, str):
        inner = [each for each in values_in(value) if not isinstance(each, str)]
    elif isinstance(value, dict | list):
        inner = list(value.values()) if isinstance(value, dict) else value
    found = [one for each in inner if depth < DEEPEST for one in _recognised(each, depth + 1)]
    # An SDK's own event may hold a chunk, and a body of all that has come so far.
    yield from [(form, each) for form, each in found if form.is_event(each)] or found


@reader
def _replies_of(text: str, found: Sequence[tuple[Form, Fields]]) -> list[LoggedReply]:
    replies: list[LoggedReply] = []
    events: list[Fields] = []
    for index, (form, fields) in enumerate(found, 1):
        if form.is_body(fields):
            logged = _logged(text, form, form.read_body(fields), [fields])
            if logged not in replies:  # an SDK's last event may repeat its stream as a body
                replies.append(logged)
            continue
        events.append(fields)
        has_ended = bool(form.is_last(fields))
        if has_ended or index == len(found) or found[index][0] is not form:
            logged, events = _logged(text, form, form.read_events(events), events), []
            if has_ended or logged.text or logged.calls or not replies:  # or it trails the last
                replies.append(replace(logged, ends_early=not (has_ended or "[DONE]" in text)))
    return replies


def _logged(text: str, form: Form, reply: Reply, parts: Sequence[Fields]) -> LoggedReply:
    model = _MODEL.search(json.dumps(parts))
    return LoggedReply(
        text,
        reply.text,
        reply.calls,
        reply.finish,
        reply.thinking,
        dialect=form.dialect,
        model=model[1] if model else "",
        withheld=reply.withheld,
    )


def _as_a_message(value: Json) -> Reply | None:
    """What a chat completion's message says, where that was logged alone."""
    if isinstance(value, dict) and value.get("role") == "assistant" and "refusal" in value:
        with suppress(MalformedError):
            return BY_NAME["openai-chat"].read_reply(json.dumps({"choices": [{"message": value}]}))
    return None


def _error_in(value: Json) -> str | None:
    error = value.get("error") if isinstance(value, dict) else None
    is_an_apis = isinstance(error, dict) and error.keys() & {"type", "code", "status"}
    return str(error["message"]) if error and is_an_apis and "message" in error else None
