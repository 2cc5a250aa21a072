"""Preloaded into a user's MCP server: notes each tool that it registers, and changes nothing.

It imports nothing of arena, since the server may have a package of that name.
"""

from __future__ import annotations  # any Python that the server starts loads this too

import importlib.util
import inspect
import json
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, get_args, get_origin

# The modules that define a class with `from_function`, in one release or another.
TOOL_MODULES = (
    "mcp.server.fastmcp.tools.base",
    "mcp.server.mcpserver.tools.base",
    "fastmcp.tools.tool",
    "fastmcp.tools.function_tool",
)
# A parameter with a type or a default from one of these is filled in by the SDK.
SUPPLIERS = {"mcp", "fastmcp", "docket", "uncalled_for"}


class Finder:
    """An import hook that watches each of `TOOL_MODULES` once it has run."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in TOOL_MODULES else None
        if spec is None:
            return None
        loader: Any = spec.loader
        run = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            run(module)
            with suppress(Exception):  # an SDK of another shape is not compared
                watch(getattr(module, "FunctionTool", None) or module.Tool)

        loader.exec_module = exec_module
        return spec


def watch(kind: Any) -> None:
    original = kind.from_function.__func__

    def from_function(cls: type, fn: Any, *positional: Any, **keywords: Any) -> Any:
        tool = original(cls, fn, *positional, **keywords)
        with suppress(Exception):  # so it is not compared
            excluded = keywords.get("exclude_args") or [keywords.get("context_kwarg")]
            write_declared(tool, fn, excluded)
        return tool

    kind.from_function = classmethod(from_function)


def write_declared(tool: Any, function: Any, excluded: Collection[Any]) -> None:
    listed = tool.parameters.get("properties", {})
    schema = declared(function, listed, excluded)
    names = set(schema["properties"])
    if names - set(listed) and set(listed) - names:
        return  # Pydantic may read an alias in a class, as the SDK has it, and not in a function
    record = {
        "name": tool.name,
        "description": tool.description or "",
        "language": "python",
        "schema": schema,
        "by_sdk": tool.parameters,
    }
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code and Path(code.co_filename).is_file() and "site-packages" not in code.co_filename:
        record.update(file=str(Path(code.co_filename).resolve()), line=code.co_firstlineno)
    with Path(os.environ["ARENA_MCP_RECORDS"]).open("a", encoding="utf-8") as records:
        records.write(json.dumps(record) + "\n")


def declared(function: Any, listed: dict[str, Any], excluded: Collection[Any]) -> Any:
    """Pydantic's JSON Schema of the parameters that are the model's to give."""
    pydantic = sys.modules["pydantic"]
    parameters = []
    for each in inspect.signature(function, eval_str=True).parameters.values():
        if each.name not in listed and (each.name in excluded or is_supplied(each)):
            continue
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):  # no SDK fills these
            continue
        if each.annotation is each.empty:  # it declares no type, so the SDK's guess is not wrong
            guess = pydantic.WithJsonSchema(listed.get(each.name, {}))
            each = each.replace(annotation=Annotated[Any, guess])
        parameters.append(each.replace(kind=each.KEYWORD_ONLY))

    def twin() -> None: ...

    twin.__module__ = function.__module__  # where Pydantic looks up a name in quotes
    twin.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    twin.__annotations__ = {each.name: each.annotation for each in parameters}
    schema = pydantic.TypeAdapter(twin).json_schema()
    schema.pop("additionalProperties", None)  # the twin is closed, and the function need not be
    return schema


def is_supplied(parameter: inspect.Parameter) -> bool:
    kinds = (*classes_in(parameter.annotation), *type(parameter.default).__mro__)
    return any(kind.__module__.partition(".")[0] in SUPPLIERS for kind in kinds)


def classes_in(hint: Any) -> Iterator[type]:
    """The classes and bases of a type, of its arguments, and of its `Annotated` marks."""
    outer = get_origin(hint) or hint
    if type(outer).__name__ == "TypeAliasType":
        yield from classes_in(outer.__value__)
    yield from (outer if isinstance(outer, type) else type(outer)).__mro__
    for argument in get_args(hint):
        yield from classes_in(argument)


def run_the_hidden_one() -> None:
    """Runs the `sitecustomize` that Python would have found without this one."""
    others = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, Finder())
    run_the_hidden_one()
