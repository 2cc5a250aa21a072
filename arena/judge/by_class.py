"""Judges a reply by the class that an entry was handed, which can accept, reject or change it."""

import json
from collections.abc import Mapping, Sequence

from arena import scorer
from arena.judge.values import Received, without_defaults
from arena.model import Case, Evidence, Exchange, Json, Reading, Schema
from arena.schema.tree import root_of
from arena.schema.values import causes
from arena.scorer import Score
from arena.worker.readings import VARIES

_ABSENT = object()
# Each of these can be broken in several ways at one place, and only its message tells which.
_MANY_SIDED = ("anyOf", "oneOf", "required", "dependentRequired", "additionalProperties")


def reading_of(seen: Evidence, answer: str | None) -> Reading | None:
    """What the class makes of an answer, or None for one that no script held."""
    found = scorer.extract_json(answer or "") if seen.readings else None
    return seen.readings.get(json.dumps(found.value)) if found else None


def users_class_rejects(seen: Evidence, answer: str | None) -> str | None:
    reading = reading_of(seen, answer) if seen.users_class else None
    return reading["objections"][0]["message"] if reading and "objections" in reading else None


def score(
    schema: Schema,
    seen: Evidence,
    got: Received,
    answers: Sequence[Exchange],
    intended: str | None,
    *,
    is_function: bool,
) -> Score | None:
    """The score by the user's own class, or None where that adds nothing to the schema's."""
    if not seen.users_class or got.is_nothing:
        return None
    if (found := scorer.extract_json(got.value) if got.is_text else got) is None:
        return None
    value = found.value
    served = [x for x in reversed(answers) if x.finish != "refusal"]
    for answer in [*(x.answer for x in served), intended]:
        reading, said = reading_of(seen, answer), scorer.extract_json(answer or "")
        if reading is None or said is None:
            continue
        if objection := users_class_rejects(seen, answer):
            if scorer.same(value, said.value) and scorer.is_valid(schema, value):
                return Score(valid=False, faithful=True, problems=(f"the class: {objection}",))
            continue
        # Text goes through no class, and a function is ours: it lacks the class's validators.
        as_said = [said.value] if got.is_text or is_function else []
        forms = [*map(json.loads, reading["forms"]), *as_said]
        if _stands_for(value, said.value, forms, reading["aliases"]):
            return None if still_breaks(schema, said.value, value) else Score(True, True)
    if served and served[0].constrained and (said := scorer.extract_json(served[0].answer or "")):
        # The class never saw this one beforehand, so only the reply's own fault can be told.
        return None if still_breaks(schema, said.value, value) else Score(True, True)
    return None


def made_class_explains(
    schema: Schema, seen: Evidence, answer: str | None, got: Received | None
) -> bool:
    """Whether a class made from the schema does the same to a valid reply by itself."""
    reading = None if seen.users_class else reading_of(seen, answer)
    if reading is None:
        return False
    if "objections" in reading:
        return True
    made = json.loads(reading["value"])
    return got is not None and scorer.same(without_defaults(got.value, made, schema), made)


def made_class_spoils_a_repair(case: Case, seen: Evidence, got: Received) -> bool:
    """Whether the caller has what a class made from the schema leaves of the correct repair."""
    reading = None if seen.users_class else reading_of(seen, case.intended)
    if reading is None or "objections" in reading:
        return False
    is_whole = scorer.same(json.loads(reading["value"]), scorer.parse_json(case.intended or ""))
    return not is_whole and made_class_explains(case.schema, seen, case.intended, got)


def keeps_the_fault(case: Case, value: Json, *, rejected: bool) -> bool:
    """Whether the value still has what was wrong with the script's first answer."""
    if (said := scorer.extract_json(case.first_answer or "")) is None:
        return False
    if isinstance(value, str) and value != said.value and (found := scorer.extract_json(value)):
        value = found.value
    if rejected and scorer.same(value, said.value):
        return True
    return value is not None and still_breaks(case.schema, said.value, value)


def still_breaks(schema: Schema, said: Json, value: Json) -> bool:
    """Whether the caller's value has a fault of the reply's, and not only another."""

    def faults(each: Json) -> set[tuple[Json, ...]]:
        found = causes.causes_of(root_of(schema), each)
        return {(f.path, f.keyword, f.message if f.keyword in _MANY_SIDED else "") for f in found}

    if not (own := faults(said)):
        return False
    return scorer.same(value, said) or bool(value and faults(value) & own)


def _stands_for(
    value: Json, said: Json, forms: Sequence[Json], aliases: Mapping[str, Sequence[str]]
) -> bool:
    """Whether each part of the value is in one of the class's forms, and none is missing."""
    if any(form == VARIES or scorer.same(value, form) for form in forms):
        return True
    if isinstance(value, list):
        alike = [form for form in forms if isinstance(form, list) and len(form) == len(value)]
        is_as_long = isinstance(said, list) and len(said) == len(value)
        return bool(alike) and all(
            _stands_for(item, said[n] if is_as_long else _ABSENT, [f[n] for f in alike], aliases)
            for n, item in enumerate(value)
        )
    tables = [form for form in forms if isinstance(form, dict)]
    if not (isinstance(value, dict) and tables):
        return False
    members = said if isinstance(said, dict) else {}
    held = set()
    for key, child in value.items():
        name = next((n for n in (key, *aliases.get(key, ())) if n in tables[0]), key)
        held.add(name)
        own = [table[name] for table in tables if name in table]
        if not _stands_for(child, members.get(name, _ABSENT), own, aliases):
            return False
    return all(name in held or tables[0].get(name) is None for name in members)
