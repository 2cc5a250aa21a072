"""The places from which to start the project's code, so that it comes to a given line."""

import ast
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from arena.worker.scan.codebase import Codebase
from arena.worker.scan.module import Expression, Function, Module, assignments, last_name

MOST_USERS = 2
MOST_CALLERS = 6
CALLERS_DEEP = 4


@dataclass(frozen=True)
class ParsedStart:
    """A function or a method, or else the module's own statements."""

    module: Module
    function: Function | None = None
    is_main: bool = False  # it is under `if __name__ == "__main__":`

    @property
    def name(self) -> str:
        """Its dotted name in the module."""
        if self.function is None:
            return ""
        holders = [n for n in self.module.around(self.function) if isinstance(n, ast.ClassDef)]
        return ".".join([*(each.name for each in reversed(holders)), self.function.name])


def start_around(module: Module, node: ast.AST) -> ParsedStart:
    if functions := module.functions_around(node):
        return ParsedStart(module, functions[-1])
    tests = (each.test for each in module.around(node) if isinstance(each, ast.If))
    return ParsedStart(module, is_main=any("__main__" in ast.unparse(test) for test in tests))


def kept_in(handed: Expression) -> ast.expr | None:
    """The variable or attribute that gets what is built with this argument."""
    statement = next(n for n in handed.module.around(handed.node) if isinstance(n, ast.stmt))
    if isinstance(statement, Function):  # a decorator attaches it to an agent
        return handed.node
    return next((target for target, _ in assignments(statement)), None)


def users(code: Codebase, handed: Expression) -> list[ParsedStart]:
    """The functions that use the variable in which a module or an object keeps what it built."""
    module, target = handed.module, kept_in(handed)
    if target is None:
        return []
    name = last_name(target)
    if not name or (isinstance(target, ast.Name) and module.owner_of(target)):
        return []
    holder = module.class_around(target)
    scopes: list[tuple[Module, ast.AST]] = [(module, holder)] if holder else []
    if not holder:
        scopes = [(m, m.tree) for m in code.mentioning(name, module) if _has(code, m, name, module)]
    found = (
        start_around(other, node)
        for other, scope in scopes
        for node in ast.walk(scope)
        if isinstance(node, ast.Name | ast.Attribute) and last_name(node) == name
        if isinstance(node.ctx, ast.Load) and _is_used_in_a_call(other, node)
    )
    own = start_around(module, handed.node)
    return [each for each in dict.fromkeys(found) if each.function and each != own][:MOST_USERS]


def _has(code: Codebase, other: Module, name: str, module: Module) -> bool:
    return any(each.module is module for each in code.named(other, name))


def _is_used_in_a_call(module: Module, node: ast.AST) -> bool:
    """Whether it is called or asked, as by `agent.run(text)` or `run(agent, text)`."""
    return isinstance(next(module.around(node)), ast.Call | ast.Attribute | ast.keyword | ast.BinOp)


def callers(code: Codebase, starts: list[ParsedStart]) -> list[ParsedStart]:
    """The callers of these, then theirs, and so on. Such code passes the real arguments."""
    found, level = dict.fromkeys(starts), starts
    for _ in range(CALLERS_DEEP):
        above = dict.fromkeys(caller for start in level for caller in callers_of(code, start))
        # Few on each level, so that the search gets up to where the model is made.
        level = [each for each in above if each not in found][:3]
        found |= dict.fromkeys(level)
    return [each for each in found if each not in starts][:MOST_CALLERS]


@cache
def callers_of(code: Codebase, start: ParsedStart) -> list[ParsedStart]:
    module, function = start.module, start.function
    if function is None:
        return []
    holder = module.class_of(function)
    made = code.constructions(module, holder) if holder else ()
    calls = [*code.callers(module, function), *made]
    found = [start_around(other, call) for other, call in calls]
    return sorted((s for s in found if s != start), key=lambda each: each.function is None)


def may_be_called(code: Codebase, start: ParsedStart) -> bool:
    """Whether other code gets its result: by a call, a decorator, or as a graph's node does."""
    if (function := start.function) is None:
        return False
    plain = ("staticmethod", "classmethod", "property")
    if callers_of(code, start) or any(last_name(d) not in plain for d in function.decorator_list):
        return True
    return any(
        isinstance(next(module.around(node)), ast.Call | ast.keyword | ast.List | ast.Dict)
        for module in code.mentioning(function.name, start.module)
        for node in module.nodes
        if isinstance(node, ast.Name | ast.Attribute) and last_name(node) == function.name
        if getattr(next(module.around(node)), "func", None) is not node
    )


def set_ups(code: Codebase, names: Sequence[str], near: Module) -> list[ParsedStart]:
    """The code nearest to the module that calls or assigns one of these names."""
    found = (
        start_around(module, node)
        for name in names
        for module in code.mentioning(name, near)
        for node in module.nodes
        if isinstance(node, ast.Name | ast.Attribute) and last_name(node) == name.split(".")[-1]
        if ast.unparse(node) == name and not _is_only_read(module, node)
    )
    nearness = {each: len(os.path.commonpath([each.module.file, near.file])) for each in found}
    return [each for each in nearness if nearness[each] == max(nearness.values())][:MOST_USERS]


def _is_only_read(module: Module, node: ast.Name | ast.Attribute) -> bool:
    is_called = getattr(next(module.around(node)), "func", None) is node
    return not (is_called or isinstance(node.ctx, ast.Store))
