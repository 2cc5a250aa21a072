"""The line on which the user wrote each class, field and parameter."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_type_hints

from arena.worker.encode import json_name
from arena.worker.user_tools import UsersTool, is_installed

FileAndLine = tuple[str, int]


def places(kind: Any, tool: UsersTool | None) -> dict[str, FileAndLine]:
    """Each part's line, by its pointer into the JSON Schema that Pydantic gives."""
    found: dict[str, FileAndLine] = {}
    for each in classes_in(kind):
        own = dict(_lines_in_class(each))
        found |= {f"/$defs/{each.__name__}{pointer}": place for pointer, place in own.items()}
        if each is kind:
            found |= own
    return dict(_lines_in_function(tool)) | found if tool else found


def classes_in(kind: Any) -> list[type]:
    """The type itself, and every class of the user's that it holds."""
    found: list[type] = []
    pending = [kind]
    while pending:
        each = pending.pop()
        pending += get_args(each)
        is_new = isinstance(each, type) and not get_args(each) and each not in found
        if is_new and (each is kind or _definition(each)):
            found.append(each)
            pending += _annotations(each)
    return found


def _annotations(kind: type) -> list[Any]:
    if fields := getattr(kind, "model_fields", None):
        return [field.annotation for field in fields.values()]
    try:
        return list(get_type_hints(kind).values())
    except Exception:  # a name that only a type checker imports
        return []


def _lines_in_class(kind: type) -> Iterator[tuple[str, FileAndLine]]:
    fields = getattr(kind, "model_fields", {})
    for base in reversed(kind.__mro__):
        if not (defined := _definition(base)):
            continue
        file, node = defined
        if base is kind:
            yield "", (file, node.lineno)
        for line in node.body:
            if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name):
                name = line.target.id
                name = json_name(name, fields[name]) if name in fields else name
                yield _pointer(name), (file, line.lineno)


def _lines_in_function(tool: UsersTool) -> Iterator[tuple[str, FileAndLine]]:
    code = tool.function.__code__
    for node in _nodes(code.co_filename):
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        if min(each.lineno for each in (node, *node.decorator_list)) == code.co_firstlineno:
            yield "", (code.co_filename, node.lineno)
            for each in (*node.args.args, *node.args.kwonlyargs):
                yield _pointer(each.arg), (code.co_filename, each.lineno)


def _definition(kind: type) -> tuple[str, ast.ClassDef] | None:
    try:
        file = inspect.getfile(kind)
    except (TypeError, OSError):
        return None
    nodes = () if is_installed(file) else _nodes(file)
    own = (n for n in nodes if isinstance(n, ast.ClassDef) and n.name == kind.__name__)
    return (file, node) if (node := next(own, None)) else None


@cache
def _nodes(file: str) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(Path(file).read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return []


def _pointer(name: str) -> str:
    return "/properties/" + name.replace("~", "~0").replace("/", "~1")
