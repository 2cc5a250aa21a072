"""The two arenas that study one schema: what is sent, and what is done with values."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from arena import scorer
from arena.dialects import DEFAULT_DIALECTS
from arena.generate import saving
from arena.generate.faults import MISSING, Fault
from arena.generate.values import Values
from arena.model import (
    Arena,
    Call,
    Case,
    Details,
    Json,
    Schema,
    Slot,
    ToolDefinition,
    Turn,
    UserCode,
)
from arena.schema.values.examples import Example

# Groups of cases.
VALID, VIOLATION, REPLY = "valid values", "violations", "replies"
CLASS_VIOLATION, FOR_EVER = "what only the class rejects", "a violation that is never mended"
LAX = "true for a number"
WIRE_CASE = "schema"
PROMPT = "Make up one record."

_WITH_TOOL = "_with_tool"
_LOOK_UP = ToolDefinition(
    "look_up",
    "Looks a subject up.",
    {
        "type": "object",
        "properties": {"subject": {"type": "string", "description": "What to look up."}},
        "required": ["subject"],
        "additionalProperties": False,
    },
    "Nothing was found.",
)


@dataclass(frozen=True)
class SeenReply:
    """One that the user saw, and what they say that a correct repair gives."""

    turn: Turn
    what: str  # is wrong with it, after "a reply that"
    intended: str | None = None


@dataclass(frozen=True)
class Questions:
    """All that is asked about one schema."""

    id: str  # starts the ids of its arenas
    name: str
    description: str
    schema: Schema
    slot: Slot
    example: Json  # valid by the schema, though a class may reject it
    values: Values
    replies: Sequence[SeenReply] = ()
    for_ever: bool = True  # one violation is also repeated until the framework stops
    mcp: bool = False  # it is a tool of an MCP server
    code: UserCode | None = None


def wire_arena(asked: Questions) -> Arena:
    details: Details = {"name": WIRE_CASE, "has_example": True, "exact": False}
    turns = (Turn(saving.as_json(asked.example)),)
    case = replace(_blank(asked), id=WIRE_CASE, turns=turns, details=details)
    arena = Arena(f"{asked.id}_wire", "wire", asked.name, (case,), {}, dialects=DEFAULT_DIALECTS)
    return replace(arena, files=saving.files_of(arena))


def values_arena(asked: Questions) -> Arena | None:
    """The arena of values. It is None with no valid value, which each bad one is made from."""
    if not asked.values.valid:
        return None
    valid = list(_valid_cases(asked))
    cases = (*valid, *_violation_cases(asked, valid), *_reply_cases(asked))
    named = tuple(replace(case, fault=case.fault or case.id) for case in cases)
    arena = Arena(f"{asked.id}_values", "answer", asked.name, named, {})
    return replace(arena, files=saving.files_of(arena))


def trivial_arena(slot: Slot, *, mcp: bool) -> Arena:
    """Sends a type that no framework can object to. Where that fails, the route is at fault."""
    schema = {
        "title": "Trivial",
        "type": "object",
        "properties": {"word": {"type": "string", "description": "Any word."}},
        "required": ["word"],
    }
    name = f"_trivial_{'mcp' if mcp else slot}"  # `id_for` starts no user's id with "_"
    example = {"word": "alpha"}
    asked = Questions(name, "trivial", "Saves a word.", schema, slot, example, Values(()), mcp=mcp)
    return wire_arena(asked)


def with_a_tool(arena: Arena) -> Arena:
    """The same, on an agent that also has a tool: several frameworks change mechanism then."""
    cases = []
    for case in arena.cases:
        details = case.details.copy()
        if "base" in details:
            details["base"] += _WITH_TOOL
        if case.group != REPLY:
            cases.append(replace(case, id=case.id + _WITH_TOOL, tools=(_LOOK_UP,), details=details))
    return replace(arena, id=arena.id + _WITH_TOOL, cases=tuple(cases), files={})


def id_for(name: str) -> str:
    """A name that any provider takes for a tool, and any disk for a folder."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("_.-")[:64] or "schema"


def _blank(asked: Questions) -> Case:
    if asked.mcp:  # as the server lists it, since a client may stumble over just that
        listed = ToolDefinition(asked.name, asked.description, asked.schema)
        return Case("", PROMPT, asked.schema, (), "tool", (listed,), mcp=True)
    tool = ToolDefinition(
        id_for(asked.name), asked.description or "Saves the record.", asked.schema
    )
    tools = (tool,) if asked.slot == "tool" else ()
    return Case("", PROMPT, asked.schema, (), asked.slot, tools, code=asked.code)


def _valid_cases(asked: Questions) -> Iterator[Case]:
    seen: Counter[str] = Counter()
    for example in asked.values.valid:
        name, turns = _numbered(f"valid_{example.kind}", seen), _says(example.value)
        yield replace(_blank(asked), id=name, group=VALID, title=example.title, turns=turns)


def _violation_cases(asked: Questions, valid_cases: Sequence[Case]) -> Iterator[Case]:
    seen: Counter[str] = Counter()
    blank, valid, invalid = _blank(asked), asked.values.valid, asked.values.invalid
    bases = {_canonical(e.value): case.id for e, case in zip(valid, valid_cases, strict=True)}
    cases = []
    for fault in invalid:
        case = replace(
            blank,
            id=_numbered(_case_name(fault), seen),
            group=VIOLATION,
            title=fault.pointer,
            turns=(Turn(fault.answer), _follow_up(valid, fault.intended)),
            intended=fault.intended,
            details=_about(fault, bases[_canonical(json.loads(fault.valid))]),
        )
        cases.append((fault, case))
        yield case
    for objected in asked.values.objected if invalid else ():
        yield replace(
            blank,
            id=_numbered("bad_for_the_class", seen),
            group=CLASS_VIOLATION,
            title=objected.field or "the whole",
            turns=(*_says(objected.value), _follow_up(valid, None)),
            details={
                "field": objected.field,
                "keyword": "",
                "what": f"the class rejects it ({objected.why})",
            },
        )
    for fault in asked.values.lax if invalid else ():
        name, turns = _numbered("bad_true", seen), (Turn(fault.answer), _follow_up(valid, None))
        yield replace(blank, id=name, group=LAX, turns=turns, details={"field": fault.field})
    if cases and asked.for_ever:
        # Nothing can mend a missing member, so every framework that checks has to ask again.
        _, case = min(cases, key=lambda each: (each[0].sort != MISSING, bool(each[0].intended)))
        yield replace(case, id="bad_for_ever", group=FOR_EVER, turns=case.turns[:1], intended=None)


def _case_name(fault: Fault) -> str:
    words = [*(key for key in fault.path if isinstance(key, str)), fault.keyword]
    return "bad_" + re.sub(r"\W+", "_", "_".join(words)).strip("_")[-60:]


def _about(fault: Fault, base: str) -> Details:
    if fault.sort == MISSING:
        what = "it is missing"
    elif fault.keyword in ("anyOf", "oneOf"):
        what = f"{fault.bad} is not one of its alternatives"
    elif fault.keyword in ("type", "null"):
        what = f"{fault.bad} is of the wrong type"
    else:
        what = f"{fault.bad} breaks its `{fault.keyword}`"
    return {"field": fault.field, "keyword": fault.keyword, "what": what, "base": base}


def _reply_cases(asked: Questions) -> Iterator[Case]:
    """A model may mend its mistake or repeat it, and a reply that breaks off may say so."""
    blank, valid = _blank(asked), asked.values.valid
    for number, reply in enumerate(asked.replies, 1):
        text = reply.turn.answer or ""
        found = scorer.extract_json(text)
        fits = found and scorer.is_valid(asked.schema, found.value)
        intended = reply.intended
        opens = text.lstrip().startswith(("{", "["))
        # Prose and fences only come as text, even where a tool was offered for the answer.
        is_text = not opens and asked.slot == "output" and not (found and found.step == "whole")
        first, then = replace(reply.turn, plain=is_text), _follow_up(valid, intended)
        scripts = {"then_valid": (first, then), "always": (first,)}
        if (
            first.finish == "stop"
            and opens
            and not text.rstrip().endswith(("}", "]"))
            and not found
        ):
            scripts["cut_off"] = (replace(first, finish="length"), then)
        if found and not fits and not is_text and first.finish == "stop" and asked.slot == "output":
            beside = Turn(text, (Call(_LOOK_UP.name, '{"subject": "records"}'),))
            scripts["beside_a_call"] = (beside, _follow_up(valid, None))
        for ending, turns in scripts.items():
            yield replace(
                blank,
                id=f"reply_{number}_{ending}",
                group=REPLY,
                title=f"reply {number}",
                fault=f"reply_{number}",
                turns=turns,
                tools=(_LOOK_UP,) if turns[0].calls else blank.tools,
                intended=intended,
                any_repair=intended is None,
                details={"what": reply.what},
            )


def _says(value: Json) -> tuple[Turn, ...]:
    return (Turn(saving.as_json(value)),)


def _follow_up(valid: Sequence[Example], intended: str | None) -> Turn:
    """Other than the repair where there is a choice, so that a re-prompt cannot pass for one."""
    meant = json.loads(intended) if intended else object()
    others = (example for example in valid if not scorer.same(example.value, meant))
    return _says(next(others, valid[0]).value)[0]


def _canonical(value: Json) -> str:
    return json.dumps(value, sort_keys=True)


def _numbered(name: str, seen: Counter[str]) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else f"{name}.{seen[name]}"
