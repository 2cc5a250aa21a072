"""Drops what nothing uses, and puts a value that is used once where it is used."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator

from arena.repro.specialise.values import TooDynamicError, assignment, hint_of, name

_ROOM = 88  # a named value keeps its own line, if the line that uses it would grow past this
_SHORT = 24
_EFFECTS = (ast.Call, ast.Await)


def tidied(statements: list[ast.stmt], changing: Collection[str]) -> list[ast.stmt]:
    """The last statement is the result. No call moves into it."""
    module = ast.Module(statements, [])
    while _Pass(module, changing, joins_all=False).changes_something():
        pass
    return module.body


def as_one_expression(statements: list[ast.stmt], changing: Collection[str]) -> ast.expr:
    module = ast.Module(statements, [])
    while _Pass(module, changing, joins_all=True).changes_something():
        pass
    match module.body:
        case [ast.Expr(value=value)]:
            return value
    raise TooDynamicError("a helper with several steps is called where only an expression fits")


class _Pass:
    def __init__(self, module: ast.Module, changing: Collection[str], *, joins_all: bool) -> None:
        self._module, self._changing, self._joins_all = module, changing, joins_all
        nodes = list(ast.walk(module))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        self._reads = Counter(node.id for node in names if isinstance(node.ctx, ast.Load))
        self._writes = Counter(node.id for node in names if not isinstance(node.ctx, ast.Load))
        loops = (node.iter for node in nodes if isinstance(node, ast.For | ast.comprehension))
        self._loops = Counter(source.id for source in loops if isinstance(source, ast.Name))

    def changes_something(self) -> bool:
        return any(
            self._change(block, index)
            for block in _blocks(self._module)
            for index in reversed(range(len(block)))
        )

    def _change(self, block: list[ast.stmt], index: int) -> bool:
        match block[index]:
            case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
                is_unused = not self._reads[alias.asname or alias.name.partition(".")[0]]
                return is_unused and _remove(block, index)
            case ast.For(iter=ast.Name(id=source), body=[ast.Pass()], orelse=[]):
                return self._loops[source] > 1 and _remove(block, index)  # so it is no stream
            case ast.FunctionDef(body=[ast.Return(value=ast.expr() as value)]) as function:
                if hint_of(function.name) == "":
                    block[index] = assignment(
                        ast.Name(function.name, ast.Store()), ast.Lambda(function.args, value)
                    )
                    return True
            case ast.Assign(targets=[ast.Name(id=variable)], value=value):
                is_read_outside = self._joins_all and variable in self._changing
                is_ours = hint_of(variable) is not None and not is_read_outside
                if is_ours and self._writes[variable] == 1:
                    return self._assignment(block, index, variable, value)
        return False

    def _assignment(self, block: list[ast.stmt], at: int, variable: str, value: ast.expr) -> bool:
        if not self._reads[variable]:
            if self._is_inert(value):
                return _remove(block, at)
            block[at] = ast.Expr(value)
            return True
        if self._reads[variable] > 1 or not (user := self._user(block[at + 1 :], variable, value)):
            return False
        if not self._joins_all and not self._reads_better(user, variable, value):
            return False
        _Replace(variable, value).visit(user)
        return _remove(block, at)

    def _user(self, later: list[ast.stmt], variable: str, value: ast.expr) -> ast.stmt | None:
        """The statement that reads the variable, if the value may be computed there instead."""
        is_inert = self._is_inert(value)
        for statement in later:
            for step in _steps(_head(statement)):
                if isinstance(step, ast.Name) and step.id == variable:
                    return statement
                if isinstance(step, _EFFECTS) and not is_inert:
                    return None
            if is_inert and isinstance(statement, ast.With | ast.AsyncWith):
                if user := self._user(statement.body, variable, value):
                    return user
            elif not (is_inert or self._only_defines(statement)):
                return None
        return None

    def _reads_better(self, user: ast.stmt, variable: str, value: ast.expr) -> bool:
        if user is self._module.body[-1]:
            return not any(isinstance(node, _EFFECTS) for node in ast.walk(value))
        head = _head(user)
        if not hint_of(variable) or isinstance(head, ast.Name) or _length(value) <= _SHORT:
            return True
        owners = (node.value for node in ast.walk(user) if isinstance(node, ast.Attribute))
        is_an_object = any(ast.unparse(owner) == variable for owner in owners)
        if is_an_object and isinstance(value, _EFFECTS):
            return False
        line = user if isinstance(user, ast.Assign) else head
        return _length(line) + _length(value) - _length(name(variable)) <= _ROOM

    def _is_inert(self, value: ast.expr) -> bool:
        """It has the same value later, and computing it does nothing else."""
        if isinstance(value, ast.Name):
            return value.id not in self._changing
        if isinstance(value, ast.Dict):
            return all(each and self._is_inert(each) for each in (*value.keys, *value.values))
        if isinstance(value, ast.List | ast.Tuple):
            return all(map(self._is_inert, value.elts))
        if isinstance(value, ast.JoinedStr):
            fields = (part for part in value.values if isinstance(part, ast.FormattedValue))
            return all(self._is_inert(field.value) for field in fields)
        return isinstance(value, ast.Constant | ast.Lambda)

    def _only_defines(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Assign(targets=[ast.Name(id=variable)], value=value):
                return variable not in self._changing and self._is_inert(value)
        return False


class _Replace(ast.NodeTransformer):
    def __init__(self, variable: str, value: ast.expr) -> None:
        self._variable, self._value = variable, value

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._value if node.id == self._variable else node


def _blocks(module: ast.Module) -> Iterator[list[ast.stmt]]:
    for node in ast.walk(module):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                yield block


def _remove(block: list[ast.stmt], index: int) -> bool:
    del block[index]
    if not block:
        block.append(ast.Pass())
    return True


def _head(statement: ast.stmt) -> ast.expr:
    """What it computes first, and exactly once."""
    match statement:
        case ast.Assign(value=head) | ast.Expr(value=head) | ast.Return(value=ast.expr() as head):
            return head
        case ast.If(test=head) | ast.For(iter=head) | ast.AsyncFor(iter=head):
            return head
        case ast.With(items=items) | ast.AsyncWith(items=items):
            return items[0].context_expr
    return ast.Constant(None)


def _steps(node: ast.AST) -> Iterator[ast.AST]:
    """The parts that are computed exactly once, in that order. A call stands for the others."""
    match node:
        case ast.Lambda():
            return
        case ast.BoolOp(values=[first, *_]) | ast.IfExp(test=first):
            parts: list[ast.AST] = [first, ast.Call(ast.Constant(None), [], [])]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            parts = [node.generators[0].iter, ast.Call(ast.Constant(None), [], [])]
        case ast.Dict():
            pairs = zip(node.keys, node.values, strict=True)
            parts = [part for pair in pairs for part in pair if part]
        case _:
            parts = list(ast.iter_child_nodes(node))
    for part in parts:
        yield from _steps(part)
    yield node


def _length(node: ast.AST) -> int:
    return len(re.sub(r"__\d+\b", "", ast.unparse(node)))
