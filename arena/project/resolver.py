"""Follows an expression back to the types or functions that it can stand for."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from arena.model import Slot
from arena.project.layout import Project
from arena.project.modules import Function, Module, assignments, last_name, own_names

Definition = tuple[Path, str]  # a file, and a name or a type expression that holds at its top
Written = tuple[Module, ast.expr]


@dataclass(eq=False)
class _Question:
    """What an expression stands for: some definitions, and whatever some others do."""

    module: Module
    value: ast.expr
    slot: Slot
    is_followed: bool = False
    definitions: list[Definition] = field(default_factory=list)
    others: dict["_Question", None] = field(default_factory=dict)  # a set that keeps its order


class Resolver:
    """`files` are searched for the callers of a function, and for what sets an attribute."""

    def __init__(self, project: Project, files: Iterable[Path]) -> None:
        self._project = project
        self._read: dict[Path, Module] = {}
        self._questions: dict[tuple[object, Slot], _Question] = {}
        self._found: dict[_Question, list[Definition]] = {}
        self.modules = [self._module(file.resolve()) for file in files]

    def definitions(self, module: Module, value: ast.expr, slot: Slot) -> list[Definition]:
        start = self._noted(module, value, slot)
        if start not in self._found:
            waiting, seen = [start], {start}
            for each in waiting:
                new = [other for other in self._follow(each).others if other not in seen]
                waiting += new
                seen.update(new)
            found = (place for each in waiting for place in each.definitions)
            self._found[start] = list(dict.fromkeys(found))
        return self._found[start]

    def _noted(self, module: Module, value: ast.expr, slot: Slot) -> _Question:
        """Every mention of one variable or attribute is the same question, and is followed once."""
        subject: object = value
        match value:
            case ast.Name(id=name):
                subject = (module.owner_of(value) or module, name)
            case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name):
                subject = name
        return self._questions.setdefault((subject, slot), _Question(module, value, slot))

    def _follow(self, asked: _Question) -> _Question:
        if not asked.is_followed:
            asked.is_followed = True
            for each in self._step(asked.module, asked.value, asked.slot):
                match each:
                    case (Path() as file, str(name)):
                        asked.definitions.append((file, name))
                    case (Module() as module, ast.expr() as value):
                        asked.others[self._noted(module, value, asked.slot)] = None
        return asked

    def _step(self, module: Module, value: ast.expr, slot: Slot) -> Iterator[Definition | Written]:
        """What the expression names, or else the expressions that it takes its value from."""
        parts: Sequence[ast.expr] = ()
        match value:
            case ast.Subscript() | ast.BinOp() if slot == "output" and self._is_a_type(
                module, value
            ):
                yield module.file, ast.unparse(value)
            case ast.Name(id=name):
                local = module.owner_of(value)
                yield from (
                    self._named(module, name, slot)
                    if local is None
                    else self._given(module, local, name)
                )
            case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name):
                yield from self._attributes[name]
            case ast.Attribute(value=owner, attr=name):
                if other := self._imported_module(module, ast.unparse(owner)):
                    yield from self._named(other, name, slot)
            case ast.Call():  # a wrapper, as in Wrapper(Model) or Tool(function)
                parts = [*value.args, *(keyword.value for keyword in value.keywords)][:1]
            case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.BoolOp(values=parts):
                pass
            case ast.Subscript(value=ast.Name() | ast.Attribute() as table):
                parts = [table]
            case ast.Dict(values=parts):
                pass
            case ast.IfExp(body=left, orelse=right) | ast.BinOp(left=left, right=right):
                parts = [left, right]
            case ast.Starred(value=part):
                parts = [part]
        yield from ((module, part) for part in parts)

    def _named(
        self, module: Module, name: str, slot: Slot, passed: Sequence[Module] = ()
    ) -> Iterator[Definition | Written]:
        """A name at the top of a module, through any imports."""
        for each in module.top_names.get(name, ()):
            is_alias = slot == "output" and isinstance(each, ast.Subscript | ast.BinOp)
            if isinstance(each, ast.expr) and not is_alias:
                yield module, each
            elif slot == "tool" or not isinstance(each, Function):
                yield module.file, name
        for dotted, level in module.origins.get(name, ()):
            source, _, own = dotted.rpartition(".")
            other = self._source(module, source, level) if source or level else None
            if other and other not in passed:
                yield from self._named(other, own, slot, (*passed, module))

    def _given(self, module: Module, function: Function, name: str) -> Iterator[Written]:
        """What a function assigns to one of its names, and what its callers pass for it."""
        yield from ((module, value) for value in own_names(function)[name])
        arguments = function.args
        ordered = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
        by_name = [each.arg for each in arguments.kwonlyargs]
        defaults = dict(zip(ordered[::-1], arguments.defaults[::-1], strict=False))
        if default := (defaults | dict(zip(by_name, arguments.kw_defaults, strict=True))).get(name):
            yield module, default
        if name not in (*ordered, *by_name):
            return
        holder = next(module.around(function))
        is_method = isinstance(holder, ast.ClassDef) and ordered[:1] in (["self"], ["cls"])
        called = (
            holder.name
            if isinstance(holder, ast.ClassDef) and function.name == "__init__"
            else function.name
        )
        for caller, call in self._calls[called]:
            passed = dict(zip(ordered[1:] if is_method else ordered, call.args, strict=False))
            passed |= {keyword.arg or "": keyword.value for keyword in call.keywords}
            if name in passed:
                yield caller, passed[name]

    @cached_property
    def _calls(self) -> dict[str, list[tuple[Module, ast.Call]]]:
        found = defaultdict(list)
        for module in self.modules:
            for node in module.nodes:
                if isinstance(node, ast.Call):
                    found[last_name(node)].append((module, node))
        return found

    @cached_property
    def _attributes(self) -> dict[str, list[Written]]:
        """What any class gives an attribute of that name: in its body, or through `self`."""
        found = defaultdict(list)
        for module in self.modules:
            for node in module.nodes:
                for target, value in assignments(node):
                    is_own = isinstance(target, ast.Attribute) and last_name(target.value) == "self"
                    if is_own or isinstance(next(module.around(node)), ast.ClassDef):
                        found[last_name(target)].append((module, value))
        return found

    def _is_a_type(self, module: Module, value: ast.expr) -> bool:
        """Such as `list[models.Item]`: of the project's classes, and with no local name."""
        if isinstance(value, ast.Subscript) and self._is_a_table(module, value.value):
            return False
        nodes = list(ast.walk(value))
        imported = {
            (alias.asname or alias.name).partition(".")[0]
            for each in module.statements
            if isinstance(each, ast.Import | ast.ImportFrom)
            for alias in each.names
        }
        names = [node for node in nodes if isinstance(node, ast.Name)]
        if any(module.owner_of(node) for node in names):
            return False
        own = [
            node
            for node in nodes
            if isinstance(node, ast.Name | ast.Attribute)
            and any(self._step(module, node, "output"))
        ]
        return bool(own) and all(
            node in own or node.id in imported or hasattr(builtins, node.id) for node in names
        )

    def _is_a_table(self, module: Module, name: ast.expr) -> bool:
        found = self._step(module, name, "output")
        return any(isinstance(value, ast.Dict | ast.List | ast.Tuple) for _, value in found)

    def _imported_module(self, module: Module, name: str) -> Module | None:
        found = (self._source(module, *origin) for origin in module.origins.get(name, ()))
        return next(found, None)

    def _source(self, module: Module, dotted: str, level: int) -> Module | None:
        if level > len(module.file.parents):
            return None
        near = module.file.parents[max(level - 1, 0)]
        file = self._project.file_of(dotted or "__init__", near)
        return self._module(file) if file else None

    def _module(self, file: Path) -> Module:
        if file not in self._read:
            self._read[file] = Module(file)
        return self._read[file]
