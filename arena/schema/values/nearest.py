"""What a constrained decoder would have made of a reply: the nearest one that fits."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice

import json_repair

from arena import scorer
from arena.model import Json, Schema
from arena.schema import effort
from arena.schema.metaschema import malformed
from arena.schema.tree import Nodes, accept, root_of
from arena.schema.values import scalars
from arena.schema.values.search import MAX_SIZE, NOTHING, Search
from arena.schema.values.shapes import Shape, shapes, type_of
from arena.scoring.validation import UncheckableError

_MAX_REPAIRED = 20_000  # characters: mending broken JSON can take quadratic time
_NUMBER = re.compile(r"-?\d{1,300}(?:\.\d+)?")
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


def nearest(text: str, schema: Schema) -> str | None:
    """The text itself if it is bare, valid JSON. `None` when no valid value can be found."""
    return None if malformed(schema) else _nearest(text, (root_of(schema),))


def nearest_json(text: str) -> str:
    """The same for `json_object`, which promises an object and nothing about its members."""
    return nearest(text, {"type": "object"}) or "{}"


@lru_cache(maxsize=1024)
def _nearest(text: str, roots: Nodes) -> str | None:
    with suppress(ValueError):
        if accept(roots, scorer.parse_json(text)):
            return text
    value = NOTHING
    with effort.limited(), suppress(UncheckableError, RecursionError):
        value = _fit(_read(text), roots, Search())
    if value is NOTHING:  # forget a reply that cannot be checked
        value = _any_value(roots)
    if value is NOTHING:
        return None
    written = json.dumps(value, ensure_ascii=False)
    return written.encode(errors="backslashreplace").decode()  # lone surrogates


@lru_cache(maxsize=256)
def _any_value(roots: Nodes) -> Json:
    with effort.limited(), suppress(UncheckableError, RecursionError):
        return Search().first(roots)
    return NOTHING


def _read(text: str) -> Json:
    """The value that the text was meant to hold, or else the text."""
    text = _THINKING.sub("", text)
    if found := scorer.extract_json(text):
        return found.value
    with suppress(ValueError, RecursionError):
        return json.loads(text)  # NaN, or a key twice
    if len(text) <= _MAX_REPAIRED and re.search(r"[{\[]", text):
        with suppress(ValueError, RecursionError, AssertionError):
            return json_repair.loads(text) or text
    return text


def _fit(value: Json, nodes: Nodes, search: Search) -> Json:
    search.step()
    if accept(nodes, value):
        return value
    options: list[Json] = []
    for shape in shapes(nodes):
        fitting = (option for option in _changed(value, shape, search) if accept(nodes, option))
        options += islice(fitting, 1)
    if options:
        return max(options, key=lambda option: _likeness(value, option))
    return search.first(nodes)


def _changed(value: Json, shape: Shape, search: Search) -> Iterator[Json]:
    if shape.members is not None:
        yield from sorted(shape.members, key=lambda member: -_likeness(value, member))
        return
    for kind in sorted(shape.types, key=lambda kind: kind != type_of(value)):
        meant = _unwrapped(value, kind)
        if kind == "object":
            yield from _objects(meant if isinstance(meant, dict) else {}, shape, search)
        elif kind == "array" and meant is not None:
            yield _array(meant if isinstance(meant, list) else [meant], shape, search)
        elif kind == "string" and meant is not None:
            text = meant if isinstance(meant, str) else json.dumps(meant)
            spellings = (text, text.strip(), text.upper(), text.lower(), f"{text}Z")
            yield from (scalars.resized(s, *shape.span("Length")) for s in spellings)
            yield f"{text}T00:00:00Z"
        elif kind in ("integer", "number") and (number := _number(meant)) is not None:
            yield from islice(scalars.numbers(shape, whole=kind == "integer", near=number), 5)
        elif kind == "boolean" and meant is not None:
            yield str(meant).strip().lower() not in ("false", "no", "0", "")
        elif kind == "null" and str(meant).lower() in ("null", "none", "", "nan"):
            yield None


def _unwrapped(value: Json, kind: str) -> Json:
    if isinstance(value, str) and kind in ("object", "array"):
        value = _read(value)
    if isinstance(value, list) and value and kind != "array":
        return value[0]
    if isinstance(value, dict) and len(value) == 1 and kind != "object":
        (inner,) = value.values()
        return inner if kind != "array" or isinstance(inner, list) else value
    return value


def _objects(value: dict[str, Json], shape: Shape, search: Search) -> Iterator[Json]:
    if shape.names and not value.keys() & set(shape.names):
        inner = [v for v in value.values() if isinstance(v, dict) and v.keys() & set(shape.names)]
        value = inner[0] if inner else value
    spelled = {_plain(name): name for name in shape.required if name not in value}
    kept = {}
    for written, member in value.items():
        name = written if written in shape.names else spelled.get(_plain(written), written)
        nodes = shape.member(name)
        if not accept(shape.under("propertyNames"), name):
            continue
        if member is None and name not in shape.required and not accept(nodes, None):
            continue
        if (fitted := _fit(member, nodes, search)) is not NOTHING:
            kept[name] = fitted
    for name in shape.with_dependents([*shape.required, *kept]):
        if name not in kept:
            nodes = shape.member(name)
            kept[name] = None if nodes and accept(nodes, None) else search.first(nodes)
    if any(member is NOTHING for member in kept.values()):
        return
    yield kept
    optional = [name for name in kept if name not in shape.required]
    one_at_a_time = [[name] for name in reversed(optional)]
    longer_and_longer_tails = [optional[start:] for start in range(12, -1, -1)]
    for dropped in one_at_a_time + longer_and_longer_tails:
        yield {name: member for name, member in kept.items() if name not in dropped}
    for other in islice(search.of_kind(shape.nodes, shape, "object", full=False), 3):
        yield {**other, **kept}


def _array(value: list[Json], shape: Shape, search: Search) -> list[Json]:
    least, most = shape.span("Items")
    unique = any(shape.each("uniqueItems"))
    items: list[Json] = []

    def is_new(item: Json) -> bool:
        return item is not NOTHING and not (unique and any(scorer.same(item, i) for i in items))

    for item in value:
        if len(items) < most and is_new(fitted := _fit(item, shape.item(len(items)), search)):
            items.append(fitted)
    for index in range(len(items), min(least, MAX_SIZE)):
        items += islice(filter(is_new, search.values(shape.item(index))), 1)
    return items


def _number(value: Json) -> float | None:
    if isinstance(value, str):
        digits = _NUMBER.search(value.replace(",", ""))
        if digits is None:
            return None
        return float(digits[0]) if "." in digits[0] else int(digits[0])
    if isinstance(value, int):
        return int(value)
    return value if isinstance(value, float) and math.isfinite(value) else None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _likeness(value: Json, other: Json) -> float:
    """How alike two values are, from 0 to 1."""
    if scorer.same(value, other):
        return 1.0
    if isinstance(value, dict) and isinstance(other, dict):
        shared = sum(1 + 3 * _likeness(value[k], other[k]) for k in value if k in other)
        return shared / (4 * len(value) + len(other.keys() - value.keys()) / 4)
    if isinstance(value, list) and isinstance(other, list):
        return sum(map(_likeness, value, other)) / max(len(value), len(other))
    if type_of(other) in ("integer", "number") and (number := _number(value)) is not None:
        return 0.9 / (1 + float(min(abs(number - other), 1e300)))
    return 0.9 * SequenceMatcher(None, str(value).lower()[:200], str(other).lower()[:200]).ratio()
