"""A derived arena as files that people can keep, edit and run. A check does not read them."""

import json
from collections.abc import Sequence

import tomli_w

from arena.model import Arena, Case, Json, Turn


def files_of(arena: Arena, schema_file: str = "schema.json") -> dict[str, str]:
    schema = as_json(arena.cases[0].schema, indent=2) + "\n"
    return {"arena.toml": toml_of(arena, schema_file), schema_file: schema}


def toml_of(arena: Arena, schema_file: str) -> str:
    first = arena.cases[0]
    head: Json = {"id": arena.id, "kind": arena.kind, "title": arena.title, "prompt": first.prompt}
    if arena.kind == "wire":
        head |= {"dialects": list(arena.dialects), "slots": [first.slot]}
        cases = [{"id": first.id, "schema": schema_file, "example": first.first_answer}]
    else:
        head |= {"schema": schema_file, "slot": first.slot}
        cases = list(map(_case, arena.cases))
    if first.slot == "tool":
        head["tool"] = {"name": first.tools[0].name, "description": first.tools[0].description}
    elif offering := [case for case in arena.cases if case.tools]:
        head["tools"] = [vars(offering[0].tools[0]) | {"cases": [case.id for case in offering]}]
    return _toml(head, cases)


def as_json(value: Json, indent: int | None = None) -> str:
    written = json.dumps(value, ensure_ascii=False, indent=indent)
    return written.encode(errors="backslashreplace").decode()  # a file holds no lone surrogate


def _case(case: Case) -> Json:
    table = {
        "id": case.id,
        "group": case.group,
        "title": case.title,
        "fault": case.fault if case.fault != case.id else None,
        "about": case.details,
        "replies": list(map(_reply, case.turns)),
        "intended": case.intended,
        "any_repair": case.any_repair,
        "finish": case.turns[0].finish if case.turns[0].finish != "stop" else None,
    }
    return {key: value for key, value in table.items() if value}


def _reply(turn: Turn) -> Json:
    if turn.calls:
        calls = [{"tool": call.tool, "arguments": call.arguments} for call in turn.calls]
        return {"answer": turn.answer, "calls": calls}
    table: Json = {"answer": turn.answer}
    if turn.plain:
        table["plain"] = True
    if turn.thinking is not None:
        table["thinking"] = turn.thinking
    return table if len(table) > 1 else turn.answer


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
