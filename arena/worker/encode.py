"""The one encoder of what a caller got. It adds nothing and hides nothing."""

import dataclasses
import datetime
import decimal
import enum
import json
from collections.abc import Mapping
from importlib import import_module
from typing import Any

Aliases = dict[str, list[str]]  # by a field's name in Python, its names in JSON


def encode(value: object) -> str:
    """JSON text, in which NaN and Infinity stay what they are."""
    return json.dumps(_plain(value, None))


def encode_whole(value: object, aliases: Aliases) -> str:
    """JSON text that also has the fields left at their defaults. It fills `aliases` in."""
    return json.dumps(_plain(value, aliases))


def _plain(value: Any, aliases: Aliases | None) -> Any:
    if isinstance(value, enum.Enum):
        return _plain(value.value, aliases)
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(_plain(key, aliases)): _plain(child, aliases) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(child, aliases) for child in value]
    if isinstance(value, set | frozenset):
        return sorted((_plain(child, aliases) for child in value), key=repr)
    if hasattr(type(value), "__pydantic_fields__") and hasattr(value, "model_fields_set"):
        return _plain(_members(value, aliases), aliases)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {f.name: _plain(getattr(value, f.name), aliases) for f in dataclasses.fields(value)}
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    try:  # durations, addresses, UUIDs and the like, as Pydantic spells them
        return import_module("pydantic_core").to_jsonable_python(value)
    except Exception:
        return f"<{type(value).__name__} object>"


def _members(model: Any, aliases: Aliases | None) -> Any:
    """A model's fields. A dump would add unset ones, write NaN as null and run serialisers."""
    if model.__pydantic_root_model__:
        return model.root
    members = {}
    for name, field in type(model).model_fields.items():
        in_json = json_name(name, field)
        if aliases is not None or name in model.model_fields_set:
            members[in_json] = getattr(model, name)
        if aliases is not None and in_json not in (name, *aliases.get(name, ())):
            aliases.setdefault(name, []).append(in_json)
    return members | (model.model_extra or {})


def json_name(name: str, field: Any) -> str:
    """What the class's JSON Schema calls the field."""
    alias = field.validation_alias
    choices = getattr(alias, "choices", [alias])
    return next((choice for choice in choices if isinstance(choice, str)), name)
