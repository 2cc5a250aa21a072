"""`kind = "wire"`: the schema that a framework sends is compared with the one it was given."""

import json

from arena.errors import InputError, Problem
from arena.load.folder import ArenaFolder
from arena.model import Case, Json, Schema, ToolDefinition, Turn
from arena.schema.values.examples import examples
from arena.schema.values.unsatisfiable import why_no_value

PROMPT = "Make up one record."
_SLOTS = ["output", "tool"]


def cases(table: Json, folder: ArenaFolder) -> list[Case]:
    read: list[Case] = []
    problems: list[Problem] = []
    for own in table["cases"]:
        try:
            read += _cases(own, table, folder)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return read


def _cases(own: Json, table: Json, folder: ArenaFolder) -> list[Case]:
    """One for each slot. Where there can be two, the id ends in the slot's name."""
    place = f'case "{own["id"]}"'
    schema = folder.schema(own["schema"], place)
    answer = _answer(own, schema, folder, place)
    about = schema.get("description") or "Saves the record."
    named = {"name": "save_record", "description": about} | table.get("tool", {})
    shared = table.get("slots", _SLOTS)
    slots = own.get("slots", shared)
    return [
        Case(
            id=f"{own['id']}.{slot}" if len({*shared, *slots}) > 1 else own["id"],
            prompt=table.get("prompt", PROMPT),
            schema=schema,
            turns=(Turn(answer),),
            slot=slot,
            tools=(ToolDefinition(named["name"], named["description"], schema),)
            if slot == "tool"
            else (),
            title=own.get("title", ""),
            group=own.get("group", ""),
            details={
                "name": own["id"],
                "has_example": "example" in own,
                "exact": own.get("exact", False),
            },
        )
        for slot in slots
    ]


def _answer(own: Json, schema: Schema, folder: ArenaFolder, place: str) -> str:
    """The model answers with a valid value, so that the conversation ends."""
    if "example" not in own:
        if found := examples(schema):
            return json.dumps(found[0].value, ensure_ascii=False)
        why = why_no_value(schema)
        fix = "fix the schema." if why.proven else 'give the case an "example".'
        raise folder.error(f"no valid value at {why.pointer or 'the root'}: {why.why}", fix, place)
    fix = "write a value that the schema accepts."
    folder.check_fits(own["example"], schema, fix, f"{place}, example")
    return str(own["example"])
