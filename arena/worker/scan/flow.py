"""Follows an expression back to the types or tools that it can stand for."""

import ast
import builtins
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from arena.worker.scan.codebase import Codebase, Defined
from arena.worker.scan.module import (
    Expression,
    Function,
    Module,
    assignments,
    last_name,
    own_nodes,
    parameters,
)

MOST_STEPS = 40  # along one path

_HOLDS_A_SCHEMA = (
    *("function", "parameters", "input_schema", "json_schema", "schema", "format"),
    *("toolSpec", "inputSchema", "json", "structure", "jsonSchema"),  # Bedrock's
)
_PASSES_ON = ("list", "tuple", "sorted", "dict", "deepcopy", "copy", "partial")
_SCALARS = ("bool", "int", "float")
_CONTAINERS = ("list", "dict", "set", "tuple")


@dataclass(frozen=True)
class TracedSubject:
    """A type or a tool, as far as reading can tell."""

    site: Expression  # the argument that names it, which is in a caller if a helper passes it on
    name: str
    is_known: bool = True  # it was followed to a class, a function or a literal
    loaded_by: tuple[Module, str] | None = None  # a module, and an expression that gives it there
    body: Function | None = None  # of a tool
    parameter: str | None = None  # that it arrives by, where no code of the project's passes one


@dataclass(frozen=True)
class _Trail:
    site: Expression
    alias: tuple[Module, str] | None = None  # the variable that was just followed
    is_top_level: bool = False  # ... and whether that is a module's
    steps: int = 0
    item: int | None = None  # the place in a tuple that was unpacked
    is_picked: bool = False  # out of a table, so the site is the line that picks it
    # For each function whose result is being followed: the call that was made of it.
    entered: Mapping[Function, tuple[Module, ast.Call]] = field(default_factory=dict)


class Flow:
    """Traces an argument through variables, parameters and calls, for one slot."""

    def __init__(self, code: Codebase, slot: str) -> None:
        self._code, self._slot = code, slot
        self._found: dict[tuple[object, ...], list[TracedSubject]] = {}

    def subjects(self, handed: Expression) -> list[TracedSubject]:
        return self._follow(handed.module, handed.node, _Trail(handed))

    def _follow(self, module: Module, node: ast.expr, path: _Trail) -> list[TracedSubject]:
        key = (node, path.site.node, path.item, *(call for _, call in path.entered.values()))
        if key not in self._found and path.steps < MOST_STEPS:
            self._found[key] = []  # which ends a path that comes round to itself
            found = self._step(module, node, replace(path, steps=path.steps + 1))
            self._found[key] = list(dict.fromkeys(found))
        return self._found.get(key, [])

    def _step(self, module: Module, node: ast.expr, path: _Trail) -> Iterator[TracedSubject]:
        parts: Sequence[ast.expr] = ()
        match node:
            case ast.Subscript() | ast.BinOp() if self._slot == "output" and _is_a_type(node):
                yield from self._follow_type(module, node, path)
            case ast.Name() | ast.Attribute():
                yield from self._follow_name(module, node, path)
            case ast.Call():
                yield from self._follow_call(module, node, path)
            case ast.Dict():
                yield from self._follow_dict(module, node, path)
            case ast.Tuple(elts=parts) if path.item is not None:
                parts, path = parts[path.item : path.item + 1], replace(path, item=None)
            case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts):
                pass
            case ast.BoolOp(values=parts):
                pass
            case ast.IfExp(body=left, orelse=right) | ast.BinOp(left=left, right=right):
                parts = [left, right]
            case ast.ListComp(elt=part) | ast.GeneratorExp(elt=part) | ast.DictComp(value=part):
                parts = [part]
            case ast.Starred(value=part) | ast.Await(value=part) | ast.NamedExpr(value=part):
                parts = [part]
            case ast.Subscript(value=part):
                parts, path = [part], replace(path, is_picked=True)
        for part in parts:
            yield from self._follow(module, part, replace(path, alias=None))

    def _follow_type(self, module: Module, node: ast.expr, path: _Trail) -> Iterator[TracedSubject]:
        local = [n for n in ast.walk(node) if isinstance(n, ast.Name) and module.owner_of(n)]
        if not local:
            written = ast.unparse(node)
            name = path.alias[1] if path.alias else written
            yield TracedSubject(path.site, name, loaded_by=(module, written))
        for each in local:
            yield from self._follow(module, each, path)

    def _follow_name(
        self, module: Module, node: ast.Name | ast.Attribute, path: _Trail
    ) -> Iterator[TracedSubject]:
        found = self._code.definitions(Expression(module, node))
        owner = module.owner_of(node) if isinstance(node, ast.Name) else None
        if isinstance(node, ast.Attribute) and last_name(node.value) == "self":
            found += self._assigned_to_self(module, node)
        for each in found:
            yield from self._follow_definition(each, path)
        name = last_name(node)
        if owner and name in (each.arg for each in parameters(owner)):
            yield from self._follow_parameter(module, owner, name, path)
        elif not found and name in _SCALARS and self._slot == "output":
            yield TracedSubject(path.site, name, loaded_by=(module, name))
        elif not found and not _is_built_in(node) and not _means_none(name):
            loaded_by = (module, name) if name in module.origins and not owner else None
            yield TracedSubject(path.site, name, is_known=False, loaded_by=loaded_by)

    def _assigned_to_self(self, module: Module, attribute: ast.Attribute) -> Iterator[Defined]:
        holder = module.class_around(attribute)
        for other, relative in self._code.family(module, holder) if holder else ():
            for target, value in (pair for n in ast.walk(relative) for pair in assignments(n)):
                is_of_self = isinstance(target, ast.Attribute) and last_name(target.value) == "self"
                if is_of_self and last_name(target) == attribute.attr:
                    yield Defined(other, value, attribute.attr)

    def _follow_definition(self, found: Defined, path: _Trail) -> Iterator[TracedSubject]:
        module, node = found.module, found.node
        is_top_level = not (module.functions_around(node) or module.class_around(node))
        loaded_by = (module, found.name) if is_top_level else None
        if isinstance(node, ast.expr):
            named = replace(path, alias=(module, found.name), is_top_level=is_top_level)
            yield from self._follow(module, node, replace(named, item=_place_in_a_tuple(found)))
        elif isinstance(node, ast.ClassDef):
            yield TracedSubject(path.site, found.name, loaded_by=loaded_by)
        elif any("property" in last_name(each) for each in node.decorator_list):
            yield from self._follow_result(module, node, path)
        else:
            yield TracedSubject(path.site, found.name, loaded_by=loaded_by, body=node)

    def _follow_parameter(
        self, module: Module, function: Function, name: str, path: _Trail
    ) -> Iterator[TracedSubject]:
        path = replace(path, alias=None)
        is_entered = function in path.entered
        calls = [path.entered[function]] if is_entered else [*self._code.callers(module, function)]
        given = [(m, _argument(module, function, name, call)) for m, call in calls]
        for caller, value in given:
            if value:
                site = path.site if is_entered or path.is_picked else Expression(caller, value)
                yield from self._follow(caller, value, replace(path, site=site))
        default = _default(function, name)
        if default and not isinstance(default, ast.Constant):
            yield from self._follow(module, default, path)
        elif not is_entered and not any(value for _, value in given) and not (calls and default):
            yield TracedSubject(path.site, name, is_known=False, parameter=name)

    def _follow_call(self, module: Module, call: ast.Call, path: _Trail) -> Iterator[TracedSubject]:
        name, found = last_name(call), self._code.definitions(Expression(module, call.func))
        functions = [(each.module, each.node) for each in found if isinstance(each.node, Function)]
        for other, function in functions:
            entered = {**path.entered, function: (module, call)}
            yield from self._follow_result(other, function, replace(path, entered=entered))
        if functions:
            return
        inner = [*call.args, *(keyword.value for keyword in call.keywords)]
        inner = inner[1:2] if name == "cast" else inner[:1]
        if isinstance(call.func, ast.Attribute) and not self._is_imported(module, call.func.value):
            inner = [call.func.value]  # as in `Model.model_json_schema()` and `table.values()`
            path = replace(path, is_picked=path.is_picked or name == "get")
        # A wrapper is named by what it wraps, and a tool's own class by its variable or by itself.
        wrapped = [each for part in inner for each in self._follow(module, part, path)]
        is_a_wrapper = any(each.is_known or each.parameter for each in wrapped)
        is_own_class = any(isinstance(each.node, ast.ClassDef) for each in found)
        if (is_a_wrapper and not is_own_class) or name in _PASSES_ON:
            yield from wrapped
        else:
            yield self._unnamed(path, name, is_known=False)

    def _is_imported(self, module: Module, holder: ast.expr) -> bool:
        """Whether it is a module or another package's class, and so no type of the user's."""
        is_defined = self._code.definitions(Expression(module, holder))
        return ast.unparse(holder).partition(".")[0] in module.origins and not is_defined

    def _follow_result(
        self, module: Module, function: Function, path: _Trail
    ) -> Iterator[TracedSubject]:
        for node in own_nodes(function):
            if isinstance(node, ast.Return | ast.Yield) and node.value:
                yield from self._follow(module, node.value, replace(path, alias=None))

    def _follow_dict(self, module: Module, node: ast.Dict, path: _Trail) -> Iterator[TracedSubject]:
        members = _members(node)
        if self._slot == "tool" and isinstance(members.get("tools"), ast.List):
            yield from self._follow(module, members["tools"], replace(path, alias=None))
            return
        inner = next((v for k, v in members.items() if k in _HOLDS_A_SCHEMA), None)
        names = (_members(each).get("name") for each in (node, inner) if isinstance(each, ast.Dict))
        name = next((each.value for each in names if isinstance(each, ast.Constant)), None)
        is_spelled_out = any(
            "properties" in _members(each) for each in ast.walk(node) if isinstance(each, ast.Dict)
        )
        if is_spelled_out or (self._slot == "tool" and inner and name):
            subject = self._unnamed(path, "schema", is_known=True)
            yield replace(subject, name=name) if isinstance(name, str) else subject
            return
        # With a `type` and no schema, it names a mode, or a tool that the provider hosts.
        is_a_table = "type" not in members and "name" not in members
        for part in [inner] if inner else node.values if is_a_table else ():
            yield from self._follow(module, part, replace(path, alias=None))

    def _unnamed(self, path: _Trail, otherwise: str, *, is_known: bool) -> TracedSubject:
        loaded_by = path.alias if path.is_top_level else None
        name = path.alias[1] if path.alias else otherwise
        return TracedSubject(path.site, name, is_known, loaded_by)


def _place_in_a_tuple(found: Defined) -> int | None:
    match next(found.module.around(found.node)):
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            return list(map(last_name, targets)).index(found.name)
    return None


def _members(node: ast.Dict) -> dict[object, ast.expr]:
    pairs = zip(node.keys, node.values, strict=True)
    return {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}


def _argument(module: Module, function: Function, name: str, call: ast.Call) -> ast.expr | None:
    ordered = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    if module.class_of(function) and ordered[:1] in (["self"], ["cls"]):
        ordered = ordered[1:]
    passed = dict(zip(ordered, call.args, strict=False))
    passed |= {keyword.arg or "": keyword.value for keyword in call.keywords}
    return passed.get(name)


def _default(function: Function, name: str) -> ast.expr | None:
    given = function.args
    ordered = [each.arg for each in (*given.posonlyargs, *given.args)]
    by_name = dict(zip((each.arg for each in given.kwonlyargs), given.kw_defaults, strict=True))
    return (dict(zip(ordered[::-1], given.defaults[::-1], strict=False)) | by_name).get(name)


def _is_a_type(node: ast.expr) -> bool:
    """Whether it is like `A | B`, `list[A]` or `Page[A]`, and not `KINDS[key]` or `SIZE * 2`."""
    if isinstance(node, ast.Subscript):
        name = last_name(node)
        return name in _CONTAINERS or (name[:1].isupper() and not name.isupper())
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)


def _is_built_in(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and hasattr(builtins, node.id)


def _means_none(name: str) -> bool:
    """Whether it is an SDK's marker for an argument that is left out."""
    return name.lower().replace("_", "") in ("notgiven", "omit", "unset")
