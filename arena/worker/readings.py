"""What a class makes of a reply, with no framework in between. The judge expects the same."""

import json
from importlib import import_module
from typing import Any

from arena.worker.encode import encode, encode_whole

VARIES = {"$varies": True}  # stands for what differs each time, such as a new UUID


def reading(kind: Any, reply: str) -> dict[str, Any]:
    """The result of validating the reply, as the fields of `arena.model.Reading`."""
    adapter = import_module("pydantic").TypeAdapter(kind)
    try:
        first, second = adapter.validate_json(reply), adapter.validate_json(reply)
    except Exception as error:  # a validator may raise anything
        return {"objections": _objections(error)}
    aliases: dict[str, list[str]] = {}
    forms = zip(_forms(adapter, first, aliases), _forms(adapter, second, aliases), strict=False)
    return {
        "value": encode(first),
        "forms": [json.dumps(_steady(one, other)) for one, other in forms],
        "aliases": aliases,
    }


def _forms(adapter: Any, value: Any, aliases: dict[str, list[str]]) -> list[Any]:
    """The object with its defaults, and as a framework that returns a dump would give it."""
    forms = [json.loads(encode_whole(value, aliases))]
    for by_alias in (True, False):
        try:
            forms.append(adapter.dump_python(value, mode="json", by_alias=by_alias, warnings=False))
        except Exception:  # a class need not be one that can be dumped
            break
    return forms


def _steady(one: Any, other: Any) -> Any:
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return {key: _steady(one[key], other[key]) for key in one}
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return list(map(_steady, one, other))
    return one if one == other else VARIES


def _objections(error: Exception) -> list[dict[str, Any]]:
    if not isinstance(error, import_module("pydantic").ValidationError):
        return [{"path": [], "kind": "value_error", "message": f"{type(error).__name__}: {error}"}]
    return [
        {"path": list(each["loc"]), "kind": each["type"], "message": each["msg"]}
        for each in error.errors()
    ]
