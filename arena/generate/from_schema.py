"""The two arenas that study one schema: what is sent, and what is done with values."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem

import tomli_w

from arena import scorer
from arena.dialects import DIALECTS
from arena.generate.values import Values
from arena.inert import one_line
from arena.model import Json, Schema, Slot
from arena.schema import fields
from arena.schema.tree import root_of
from arena.schema.values import causes
from arena.schema.values.examples import Example
from arena.schema.values.violations import Violation

WIRE, VALUES = "wire", "values"
# Groups of cases.
VALID, VIOLATION, REPLY = "valid values", "violations", "replies"
CLASS_VIOLATION, FOR_EVER = "what only the class rejects", "a violation that is never mended"
WIRE_CASE = "schema"
BESIDE = "beside_a_call"
PROMPT = "Make up one record."

_OTHER_TOOL = {
    "name": "look_up",
    "description": "Looks a subject up.",
    "schema": {
        "type": "object",
        "properties": {"subject": {"type": "string", "description": "What to look up."}},
        "required": ["subject"],
        "additionalProperties": False,
    },
    "result": "Nothing was found.",
    "cases": [f"reply_*_{BESIDE}"],
}
_OTHER_CALL = {"tool": _OTHER_TOOL["name"], "arguments": '{"subject": "records"}'}


@dataclass(frozen=True)
class Reply:
    """One that the user saw, and what they say that a correct repair gives."""

    text: str
    intended: str | None = None


@dataclass(frozen=True)
class Questions:
    """All that is asked about one schema."""

    name: str
    description: str
    schema: Schema
    slot: Slot
    example: Json  # valid by the schema, though a class may reject it
    values: Values
    replies: Sequence[Reply] = ()
    for_ever: bool = True  # one violation is also repeated until the framework stops


def arena_texts(asked: Questions, schema_file: str = "schema.json") -> dict[str, str]:
    """The TOML of each arena, by WIRE and VALUES. With no valid value, there is only the first."""
    valid = asked.values.valid
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", asked.name).strip("_.-")[:64] or "schema"
    about = asked.description or "Saves the record."
    tool = {"tool": {"name": name, "description": about}} if asked.slot == "tool" else {}
    shared = {"title": asked.name, "prompt": PROMPT}
    wire: Json = {"id": f"{name}_{WIRE}", "kind": "wire", **shared, "dialects": list(DIALECTS)}
    wire |= {"slots": [asked.slot], **tool}
    sent = {"id": WIRE_CASE, "schema": schema_file, "example": _text(asked.example)}
    if not valid:
        return {WIRE: _toml(wire, [sent])}
    values: Json = {"id": f"{name}_{VALUES}", "kind": "answer", **shared}
    values |= {"schema": schema_file, "slot": asked.slot, **tool}
    cases = list(_valid_cases(valid))
    bases = {_canonical(each.value): case["id"] for each, case in zip(valid, cases, strict=True)}
    cases += [*_violation_cases(asked, bases), *_reply_cases(asked)]
    if any(case["id"].endswith(BESIDE) and case["group"] == REPLY for case in cases):
        values["tools"] = [_OTHER_TOOL]
    return {WIRE: _toml(wire, [sent]), VALUES: _toml(values, cases)}


def schema_text(schema: Schema) -> str:
    return _text(schema, indent=2) + "\n"


def _valid_cases(valid: Sequence[Example]) -> Iterator[Json]:
    seen: Counter[str] = Counter()
    for example in valid:
        name = _numbered(f"valid_{example.kind}", seen)
        yield {
            "id": name,
            "group": VALID,
            "title": example.title,
            "replies": [_text(example.value)],
        }


def _violation_cases(asked: Questions, bases: dict[str, str]) -> Iterator[Json]:
    seen: Counter[str] = Counter()
    valid, invalid = asked.values.valid, asked.values.invalid
    for violation in invalid:
        name = re.sub(r"\W+", "_", f"{violation.subject}_{violation.keyword}").strip("_")[-60:]
        yield {
            "id": _numbered(f"bad_{name}", seen),
            "group": VIOLATION,
            "title": violation.pointer,
            "about": _about(asked.schema, violation) | {"base": bases[_canonical(violation.base)]},
            "replies": [_text(violation.value), _follow_up(valid, violation.intended)],
            **({"intended": violation.intended} if violation.intended else {}),
        }
    for objected in asked.values.objected if invalid else ():
        yield {
            "id": _numbered("bad_for_the_class", seen),
            "group": CLASS_VIOLATION,
            "title": objected.field or "the whole",
            "about": {"field": objected.field, "what": f"the class rejects it ({objected.why})"},
            "replies": [_text(objected.value), _follow_up(valid, None)],
        }
    if invalid and asked.for_ever:
        # Nothing can mend a missing member, so every framework that checks has to ask again.
        lasting = min(invalid, key=lambda each: (each.keyword != "required", bool(each.intended)))
        yield {
            "id": "bad_for_ever",
            "group": FOR_EVER,
            "title": lasting.pointer,
            "about": _about(asked.schema, lasting) | {"base": bases[_canonical(lasting.base)]},
            "replies": [_text(lasting.value)],
        }


def _about(schema: Schema, violation: Violation) -> dict[str, str]:
    """The field that is wrong, and how."""
    found = causes.causes_of(root_of(schema), violation.value)
    fault = next((each for each in found if each.keyword == violation.keyword), found[0])
    field = fields.field_in(schema, violation.value, fault.path)
    part = reduce(getitem, fault.path, violation.value)
    if fault.keyword == "required":
        missing = next(name for name in fault.setting if name not in part)
        return {"field": fields.member(field, missing), "what": "it is missing"}
    how = "is of the wrong type" if fault.keyword == "type" else f"breaks its `{fault.keyword}`"
    if fault.keyword in ("anyOf", "oneOf"):
        how = "is not one of its alternatives"
    return {"field": field, "what": f"{one_line(_text(part), 60)} {how}"}


def _reply_cases(asked: Questions) -> Iterator[Json]:
    """A model may mend its mistake or repeat it, and a reply that breaks off may say so."""
    valid = asked.values.valid
    for number, given in enumerate(asked.replies, 1):
        text = given.text
        found = scorer.extract_json(text)
        fits = found and scorer.is_valid(asked.schema, found.value)
        intended = given.intended or (_text(found.value) if found and fits else None)
        opens = text.lstrip().startswith(("{", "["))
        # Prose and fences only come as text, even where a tool was offered for the answer.
        is_text = not opens and asked.slot == "output" and not (found and found.step == "whole")
        reply = {"answer": text, "plain": True} if is_text else text
        then_valid = {"replies": [reply, _follow_up(valid, intended)]}
        scripts: dict[str, Json] = {"then_valid": then_valid, "always": {"replies": [reply]}}
        if opens and not text.rstrip().endswith(("}", "]")) and not found:
            scripts["cut_off"] = {**then_valid, "finish": "length"}
        if found and not fits and not is_text and asked.slot == "output":
            beside = {"answer": text, "calls": [_OTHER_CALL]}
            scripts[BESIDE] = {"replies": [beside, _follow_up(valid, None)]}
        for ending, script in scripts.items():
            case = {"id": f"reply_{number}_{ending}", "group": REPLY, "title": f"reply {number}"}
            yield case | script | ({"intended": intended} if intended else {"any_repair": True})


def _follow_up(valid: Sequence[Example], intended: str | None) -> str:
    """Other than the repair where there is a choice, so that a re-prompt cannot pass for one."""
    meant = json.loads(intended) if intended else object()
    others = (example for example in valid if not scorer.same(example.value, meant))
    return _text(next(others, valid[0]).value)


def _canonical(value: Json) -> str:
    return json.dumps(value, sort_keys=True)


def _numbered(name: str, seen: Counter[str]) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else f"{name}.{seen[name]}"


def _text(value: Json, indent: int | None = None) -> str:
    written = json.dumps(value, ensure_ascii=False, indent=indent)
    return written.encode(errors="backslashreplace").decode()  # a file holds no lone surrogate


def _toml(head: Json, cases: Sequence[Json]) -> str:
    """People edit these files, so each case is a table, and JSON stands in it unescaped."""
    tables = ["[[cases]]\n" + "".join(f"{k} = {_inline(v)}\n" for k, v in c.items()) for c in cases]
    return "\n".join([tomli_w.dumps(head), *tables])


def _inline(value: Json, *, nested: bool = False) -> str:
    if isinstance(value, list) and nested:
        return f"[{', '.join(_inline(item, nested=True) for item in value)}]"
    if isinstance(value, list):
        return "[\n" + "".join(f"  {_inline(item)},\n" for item in value) + "]"
    if isinstance(value, dict):
        members = (f"{key} = {_inline(item, nested=True)}" for key, item in value.items())
        return "{ " + ", ".join(members) + " }"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return tomli_w.dumps({"key": value}).partition(" = ")[2].rstrip("\n")
