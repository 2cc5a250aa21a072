"""What the code declared in a value that it hands over: each type or tool, and its JSON Schema."""

import inspect
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from arena.worker import classes
from arena.worker.constants import reads_a_context
from arena.worker.drive.frameworks import Frameworks
from arena.worker.drive.stand_ins import MARK, StandIn, StandInTable
from arena.worker.places import places
from arena.worker.user_tools import (
    UsersTool,
    arguments_class,
    body_methods,
    is_installed,
    names_of,
    tool_of,
)

# The keys of the providers' own request bodies.
_HOLDS_A_SCHEMA = (
    *("function", "json_schema", "format", "toolSpec", "inputSchema", "json"),
    *("textFormat", "structure", "jsonSchema"),
    *("schema", "parameters", "input_schema"),
)
_HOLDS_TOOLS = ("tools", "function_declarations")


@dataclass
class Declared:
    """One type or tool in a value that the code hands over."""

    value: Any
    names: list[str]  # the one in the user's code first, and then those that it may be sent under
    kind: Any = None  # a type that Pydantic reads
    tool: UsersTool | None = None
    written: Any = None  # its schema, where the code spells that out

    def describe(self) -> dict[str, Any]:
        """The fields of `arena.calls.handed.Handed`."""
        is_ours = isinstance(self.written, StandInTable) or any(MARK in name for name in self.names)
        told: dict[str, Any] = {"names": self.names, "is_stand_in": is_ours}
        told["has_a_body"] = self.tool is not None or inspect.isroutine(self.value)
        with suppress(Exception):  # with no schema of its own, what is sent is still judged
            if self.written is not None:
                told["schema"] = json.loads(json.dumps(self.written))
            elif kind := self.tool.arguments if self.tool else self.kind:
                told["places"] = places(kind, self.tool)
                told["schema"], self.kind = classes.schema_of(kind), kind
                told["is_a_class"], told["reads_a_context"] = True, reads_a_context(kind)
                told["language"] = "python"
        return told


def declared_in(value: Any, slot: str, frameworks: Frameworks) -> Iterator[Declared]:
    if isinstance(value, StandIn | StandInTable):
        yield Declared(value, [MARK])
    elif isinstance(value, list | tuple | set) or type(value).__name__ == "dict_values":
        for each in value:
            yield from declared_in(each, slot, frameworks)
    elif (own := frameworks.first("declared", value)) is not None:
        yield Declared(value, [value.__name__], own)
    elif isinstance(value, Mapping):
        yield from _in_a_table(value, slot, frameworks)
    elif _is_a_type(value):
        names = list(map(_type_name, (value, *_members(value))))
        yield Declared(value, names, None if _is_a_marker(value, slot) else value)
    elif value is None or value is str or isinstance(value, str) or not _is_given(value):
        return
    elif (slot == "tool" and (held := _held(value, _HOLDS_TOOLS[1:]))) or (
        slot == "output" and (held := _held(value, frameworks.api["type_attributes"]))
    ):
        yield from declared_in(held, slot, frameworks)
    else:
        yield _tool(value, frameworks)


def _in_a_table(table: Mapping[Any, Any], slot: str, frameworks: Frameworks) -> Iterator[Declared]:
    if held := next(filter(None, map(table.get, _HOLDS_TOOLS)), None):
        yield from declared_in(held, slot, frameworks)
        return
    names, inner = [], table
    while "properties" not in inner:
        names += [inner["name"]] if isinstance(inner.get("name"), str) else []
        below = next((inner[key] for key in _HOLDS_A_SCHEMA if key in inner), None)
        if isinstance(below, str):  # Bedrock takes an output's schema as JSON text
            with suppress(ValueError):
                below = json.loads(below)
        if _is_a_type(below):
            yield Declared(table, [_type_name(below), *names], below)
            return
        if not isinstance(below, Mapping):
            break
        inner = below
    if inner is not table or "properties" in table:
        names += [inner["title"]] if isinstance(inner.get("title"), str) else []
        yield Declared(table, names or [""], written=inner)
    elif "type" not in table and "name" not in table:  # tools by their names
        yield from declared_in(list(table.values()), slot, frameworks)
    elif "type" not in table or table["type"] == "function":  # and not one that a provider hosts
        yield Declared(table, names or [""])


def _tool(value: Any, frameworks: Frameworks) -> Declared:
    api = frameworks.api
    try:
        tool = tool_of(value, api)
    except Exception:  # as for an annotation that only a type checker can resolve
        tool = None
    names = names_of(value, api)
    if isinstance(name := getattr(value, "__name__", None), str):
        names.append(name)
    names.append(frameworks.first("name_of", value) or type(value).__name__)
    methods = [each.strip("_") for each in body_methods(api)]
    if tool and tool.function.__name__.strip("_") not in methods:
        names.insert(0, tool.function.__name__)
    arguments = arguments_class(value, api)
    if tool or _is_a_type(arguments):
        return Declared(value, names, arguments if _is_a_type(arguments) else None, tool)
    held = getattr(value, "__dict__", {}).values()
    schemas = (each for each in held if isinstance(each, dict) and "properties" in each)
    return Declared(value, names, written=next(schemas, None))


def _held(value: Any, names: Sequence[str]) -> Any:
    held = (inspect.getattr_static(value, name, None) for name in names)
    return next((each for each in held if each and not isinstance(each, property)), None)


def _is_a_type(value: Any) -> bool:
    is_an_alias = type(value).__name__ == "TypeAliasType"
    return value is not str and (isinstance(value, type) or bool(get_origin(value)) or is_an_alias)


def _members(kind: Any) -> list[Any]:
    """The members of each union in a type, since a framework may send a tool for each."""
    inner = [member for each in get_args(kind) for member in _members(each)]
    return [*get_args(kind), *inner] if "Union" in str(get_origin(kind)) else inner


def _is_a_marker(kind: Any, slot: str) -> bool:
    """Whether it is a framework's own class, such as one for a run that waits for approval."""
    file = getattr(sys.modules.get(getattr(kind, "__module__", "")), "__file__", None)
    is_a_model = hasattr(kind, "model_json_schema") or get_origin(kind) or slot == "tool"
    return bool(file) and is_installed(str(file)) and not is_a_model


def _is_given(value: Any) -> bool:
    """Whether it is a real argument. An SDK's marker for an absent one is false."""
    with suppress(Exception):
        return bool(value)
    return True


def _type_name(kind: Any) -> str:
    if arguments := getattr(kind, "__args__", ()):
        inner = [_type_name(each) for each in arguments]
        outer = getattr(get_origin(kind), "__name__", "")
        return " | ".join(inner) if "Union" in outer else f"{outer}[{', '.join(inner)}]"
    return str(getattr(kind, "__name__", kind))
