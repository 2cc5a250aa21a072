"""Follows an expression back to the types or functions that it can stand for."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arena.model import Slot
from arena.project.layout import Project
from arena.project.modules import Function, Module, last_name
from arena.project.values import Values, Written

Definition = tuple[Path, str]  # a file, and a name or a type expression that holds at its top

# A call that passes its first argument on, as `NativeOutput(Model)` and `function_tool(f)` do.
_WRAPPER = re.compile(r"^\w*\.?[A-Z][a-z]|tool|format|^list$")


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
        self._values = Values(self.modules)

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
                subject = (_class_around(module, value), name)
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
                    else self._values.of_local(module, local, name)
                )
            case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name):
                yield from self._values.of_attribute(_class_around(module, value), name)
            case ast.Attribute(value=owner, attr=name):
                if other := self._imported_module(module, ast.unparse(owner)):
                    yield from self._named(other, name, slot)
            case ast.Call() if _WRAPPER.search(ast.unparse(value.func)):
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
            is_alias = slot == "output" and _looks_like_a_type(each)
            if isinstance(each, ast.expr) and not is_alias:
                yield module, each
            elif slot == "tool" or not isinstance(each, Function):
                yield module.file, name
        for dotted, level in module.origins.get(name, ()):
            source, _, own = dotted.rpartition(".")
            other = self._source(module, source, level) if source or level else None
            if other and other not in passed:
                yield from self._named(other, own, slot, (*passed, module))

    def _is_a_type(self, module: Module, value: ast.expr) -> bool:
        """Such as `list[models.Item]`: of the project's classes, and with no local name."""
        if not _looks_like_a_type(value):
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
            and any(isinstance(place, Path) for place, _ in self._step(module, node, "output"))
        ]
        return bool(own) and all(
            node in own or node.id in imported or hasattr(builtins, node.id) for node in names
        )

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


def _looks_like_a_type(value: ast.AST) -> bool:
    """Such as `A | B`, `list[A]` or `Page[A]`, and not `KINDS[key]` or `SIZE * 2`."""
    if isinstance(value, ast.Subscript):
        name = last_name(value.value)
        return name in ("list", "dict", "set", "tuple") or (
            name[:1].isupper() and not name.isupper()
        )
    return isinstance(value, ast.BinOp) and isinstance(value.op, ast.BitOr)


def _class_around(module: Module, node: ast.AST) -> ast.ClassDef | None:
    return next((each for each in module.around(node) if isinstance(each, ast.ClassDef)), None)
