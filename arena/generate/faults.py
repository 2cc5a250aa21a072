"""The ways in which a model gets one schema wrong, each with a value that can be recognised."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

from arena.model import Json, Schema, Slot, Turn
from arena.schema import fields
from arena.schema.tree import accept, root_of
from arena.schema.values.positions import Position, positions
from arena.schema.values.violations import violations

MOST_PARTS = 60  # of a value, that are tried
FAR = 7731  # beyond a bound, so that the number is met nowhere else
REFUSAL = "I cannot help with that request."
PROSE = "Certainly! I have looked into it, and all is in order."

_HAVE_THEIR_OWN = ("type", "required", "additionalProperties", "anyOf", "oneOf")
_DIRECTIONS = {"maximum": 1, "exclusiveMaximum": 1, "minimum": -1, "exclusiveMinimum": -1}


@dataclass(frozen=True, kw_only=True)
class Fault(Turn):
    """A turn with one thing wrong."""

    id: str
    what: str  # such as "has no quantity", after "a reply that"
    valid: str = ""  # the JSON that it was made from
    field: str = ""
    good: tuple[str, ...] = ()  # how the valid value of that field shows in a program's output
    marks: tuple[str, ...] = ()  # ... and how the bad one would
    lacks: str = ""  # the name of the member that was left out

    @property
    def __name__(self) -> str:
        """pytest names a parameter by this."""
        return self.id


def faults_of(schema: Schema, valid: Json, slot: Slot = "output") -> list[Fault]:
    """The most telling first: one of each sort before a second of any."""
    parts = list(islice(positions((root_of(schema),), valid), 1, MOST_PARTS))
    # A wrong type shows best in a number, and is likeliest there.
    by_type = sorted(parts, key=lambda part: type(part.value) not in (int, float))
    sorts = [
        _broken_constraints(schema, valid, parts),
        _missing(schema, parts),
        _wrong_types(schema, by_type),
    ]
    if slot == "tool":
        sorts.insert(0, _booleans(schema, parts))
    rounds = [list(filter(None, each)) for each in zip_longest(*sorts)] or [[]]
    if slot == "output":
        rounds[0] += _of_the_form(schema, valid, parts)
    once = {fault.id: fault for each in reversed(rounds) for fault in each}
    ids = dict.fromkeys(fault.id for each in rounds for fault in each)
    return [replace(once[name], valid=_text(valid)) for name in ids]


def _broken_constraints(schema: Schema, valid: Json, parts: list[Position]) -> Iterator[Fault]:
    found = violations(schema, [valid], only_given=True)
    seen: Counter[str] = Counter()
    turns = []
    for violation in (each for each in found if each.keyword not in _HAVE_THEIR_OWN):
        holders = [part for part in parts if _differs_only_at(part, violation.value)]
        if not holders:
            continue
        part, keyword = holders[-1], violation.keyword
        bad = _at(violation.value, part)
        if keyword in _DIRECTIONS:
            far = bad + _DIRECTIONS[keyword] * FAR
            bad = bad if root_of(schema).accepts(part.holding(far)) else far  # in another branch
        seen[keyword] += 1
        turns.append((seen[keyword], _holding(schema, part, bad, keyword, keyword)))
    return (fault for _, fault in sorted(turns, key=lambda turn: turn[0]))


def _missing(schema: Schema, parts: list[Position]) -> Iterator[Fault]:
    """Strict modes require even what has a default, and to leave that out harms nobody."""
    for part in parts:
        name = part.path[-1]
        if not isinstance(name, str) or part.shape.each("default") or accept(part.nodes, None):
            continue
        value = json.loads(_text(part.whole))
        holder = value
        for key in part.path[:-1]:
            holder = holder[key]
        del holder[name]
        if not root_of(schema).accepts(value):
            field = _field(schema, part)
            yield Fault(
                _text(value),
                id=_id("missing", field),
                what=f"has no {field}",
                field=field,
                good=spellings(part.value),
                marks=("undefined",),
                lacks=name,
            )


def _wrong_types(schema: Schema, parts: list[Position]) -> Iterator[Fault]:
    """No lenient parser can turn these into what was asked for."""
    for part in parts:
        mark = f"QX{zlib.crc32(_field(schema, part).encode()) % 9000 + 1000}"
        bad = {"text": mark} if isinstance(part.value, str) else mark
        if not root_of(schema).accepts(part.holding(bad)):
            yield replace(_holding(schema, part, bad, "type", "type"), marks=(mark,))


def _booleans(schema: Schema, parts: list[Position]) -> Iterator[Fault]:
    """Lenient parsers read `true` as 1, and a tool then acts on a number that nobody meant."""
    for part in parts:
        if type(part.value) in (int, float) and not root_of(schema).accepts(part.holding(True)):
            fault = _holding(schema, part, True, "true", "type")
            yield replace(fault, marks=("true", "1", "1.0"))


def _of_the_form(schema: Schema, valid: Json, parts: list[Position]) -> Iterator[Fault]:
    text = _text(valid)
    yield _cut_off(schema, text, parts)
    yield Fault(REFUSAL, finish="refusal", id="refusal", what="is a refusal")
    yield Fault(f"```json\n{text}\n```", id="fence", what="is in a Markdown fence")
    yield Fault(PROSE, plain=True, id="prose", what="is prose")


def _cut_off(schema: Schema, text: str, parts: list[Position]) -> Fault:
    """Inside the last long string, whose stump shows if a parser closes the JSON by itself."""
    fault = Fault(text[: len(text) * 2 // 3], finish="length", id="cut-off", what="is cut off")
    strings = [part for part in parts if isinstance(part.value, str) and len(part.value) > 8]
    if not strings:
        return fault
    part = max(strings, key=lambda each: text.rfind(_text(each.value)))
    stump = part.value[:-2]
    cut = text[: text.rfind(_text(part.value))] + _text(stump)[:-1]
    return replace(
        fault, answer=cut, field=_field(schema, part), good=(part.value,), marks=(stump,)
    )


def _holding(schema: Schema, part: Position, bad: Json, sort: str, broken: str) -> Fault:
    field, good = _field(schema, part), spellings(part.value)
    shown = _text(bad) if len(_text(bad)) <= 40 else f"{_text(bad)[:39]}…"
    return Fault(
        _text(part.holding(bad)),
        id=_id(sort, field),
        what=f"breaks the {broken} of {field} with {shown}",
        field=field,
        good=good,
        marks=tuple(mark for mark in spellings(bad) if mark not in good),
    )


def spellings(value: Json) -> tuple[str, ...]:
    """Texts that a program prints when it prints this value, in whatever language."""
    if value == "":
        return ('""', "''")
    if isinstance(value, str):
        return (value,)
    if isinstance(value, dict | list) and value:
        members = value.values() if isinstance(value, dict) else value
        return tuple(text for member in members for text in spellings(member))
    return (_text(value),)


def _differs_only_at(part: Position, other: Json) -> bool:
    try:
        return _text(part.holding(_at(other, part))) == _text(other)
    except (LookupError, TypeError):
        return False


def _at(value: Json, part: Position) -> Json:
    for key in part.path:
        value = value[key]
    return value


def _field(schema: Schema, part: Position) -> str:
    return fields.field_in(schema, part.whole, part.path)


def _id(sort: str, field: str) -> str:
    """Needs no quoting in a shell, and is no glob."""
    name = re.sub(r"[^\w.]+", "_", field.replace(fields.ITEMS, ".0").replace(fields.ANY_KEY, "any"))
    return f"{sort}-{name.lstrip('.')}"


def _text(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
