"""The ways in which a model gets one schema wrong, for a check, an audit and a test alike."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from operator import getitem

from arena.generate.accepted import Acceptor, path_of
from arena.generate.plausible import MOST_PARTS, plausible
from arena.generate.saving import as_json
from arena.model import Json, Schema, Slot, Turn
from arena.schema import fields
from arena.schema.tree import root_of
from arena.schema.values.causes import causes_of, nodes_at
from arena.schema.values.positions import positions, replaced
from arena.schema.values.search import NOTHING
from arena.schema.values.violations import Violation, null_for_optional, violations_of
from arena.scoring.subschemas import JsonPath

FAR = 7731  # beyond a bound, so that the number is met nowhere else
REFUSAL = "I cannot help with that request."
PROSE = "Certainly! I have looked into it, and all is in order."

# The sorts of fault that are not named after the keyword that they break.
MISSING, TYPE, TRUE, NULL = "missing", "type", "true", "null"
_SORTS = {
    **dict.fromkeys(("required", "dependentRequired", "dependencies"), MISSING),
    **dict.fromkeys(("anyOf", "oneOf"), TYPE),
}
_RANKS = {TRUE: 0, MISSING: 2, TYPE: 3}  # any other keyword has 1
_DIRECTIONS = {"maximum": 1, "exclusiveMaximum": 1, "minimum": -1, "exclusiveMinimum": -1}
_OWN_CODE = ("value_error", "assertion_error")  # the kinds of objection that validators raise


@dataclass(frozen=True, kw_only=True)
class Fault(Turn):
    """A turn with one thing wrong."""

    id: str
    what: str  # such as "has no quantity", after "a reply that"
    valid: str = ""  # the JSON that it was made from
    field: str = ""
    path: JsonPath = ()  # of that field, in the value
    keyword: str = ""  # that it breaks. Empty where the reply's form is at fault
    pointer: str = ""  # of that keyword, in the schema
    bad: str = ""  # the JSON that stands at `path`, shortened
    intended: str | None = None  # the JSON that a correct repair gives, where there is one
    good: tuple[str, ...] = ()  # how the valid value of that field shows in a program's output
    marks: tuple[str, ...] = ()  # ... and how the bad one would
    lacks: str = ""  # the name of the member that was left out

    @property
    def sort(self) -> str:
        return _SORTS.get(self.keyword, self.keyword)

    @property
    def __name__(self) -> str:
        """pytest names a parameter by this."""
        return self.id


def valid_and_faults(
    schema: Schema,
    slot: Slot = "output",
    examples: Sequence[Json] = (),
    acceptor: Acceptor | None = None,
) -> tuple[Json, list[Fault]]:
    """One valid value and the faults made from it, or `NOTHING` and no faults.

    With an `acceptor`, the class accepts the value too. If it accepts none, the reasons are in
    `acceptor.objections`.
    """
    valid = plausible(schema, examples, acceptor)
    return valid, [] if valid is NOTHING else faults_of(schema, valid, slot, acceptor)


def faults_of(
    schema: Schema, valid: Json, slot: Slot = "output", acceptor: Acceptor | None = None
) -> list[Fault]:
    """The faults that can be recognised in a program's output. One of each sort comes first."""
    once: dict[str, Fault] = {}
    for fault in every_fault(schema, [valid], slot, each_use=True):
        if fault.id not in once and (plain := _recognisable(schema, valid, fault)):
            once[fault.id] = with_no_other_fault(plain, acceptor) if acceptor else plain

    def rank(fault: Fault) -> tuple[int, bool]:
        """A wrong type shows best in a number, and is likeliest there."""
        return _RANKS.get(fault.sort, 1), fault.sort == TYPE and not _is_a_number(valid, fault.path)

    found = sorted(once.values(), key=rank)
    if slot == "output":
        found += (replace(each, valid=as_json(valid)) for each in _faults_of_form(schema, valid))
    return _in_turns(found, lambda each: _RANKS.get(each.sort, 1) if each.keyword else each.id)


def every_fault(
    schema: Schema, valid: Sequence[Json], slot: Slot, *, each_use: bool = False
) -> list[Fault]:
    """A fault for each constraint that these values can break. One of each keyword comes first."""
    found = violations_of(schema, valid, each_use=each_use)
    if slot == "tool":  # arguments that are no object say least, so only if they are all
        found = [each for each in found if isinstance(each.value, dict)] or found
        found += _true_for_numbers(schema, found)
    found += filter(None, [null_for_optional(schema, valid[0])])
    return _in_turns((_fault(schema, each) for each in found), lambda fault: fault.keyword)


def with_no_other_fault(fault: Fault, acceptor: Acceptor) -> Fault:
    """The fault, with its other parts changed until the class's validators have no objection.

    A validator that sums a list would reject a repeated item for a reason of its own.
    """
    value, root = json.loads(fault.answer or ""), root_of(acceptor.schema)
    objections = acceptor.objections_to(value)
    if not objections or any(each["kind"] not in _OWN_CODE for each in objections):
        return fault

    def wrong_in(whole: Json) -> list[tuple[JsonPath, str, str]]:
        return [(each.path, each.keyword, each.message) for each in causes_of(root, whole)]

    own = wrong_in(value)
    if any(path_of(value, each) == own[0][0] for each in objections):
        return fault  # the class objects to that very place
    mended = acceptor.mended(value, lambda other: wrong_in(other) == own)
    return fault if mended is NOTHING else replace(fault, answer=as_json(mended), intended=None)


def spellings(value: Json) -> tuple[str, ...]:
    """Texts that a program prints when it prints this value, in whatever language."""
    if value == "":
        return ('""', "''")
    if isinstance(value, str):
        return (value,)
    if isinstance(value, dict | list) and value:
        members = value.values() if isinstance(value, dict) else value
        return tuple(text for member in members for text in spellings(member))
    return (as_json(value),)


def _fault(schema: Schema, violation: Violation) -> Fault:
    path, keyword = violation.path, violation.keyword
    field, sort = fields.field_in(schema, violation.base, path), _SORTS.get(keyword, keyword)
    fault = Fault(
        as_json(violation.value),
        id=_id(sort, field),
        what=f"has no {field}",
        valid=as_json(violation.base),
        field=field,
        path=path,
        keyword=keyword,
        pointer=violation.pointer,
        intended=violation.intended,
        good=spellings(_at(violation.base, path)),
    )
    if sort == MISSING:
        return replace(fault, marks=("undefined",), lacks=str(path[-1]))
    bad = _at(violation.value, path)
    shown = as_json(bad) if len(as_json(bad)) <= 40 else f"{as_json(bad)[:39]}…"
    what = f"breaks the {TYPE if sort in (TRUE, NULL) else sort} of {field} with {shown}"
    marks = tuple(mark for mark in spellings(bad) if mark not in fault.good)
    return replace(
        fault, what=what, bad=shown, marks=("true", "1", "1.0") if sort == TRUE else marks
    )


def _true_for_numbers(schema: Schema, found: Sequence[Violation]) -> list[Violation]:
    """Lenient parsers read `true` as 1, and a tool then acts on a number that nobody meant."""
    numbers = {each.path: each for each in found if _is_a_number(each.base, each.path)}
    tried = (
        replace(each, value=replaced(each.base, path, True), keyword=TRUE, intended=None)
        for path, each in numbers.items()
    )
    return [each for each in tried if not root_of(schema).accepts(each.value)]


def _recognisable(schema: Schema, valid: Json, fault: Fault) -> Fault | None:
    """The fault with a value that is met nowhere else, or None if it would leave no trace."""
    if not fault.path or fault.sort in (NULL, "additionalProperties"):
        return None
    root, path = root_of(schema), fault.path

    def holding(bad: Json) -> Fault | None:
        value = replaced(valid, path, bad)
        if root.accepts(value):  # in another branch
            return None
        return _fault(schema, Violation(value, fault.pointer, fault.keyword, path, base=valid))

    if fault.sort == MISSING:
        # Strict modes require even what has a default, and to leave that out harms nobody.
        has_a_default = any("default" in node.schema for node in nodes_at(root, valid, path))
        return None if has_a_default or root.accepts(replaced(valid, path, None)) else fault
    if fault.sort == TYPE:  # no lenient parser can turn this into what was asked for
        mark = f"QX{zlib.crc32(fault.field.encode()) % 9000 + 1000}"
        found = holding({"text": mark} if isinstance(_at(valid, path), str) else mark)
        return found and replace(found, marks=(mark,))
    if fault.keyword in _DIRECTIONS:
        near = _at(json.loads(fault.answer or ""), path)
        return holding(near + _DIRECTIONS[fault.keyword] * FAR) or fault
    return fault


def _faults_of_form(schema: Schema, valid: Json) -> Iterator[Fault]:
    yield _cut_off(schema, valid)
    yield Fault(REFUSAL, finish="refusal", id="refusal", what="is a refusal")
    yield Fault(f"```json\n{as_json(valid)}\n```", id="fence", what="is in a Markdown fence")
    yield Fault(PROSE, plain=True, id="prose", what="is prose")


def _cut_off(schema: Schema, valid: Json) -> Fault:
    """A reply cut in its last long string, whose stump shows if a parser closes the JSON."""
    text, parts = as_json(valid), islice(positions((root_of(schema),), valid), 1, MOST_PARTS)
    fault = Fault(text[: len(text) * 2 // 3], finish="length", id="cut-off", what="is cut off")
    strings = [part for part in parts if isinstance(part.value, str) and len(part.value) > 8]
    if not strings:
        return fault
    part = max(strings, key=lambda each: text.rfind(as_json(each.value)))
    stump, field = part.value[:-2], fields.field_in(schema, valid, part.path)
    cut = text[: text.rfind(as_json(part.value))] + as_json(stump)[:-1]
    return replace(fault, answer=cut, field=field, good=(part.value,), marks=(stump,))


def _in_turns(faults: Iterable[Fault], group_of: Callable[[Fault], object]) -> list[Fault]:
    """The first of each group, then the second of each, so that no group crowds out the rest."""
    seen: Counter[object] = Counter()
    turns = []
    for fault in faults:
        seen[group_of(fault)] += 1
        turns.append((seen[group_of(fault)], fault))
    return [fault for _, fault in sorted(turns, key=lambda turn: turn[0])]


def _is_a_number(value: Json, path: JsonPath) -> bool:
    return type(_at(value, path)) in (int, float)


def _at(value: Json, path: JsonPath) -> Json:
    return reduce(getitem, path, value)


def _id(sort: str, field: str) -> str:
    """Needs no quoting in a shell, and is no glob."""
    name = re.sub(r"[^\w.]+", "_", field.replace(fields.ITEMS, ".0").replace(fields.ANY_KEY, "any"))
    return f"{sort}-{name.lstrip('.')}" if name else sort
