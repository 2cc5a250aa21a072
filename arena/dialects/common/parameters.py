"""Writing parameters into a request whose body is JSON."""

import json
from collections.abc import Callable, Mapping
from copy import deepcopy

from arena.bodies import Body
from arena.dialects.common.reading import Fields
from arena.dialects.dialect import Parameters
from arena.model import Json, Target


def in_json(
    write: Callable[[Fields, Parameters, Target], None],
) -> Callable[[Body, Parameters, Target], Body]:
    """Wraps a function that edits the parsed body. A body that it leaves alone keeps its bytes."""

    def with_parameters(body: Body, wanted: Parameters, target: Target) -> Body:
        fields = json.loads(body)
        write(fields, wanted, target)
        _merge(fields, deepcopy(wanted.body))
        _merge(fields, wanted.values.get("body", {}))
        return body if fields == json.loads(body) else json.dumps(fields)

    return with_parameters


def copy(wanted: Parameters, into: Fields, *same: str, **renamed: str) -> None:
    """Writes the named parameters that are set, each under the provider's or the dialect's name."""
    names = {name: name for name in same} | renamed
    for ours, theirs in names.items():
        if ours in wanted.values:
            outer, _, name = wanted.spellings.get(ours, theirs).rpartition(".")
            holder = section(into, outer) if outer else into
            holder[name] = wanted.values[ours]


def section(fields: Fields, name: str) -> Fields:
    """The object under `name`, which is added if it is missing."""
    found: Fields = fields.get(name) or {}
    fields[name] = found
    return found


def drop(fields: Fields, section_name: str, name: str) -> None:
    section(fields, section_name).pop(name, None)
    if not fields[section_name]:
        del fields[section_name]


def _merge(fields: Fields, extra: Mapping[str, Json]) -> None:
    for name, value in extra.items():
        if isinstance(value, dict) and isinstance(fields.get(name), dict):
            _merge(fields[name], value)
        else:
            fields[name] = value
