"""The arguments by which code hands a framework a type or a tool, by the frameworks' own names."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from arena.worker.scan.codebase import Codebase
from arena.worker.scan.module import Expression, Function, Module, bindings, last_name

SLOTS = ("output", "tool")

# A web route takes a keyword like a framework's, but for what the server sends.
_WEB_ROUTES = ("get", "post", "put", "patch", "delete", "api_route", "add_api_route")
_OF_A_REQUEST = (
    *("messages", "input", "contents", "modelId"),
    *("tool_choice", "temperature", "max_tokens", "responseMimeType"),
)
_MCP = ("mcp", "fastmcp")
# A package that no adapter knows counts only where its call has one of these words.
_HINTS_AT_A_MODEL = re.compile(
    r"(?i)agent|assistant|chat|llm|completion|\bmodel\w*=|messages=|prompt"
)


@dataclass(frozen=True)
class Handover:
    """One argument that is spelled as a framework's API takes a type or a tool."""

    value: Expression
    slot: str
    frameworks: tuple[str, ...]  # the adapters whose API it can be, the likeliest first
    holder: ast.expr | None = None  # the call that takes it, or the decorator that attaches it
    decorated: Function | None = None


class Apis:
    """The `[api]` tables of the adapters, by their ids."""

    def __init__(self, tables: Mapping[str, Any]) -> None:
        self._imports = {name: table["imports"] for name, table in tables.items()}
        self.set_up = {name: table["set_up"] for name, table in tables.items()}
        self.other_calls = {call for table in tables.values() for call in table["other_calls"]}
        self._by_spelling: dict[str, tuple[str, list[str]]] = {}
        for name, table in tables.items():
            for slot in SLOTS:
                for spelling in table[slot]:
                    self._by_spelling.setdefault(spelling, (slot, []))[1].append(name)
        words = {re.findall(r"[A-Za-z_]+", each)[0] for each in self._by_spelling}
        self.any_word = re.compile(rf"\b(?:{'|'.join(sorted(words))})\b".encode())

    def of(self, imports: Sequence[str]) -> list[str]:
        """The adapters whose packages are among these dotted names."""
        return [name for name, globs in self._imports.items() if uses_any(imports, globs)]

    def spelled(self, *spellings: str) -> tuple[str, list[str]] | None:
        """The slot and the adapters of the first spelling that any has."""
        return next(filter(None, map(self._by_spelling.get, spellings)), None)


def uses_any(imports: Sequence[str], globs: Sequence[str]) -> bool:
    return any(fnmatchcase(f"{name}.", f"{glob}.*") for name in imports for glob in globs)


def candidates(module: Module, apis: Apis) -> Iterator[Handover]:
    """Each argument that is spelled as in some framework's API. `frameworks_of` looks closer."""

    def spelled(value: ast.expr, holder: ast.expr | None, *spellings: str) -> Iterator[Handover]:
        if (found := apis.spelled(*spellings)) and not isinstance(value, ast.Constant):
            yield Handover(Expression(module, value), found[0], tuple(found[1]), holder)

    for node in module.nodes:
        match node:
            case ast.Call(
                func=ast.Attribute(ast.Attribute(ast.Name(owner), word), "append" | "extend"),
                args=[value],
            ) if owner != "self":
                yield from spelled(value, node, f"{word}=")
            case ast.Call() if (name := last_name(node.func)) not in (
                *_WEB_ROUTES,
                *apis.other_calls,
            ):
                if isinstance(node.func, ast.Attribute) and apis.of(module.imports):
                    for value in node.args[:1]:  # a decorator that is called by hand
                        yield from spelled(value, node, f"@{name}")
                for number, value in enumerate(node.args):
                    yield from spelled(value, node, f"{name}({number})")
                for each in node.keywords:
                    yield from spelled(each.value, node, f"{name}({each.arg}=)", f"{each.arg}=")
            case ast.Dict(keys=keys, values=values):
                for key, value in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant) and isinstance(key.value, str):
                        yield from spelled(value, None, f"[{key.value}]")
            case ast.Assign(
                targets=[ast.Subscript(slice=ast.Constant(value=str(word)))], value=value
            ):
                yield from spelled(value, None, f"[{word}]")
            case ast.Assign(targets=[ast.Attribute(value=ast.Name(id=owner), attr=word)]):
                if owner not in ("self", "cls"):  # whose attributes are followed from their use
                    yield from spelled(node.value, None, f"{word}=")
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield from _attached(module, node, apis)


def _attached(module: Module, function: Function, apis: Apis) -> Iterator[Handover]:
    for decorator in function.decorator_list:
        method = decorator.func if isinstance(decorator, ast.Call) else decorator
        if isinstance(method, ast.Attribute) and (found := apis.spelled(f"@{method.attr}")):
            agent = Expression(module, method.value)
            yield Handover(agent, found[0], tuple(found[1]), decorator, function)


def frameworks_of(each: Handover, code: Codebase, apis: Apis) -> list[str] | None:
    """The adapters that it can belong to, the likeliest first. None if it goes to no model."""
    module, holder = each.value.module, each.holder
    imported = [name for name in apis.of(module.imports) if name in each.frameworks]
    if holder is None:
        targets = getattr(next(module.around(each.value.node)), "targets", ())
        is_set = any(isinstance(target, ast.Attribute) for target in targets)
        is_plain = imported and (each.slot == "output" or is_set)  # many a record has "tools"
        return imported if is_plain or _is_in_a_request(each.value) else None
    if package := code.package_of(Expression(module, holder)):
        if (known := apis.of([package])) and not (each.decorated and not imported):
            return [name for name in known if name in each.frameworks] or imported or known
        is_foreign = uses_any([package], _MCP) or each.decorated
        return None if is_foreign or not _HINTS_AT_A_MODEL.search(_outline(holder, package)) else []
    if each.decorated:
        return imported if imported or not uses_any(module.imports, _MCP) else None
    assert isinstance(holder, ast.Call)
    return None if _is_followed_from_inside(Expression(module, holder.func), code) else imported


def _outline(call: ast.expr, package: str) -> str:
    keywords = [f"{each.arg}=" for each in getattr(call, "keywords", ())]
    return " ".join([package, ast.unparse(getattr(call, "func", call)), *keywords])


def _is_in_a_request(value: Expression) -> bool:
    """Whether a dict with this member can be a request's, and not just any record's."""
    module = value.module
    holder = next(module.around(value.node))
    if isinstance(holder, ast.Dict):
        if _has_a_requests_keys(holder):
            return True
        holder = next(module.around(holder))
    # Or else it is given as a call's options, or spread into its arguments.
    if isinstance(holder, ast.keyword):
        return _takes_options(holder)
    targets = getattr(holder, "targets", None) or [getattr(holder, "target", holder)]
    scope = next(iter(module.functions_around(holder)), module.tree)
    if any(map(_has_a_requests_keys, bindings(scope).get(last_name(targets[0]), ()))):
        return True  # it is added to one
    given = (n for n in ast.walk(scope) if isinstance(n, ast.keyword) and _takes_options(n))
    return last_name(targets[0]) in {last_name(each.value) for each in given} - {""}


def _has_a_requests_keys(node: ast.AST) -> bool:
    keys = node.keys if isinstance(node, ast.Dict) else ()
    return any(isinstance(key, ast.Constant) and key.value in _OF_A_REQUEST for key in keys)


def _takes_options(keyword: ast.keyword) -> bool:
    return keyword.arg is None or bool(re.search("kwargs|options|config|body|json", keyword.arg))


def _is_followed_from_inside(called: Expression, code: Codebase) -> bool:
    """Whether it is the project's own function or class, whose own handovers lead back here."""
    for each in code.definitions(called):
        if isinstance(each.node, Function):
            return not each.node.args.kwarg
        if isinstance(each.node, ast.ClassDef):
            family = code.family(each.module, each.node)
            made = [f for _, own in family for f in bindings(own).get("__init__", ())]
            bases = [Expression(module, base) for module, own in family for base in own.bases]
            packages = filter(None, map(code.package_of, bases))
            if made and isinstance(made[0], Function):
                return not made[0].args.kwarg
            return not any(_HINTS_AT_A_MODEL.search(package) for package in packages)
    return False
