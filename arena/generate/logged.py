"""What a reply from production says to one schema, and what is wrong with it."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from arena import scorer
from arena.escaping import one_line
from arena.generate.saving import as_json
from arena.model import Call, Json, LoggedReply, ReplyCause, Schema, Turn
from arena.schema.tree import root_of
from arena.schema.values.shapes import shapes
from arena.scoring.validation import UncheckableError
from arena.traffic.tools import bare

LEAST_FIT = 0.5  # the share of a reply's members that a schema must name, if it is to be for that

_THOUGHT = re.compile(r"(?s)\A.*?</(think|thinking|reasoning|thought)>|\A\s*<think(ing)?>.*")
_NAME = re.compile(r"""["']([^"'\n]+)["']\s*:|\[\[ ## (\w+) ## \]\]""")
_OPENS = re.compile(r'\{\s*(["\']|\Z)|\A\s*\[')

WORDS: dict[ReplyCause, str] = {  # each after "a reply that"
    "refusal": "is a refusal",
    "withheld": "is empty, since the provider left out a malformed call",
    "cut": "is cut off at the token limit",
    "context": "is cut off at the end of the context window",
    "ended-early": "is a stream that ends before the provider has finished",
    "empty": "is empty",
    "prose": "is prose, with no JSON",
    "not-json": "is not valid JSON",
    "think-tag": "has <think> text before its JSON",
    "fence": "has its JSON in a Markdown fence",
    "in-prose": "has prose around its JSON",
    "no-call": "is text, where the request wants a tool call",
    "thinking": "has a thinking block before its answer",
    "valid": "is valid",
}


@dataclass(frozen=True)
class LoggedAnswer:
    """The part of a logged reply that answers one schema."""

    turn: Turn
    cause: ReplyCause
    what: str  # the cause in words, after "a reply that"
    value: str | None = None  # the JSON in it, whether or not that is valid
    pointer: str = ""  # into that, of the first part that breaks the schema
    keyword: str = ""  # that it breaks

    def because(self, cause: ReplyCause) -> "LoggedAnswer":
        return replace(self, cause=cause, what=WORDS[cause])


def as_meant_for(logged: LoggedReply, schema: Schema) -> LoggedReply:
    """The reply as plain text, if what looks like a response is the schema's own value."""
    found = scorer.extract_json(logged.log) if logged.text != logged.log or logged.problem else None
    names_members = any(_names_anywhere(schema))
    if not (found and found.step != "span" and names_members and fit(logged.log, schema) == 1):
        return logged
    as_text = LoggedReply(logged.log, logged.log)
    return replace(as_text, name=logged.name, file=logged.file, intended=logged.intended)


def answer_in(
    logged: LoggedReply, schema: Schema, calls: Collection[Call], key: str | None = None
) -> LoggedAnswer:
    """The likeliest of `calls`, or else the text. `key` is the member that may wrap the value."""
    call = max(calls, key=lambda each: fit(each.arguments, schema, key), default=None)
    text = call.arguments if call else logged.text or ""
    if key and (wrapped := re.match(rf'\s*\{{\s*"{re.escape(key)}"\s*:\s*', text)):
        inner = text[wrapped.end() :].rstrip()
        text = inner.removesuffix("}") if scorer.extract_json(text) else inner
    payload = _THOUGHT.sub("", text, count=1) if not _opens_as_json(text) else text
    found = scorer.extract_json(payload)
    if found and found.step == "span" and _is_open(payload):
        found = None
    is_bare = bool(call) or _opens_as_json(text) or bool(found and _is_json(text))
    turn = Turn(text, plain=not is_bare, finish=logged.finish, thinking=logged.thinking)
    if cause := _cause_of_no_value(logged, text, payload, has_json=bool(found)):
        finish = "length" if cause == "cut" else turn.finish
        return LoggedAnswer(replace(turn, finish=finish), cause, _words(cause, logged, payload))
    assert found
    value = found.value
    if key and isinstance(value, dict) and list(value) == [key]:
        value = value[key]
    cause = "thinking" if logged.thinking is not None else "valid"
    if payload != text or found.step != "whole":
        cause = "think-tag" if payload != text else "fence" if found.step == "fence" else "in-prose"
    answer = LoggedAnswer(turn, cause, WORDS[cause], as_json(value))
    with suppress(UncheckableError):
        for broken in scorer.mismatches(schema, value):
            where = f" at {broken.pointer}" if broken.pointer else ""
            what = f"breaks `{broken.keyword}`{where} ({one_line(broken.message, 100)})"
            return LoggedAnswer(turn, "keyword", what, answer.value, broken.pointer, broken.keyword)
    return answer


def as_valid(answer: LoggedAnswer) -> LoggedAnswer:
    """The answer with its value taken as valid, where a class accepts what its schema does not."""
    anything = LoggedReply("", answer.turn.answer, thinking=answer.turn.thinking)
    return replace(answer_in(anything, {}, ()), turn=answer.turn, value=answer.value)


def fit(text: str, schema: Schema, key: str | None = None) -> float:
    """The share of the text's members that the schema names. A text with none fits any schema."""
    payload = text if _opens_as_json(text) else _THOUGHT.sub("", text, count=1)
    found, own = scorer.extract_json(payload), _members(schema)
    value = found.value if found and not _is_open(payload) else None
    if key and isinstance(value, dict) and list(value) == [key]:
        value = value[key]
    if found and found.step == "whole" and not isinstance(value, dict) and not _NAME.search(text):
        with suppress(UncheckableError):  # a plain value, or a list of them
            return float(not own or scorer.is_valid(schema, value))
    if isinstance(value, dict) and own:
        names = set(map(bare, value))
    else:
        names = {bare("".join(groups)) for groups in _NAME.findall(payload)} - {bare(key or "")}
        own = set(map(bare, _names_anywhere(schema)))
    if names and not own:
        is_a_map = schema.get("type", "object") == "object" and "properties" not in schema
        return LEAST_FIT if is_a_map else 0
    return len(names & own) / len(names) if names else 1.0


def _cause_of_no_value(
    logged: LoggedReply, text: str, payload: str, *, has_json: bool
) -> ReplyCause | None:
    if logged.finish == "refusal":
        return "refusal"
    if logged.withheld:
        return "withheld"
    if logged.finish == "length":
        return "context" if "model_context_window_exceeded" in logged.log else "cut"
    if has_json:
        return None
    if logged.ends_early:
        return "ended-early"
    is_in_a_thought = text.lstrip().startswith("<think") and "</think" not in text
    if not logged.dialect and (_is_open(payload) or is_in_a_thought):
        return "cut"
    if not payload.strip():
        return "empty"
    return "not-json" if _OPENS.search(payload) else "prose"


def _words(cause: ReplyCause, logged: LoggedReply, payload: str) -> str:
    if cause == "cut" and not logged.dialect:
        return "breaks off, as one does at the token limit"
    if cause == "not-json" and (opening := _OPENS.search(payload)):
        try:
            scorer.parse_json(payload[opening.start() :])
        except ValueError as error:
            return f"{WORDS[cause]} ({getattr(error, 'msg', error)})"
    return WORDS[cause]


def _opens_as_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "[")) and not text.lstrip().startswith("[[ ##")


def _is_json(text: str) -> bool:
    found = scorer.extract_json(text)
    return bool(found and found.step == "whole")


def _is_open(text: str) -> bool:
    """Whether the text ends inside JSON that was sound so far."""
    if not (opening := _OPENS.search(text)):
        return False
    rest = text[opening.start() :].strip()
    try:
        json.JSONDecoder().raw_decode(rest)
    except json.JSONDecodeError as error:
        is_at_the_end = re.fullmatch(r"[\w.+\\-]*", rest[error.pos :])
        return error.msg.startswith("Unterminated string") or bool(is_at_the_end)
    except (RecursionError, ValueError):  # too deep, or too long a number
        pass
    return False


def _members(schema: Schema) -> set[str]:
    with suppress(UncheckableError):
        return {bare(name) for shape in shapes((root_of(schema),)) for name in shape.names}
    return set()


def _names_anywhere(schema: Json) -> Iterator[str]:
    if isinstance(schema, dict) and isinstance(schema.get("properties"), dict):
        yield from schema["properties"]
    if isinstance(schema, dict | list):
        for each in schema.values() if isinstance(schema, dict) else schema:
            yield from _names_anywhere(each)
