"""The scripted provider, for an application's own tests. See docs/testing-your-app.md."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from arena import scorer
from arena.generate.accepted import Acceptor
from arena.generate.faults import Fault, valid_and_faults
from arena.model import Call, Json, Objection, Schema, Turn
from arena.schema.values.search import NOTHING
from arena.server.local import LocalProvider
from arena.server.steps import VALID, BrokenStream, HttpError, tool_call
from arena.worker.constants import constants
from arena.worker.readings import reading

__all__ = [
    "VALID",
    "BrokenStream",
    "Call",
    "Fault",
    "HttpError",
    "LocalProvider",
    "Turn",
    "faults",
    "tool_call",
]


def faults(model: object, *, example: Json = None, tool: str | None = None) -> list[Fault]:
    """Bad replies for a JSON Schema, or for any class that Pydantic reads. Each is a `Turn`.

    `example` is the valid value that they are made from. With `tool`, they are calls to that tool.
    """
    schema = dict(model) if isinstance(model, Mapping) else _schema_of(model)
    acceptor = None if isinstance(model, Mapping) else _acceptor(model, schema)
    if example is not None and not scorer.is_valid(schema, example):
        raise ValueError("The example does not fit the schema.")
    if example is not None and acceptor and (objections := acceptor.objections_to(example)):
        raise _rejected(example, objections[0])
    given = () if example is None else [example]
    valid, found = valid_and_faults(schema, "tool" if tool else "output", given, acceptor)
    if valid is NOTHING and acceptor and acceptor.objections:
        raise _rejected(*acceptor.objections[0])
    if valid is NOTHING:
        raise ValueError("No valid value of this schema was found. Give one as `example`.")
    if tool is None:
        return found
    return [replace(each, answer=None, calls=(Call(tool, each.answer or ""),)) for each in found]


def _rejected(value: Json, objection: Objection) -> ValueError:
    """The error for a valid value that the class rejects, which would hide every fault."""
    what = f"The class rejects {json.dumps(value)}: {objection['message']}"
    return ValueError(f"{what}. Give a value that it accepts as `example`.")


def _schema_of(model: Json) -> Schema:
    from pydantic import TypeAdapter

    return TypeAdapter(model).json_schema()


def _acceptor(model: object, schema: Schema) -> Acceptor:
    def read(values: Sequence[Json]) -> Json:
        return [reading(model, json.dumps(value)) for value in values]

    return Acceptor(schema, read, constants(model))
