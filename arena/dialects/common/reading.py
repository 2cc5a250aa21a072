"""Reading bytes that may be anything. Every flaw comes out as `MalformedError`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import ParamSpec, TypeVar

from arena.bodies import Body, as_text
from arena.dialects.neutral import MalformedError
from arena.model import Json, Schema

P = ParamSpec("P")
T = TypeVar("T")
Fields = dict[str, Json]

_DECODER = json.JSONDecoder()
_NOUNS: dict[type, str] = {
    str: "a string",
    dict: "an object",
    list: "an array",
    bool: "a boolean",
    int: "an integer",
}


def reader(read: Callable[P, T]) -> Callable[P, T]:
    """A body of the wrong shape trips a reader in many ways, which all mean the same."""

    @wraps(read)
    def guarded(*arguments: P.args, **named: P.kwargs) -> T:
        try:
            return read(*arguments, **named)
        except MalformedError:
            raise
        except KeyError as error:
            raise MalformedError(f"missing or unknown: {error}") from error
        except (AttributeError, IndexError, TypeError, ValueError, RecursionError) as error:
            raise MalformedError(f"the body has the wrong shape: {error}") from error

    return guarded


def endpoint(path: str) -> str:
    return path.partition("?")[0].rstrip("/")


def parse_object(body: Body) -> Fields:
    try:
        value = json.loads(as_text(body))
    except ValueError as error:
        raise MalformedError(f"the body is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise MalformedError("the body is not a JSON object")
    return value


def need(fields: Fields, key: str, kind: type[T]) -> T:
    value = fields.get(key)
    if not isinstance(value, kind):
        raise MalformedError(f"'{key}' must be {_NOUNS[kind]}")
    return value


def get(fields: Fields, key: str, kind: type[T]) -> T:
    """An optional field. Absent or null, it is the empty value of its kind."""
    return kind() if fields.get(key) is None else need(fields, key, kind)


def text_of(content: Json) -> str:
    """The words in a string, or in a list of content parts."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        raise MalformedError("content must be a string or an array")
    texts = (get(part, "text", str) or get(part, "refusal", str) for part in content)
    return "\n".join(filter(None, texts))


def parameters(fields: Fields, key: str) -> Schema:
    """A function that declares no parameters takes none."""
    if fields.get(key) is None:
        return {"type": "object", "properties": {}, "additionalProperties": False}
    return need(fields, key, dict)


def json_text(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def as_written(value: Json, key: str, body: str) -> str:
    """The bytes in `body` that gave `value` under `key`: parsing alone turns 1e3 into 1000.0."""
    plain = json_text(value)
    for match in re.finditer(rf'(?<!\\)"{key}"\s*:\s*(?=\{{)', body):
        try:
            found, end = _DECODER.raw_decode(body, match.end())
        except ValueError:
            continue
        if json_text(found) == plain:
            return body[match.end() : end]
    return plain


def is_stream(body: str) -> bool:
    return body.lstrip().startswith(("data:", "event:", "id:", "retry:", ":"))


def event_data(body: str) -> Iterator[str]:
    """The data of each server-sent event."""
    for event in re.sub(r"\r\n?", "\n", body).split("\n\n"):
        lines = [line[5:].strip() for line in event.split("\n") if line.startswith("data:")]
        if any(lines):
            yield "\n".join(lines)


def parse_reply(text: str) -> Fields:
    """One body or event of a reply. Providers report some errors in band, under status 200."""
    return without_error(parse_object(text))


def without_error(fields: Fields) -> Fields:
    if error := fields.get("error") or (fields.get("type") == "error" and fields):
        message = error.get("message", error) if isinstance(error, dict) else error
        raise MalformedError(f"the provider sent an error: {message}")
    return fields


class CutShortError(MalformedError):
    """A stream with no ending."""


def cut_short() -> MalformedError:
    return CutShortError("the reply ends before the provider said that it was finished")


def joined(texts: Iterable[str]) -> str | None:
    """The texts as one, or None if there are none."""
    every = list(texts)
    return "".join(every) if every else None


def thinking(fields: Fields) -> bool | None:
    """Whether `thinking` is switched on or off. With "adaptive", the model decides."""
    wanted = fields.get("thinking")
    kind = wanted.get("type") if isinstance(wanted, dict) else None
    return kind == "enabled" if kind in ("enabled", "disabled") else None
