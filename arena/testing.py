"""The scripted provider, for an application's own tests. See docs/testing-your-app.md."""

from collections.abc import Mapping
from dataclasses import replace

from arena.generate.faults import Fault, faults_of
from arena.generate.plausible import plausible
from arena.model import Call, Json, Schema, Turn
from arena.provider.local import LocalProvider
from arena.provider.steps import VALID, BrokenStream, HttpError, tool_call
from arena.schema.values.search import NOTHING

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
    valid = plausible(schema, () if example is None else [example])
    if example is not None and valid is not example:
        raise ValueError("The example does not fit the schema.")
    if valid is NOTHING:
        raise ValueError("No valid value of this schema was found. Give one as `example`.")
    found = faults_of(schema, valid, "tool" if tool else "output")
    if found and not isinstance(model, Mapping):
        _check_accepted(model, found[0].valid)
    if tool is None:
        return found
    return [replace(each, answer=None, calls=(Call(tool, each.answer or ""),)) for each in found]


def _schema_of(model: Json) -> Schema:
    from pydantic import TypeAdapter

    return TypeAdapter(model).json_schema()


def _check_accepted(model: Json, valid: str) -> None:
    """Or else each fault would be refused for another reason than its own."""
    from pydantic import TypeAdapter, ValidationError

    try:
        TypeAdapter(model).validate_json(valid)
    except ValidationError as error:
        message = f"The class rejects {valid}. Give a value that it accepts as `example`.\n{error}"
        raise ValueError(message) from None
