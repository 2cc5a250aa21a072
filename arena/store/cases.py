"""cases/ARENA.json: an arena as it was run, with nothing left to load, derive or search for.

Cases share their schemas, so each schema is stored once, and a case holds its place in the list.
"""

import json
from dataclasses import replace
from pathlib import Path

import msgspec

from arena.errors import bad_input
from arena.model import Arena, Json, Schema


def text_of(arena: Arena) -> str:
    schemas: dict[str, int] = {}
    places: dict[int, int] = {}  # by identity, which spares writing a shared schema out again

    def place(schema: Schema) -> int:
        if id(schema) not in places:
            places[id(schema)] = schemas.setdefault(json.dumps(schema), len(schemas))
        return places[id(schema)]

    cases = []
    for case in arena.cases:
        # A class is code on the user's disk, which a run folder only names.
        stored = vars(case) | {"schema": place(case.schema), "code": None}
        stored["tools"] = [vars(tool) | {"schema": place(tool.schema)} for tool in case.tools]
        cases.append(stored)
    whole = vars(arena) | {"cases": cases, "schemas": list(map(json.loads, schemas))}
    return json.dumps(whole, default=vars) + "\n"


def read(file: Path) -> Arena:
    try:
        stored: Json = json.loads(file.read_bytes())
        schemas = stored["schemas"]
        holders = [each for case in stored["cases"] for each in (case, *case["tools"])]
        places = iter([holder.pop("schema") for holder in holders])
        for holder in holders:
            holder["schema"] = {}
        arena = msgspec.convert(stored, Arena)
        cases = []
        for case in arena.cases:
            schema = schemas[next(places)]
            tools = tuple(replace(tool, schema=schemas[next(places)]) for tool in case.tools)
            cases.append(replace(case, schema=schema, tools=tools))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, msgspec.ValidationError):
        fix = "repeat the run's command with --resume, which writes it again."
        raise bad_input("is missing or damaged", fix, file=file) from None
    return replace(arena, cases=tuple(cases))
