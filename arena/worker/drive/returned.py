"""What a function gave its caller, as each plain value in it under its path."""

import enum
from collections.abc import Iterator, Mapping
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

MOST_VALUES = 2_000
DEEPEST = 10
LONGEST = 2_000


def flattened(value: Any) -> dict[str, str]:
    """The plain values by their paths, such as `{"result.lines.0.price": "7"}`."""
    return dict(islice(_leaves(value, "result", ()), MOST_VALUES))


def _leaves(value: Any, path: str, above: tuple[int, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(value, enum.Enum):
        value = value.value
    if id(value) in above or len(above) > DEEPEST:
        return
    members = _members(value)
    if not members:
        yield path, _text(value) if members is None else ""
    for name, member in islice(members or (), MOST_VALUES):
        yield from _leaves(member, f"{path}.{name}", (*above, id(value)))


def _members(value: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(value, str | type | FunctionType | ModuleType):
        return None
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple | set | frozenset):
        return list(enumerate(value))
    slots = [name for name in getattr(type(value), "__slots__", ()) if not name.startswith("_")]
    own = getattr(value, "__dict__", None) or {n: getattr(value, n, None) for n in slots}
    public = [(name, member) for name, member in own.items() if not name.startswith("_")]
    return public or list(own.items()) or None


def _text(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return '""' if text == "" else text[:LONGEST]
