"""The literals in a class's validators, which hint at the values that it accepts."""

import types
from collections.abc import Iterator
from importlib import import_module
from typing import Any

MOST_CONSTANTS = 60


def constants(kind: Any) -> list[str | float]:
    """The short texts and the numbers in the class's validators, such as a prefix to look for."""
    core = import_module("pydantic").TypeAdapter(kind).core_schema
    found = (each for function in _validators(core) for each in _literals(function))
    return list(dict.fromkeys(found))[:MOST_CONSTANTS]


def reads_a_context(kind: Any) -> bool:
    """Whether a validator of the class takes Pydantic's `info.context`, which a call supplies."""
    core = import_module("pydantic").TypeAdapter(kind).core_schema
    return any("context" in function.__code__.co_names for function in _validators(core))


def _validators(core: Any) -> Iterator[Any]:
    pending, met = [core], set()
    while pending:
        node = pending.pop()
        if id(node) in met:
            continue
        met.add(id(node))
        if isinstance(node, dict):
            pending += [child for key, child in node.items() if key != "metadata"]
        elif isinstance(node, list | tuple):
            pending += node
        elif hasattr(node, "__code__") and not (node.__module__ or "").startswith("pydantic"):
            yield node


def _literals(function: Any) -> Iterator[str | float]:
    pending: list[Any] = [function.__code__]
    for each in pending:  # grows
        if isinstance(each, types.CodeType):
            named = (function.__globals__.get(name) for name in each.co_names)
            pending += [*each.co_consts, *named]
        elif isinstance(each, tuple | list | set | frozenset | dict) and len(pending) < 500:
            pending += sorted(each, key=repr)[:3]
        elif type(each) in (int, float) or (type(each) is str and 0 < len(each) <= 30):
            yield each
