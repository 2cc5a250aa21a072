"""One of the project's Python files, as a syntax tree."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Bindings = dict[str, list[Definition | ast.expr]]

_ADDS_TO_A_LIST = ("append", "extend", "insert", "add")


class Module:
    def __init__(self, file: Path, tree: ast.Module) -> None:
        self.file, self.tree = file, tree

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    @cached_property
    def origins(self) -> dict[str, list[tuple[str, int]]]:
        """Each imported name's dotted origins, with the number of their leading dots."""
        found = defaultdict(list)
        for node in self.nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                dotted = ".".join(filter(None, (getattr(node, "module", None), alias.name)))
                found[alias.asname or alias.name].append((dotted, getattr(node, "level", 0)))
        return dict(found)

    @cached_property
    def imports(self) -> list[str]:
        """The dotted names of its absolute imports."""
        return [dotted for each in self.origins.values() for dotted, level in each if not level]

    @cached_property
    def calls(self) -> dict[str, list[ast.Call]]:
        """The module's calls, by the last name of what is called."""
        found = defaultdict(list)
        for node in self.nodes:
            if isinstance(node, ast.Call):
                found[last_name(node.func)].append(node)
        return dict(found)

    @cached_property
    def classes(self) -> list[ast.ClassDef]:
        return [node for node in self.nodes if isinstance(node, ast.ClassDef)]

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes that hold this one, from the inside out."""
        while node in self._parents:
            node = self._parents[node]
            yield node

    def functions_around(self, node: ast.AST) -> list[Function]:
        """The functions whose bodies hold the node, from the inside out."""
        path = [node, *self.around(node)]
        pairs = pairwise(path)
        return [out for inner, out in pairs if isinstance(out, Function) and inner in out.body]

    def class_around(self, node: ast.AST) -> ast.ClassDef | None:
        return next((each for each in self.around(node) if isinstance(each, ast.ClassDef)), None)

    def class_of(self, function: Function) -> ast.ClassDef | None:
        """The class of which it is a method."""
        holder = self._parents[function]
        return holder if isinstance(holder, ast.ClassDef) else None

    def owner_of(self, name: ast.Name) -> Function | None:
        """The innermost function that has this name as a variable of its own."""
        return next((f for f in self.functions_around(name) if name.id in bindings(f)), None)

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}


@dataclass(frozen=True)
class Expression:
    """An expression, and the module that it stands in."""

    module: Module
    node: ast.expr


@cache
def bindings(scope: Definition | ast.Module) -> Bindings:
    """Each name of the scope's own, with what is defined as it, assigned to it or added to it."""
    found: Bindings = {}
    if isinstance(scope, Function):
        found = {each.arg: [] for each in parameters(scope)}
    for node in own_nodes(scope):
        if isinstance(node, Definition):
            found.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.setdefault(node.id, [])
    for node in own_nodes(scope):
        for target, value in assignments(node):
            if isinstance(target, ast.Name) and target.id in found:
                found[target.id].append(value)
    return found


def own_nodes(scope: Definition | ast.Module) -> Iterator[ast.AST]:
    """The nodes of its body, less those inside the functions and classes that it defines."""
    waiting: list[ast.AST] = list(scope.body)
    for node in waiting:
        yield node
        if not isinstance(node, Definition):
            waiting += ast.iter_child_nodes(node)


def parameters(function: Function) -> list[ast.arg]:
    given = function.args
    starred = filter(None, (given.vararg, given.kwarg))
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *starred]


def assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """Each target of the node, with a value that goes to it or into it."""
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=value):
            return [(target, value) for target in targets]
        case ast.Assign(targets=targets, value=value):
            return [(target, value) for target in targets]
        case (
            ast.AnnAssign(target=target, value=ast.expr() as value)
            | ast.AugAssign(target=target, value=value)
            | ast.NamedExpr(target=target, value=value)
            | ast.For(target=target, iter=value)
            | ast.comprehension(target=target, iter=value)
        ):
            return [(target, value)]
        case ast.Call(func=ast.Attribute(value=target, attr=method), args=[*_, value]):
            return [(target, value)] if method in _ADDS_TO_A_LIST else []
    return []


def last_name(node: ast.AST) -> str:
    """The last name in a chain, such as "tool" of `agent.tool(retries=2)`."""
    match node:
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""


def first_name(node: ast.AST) -> ast.Name | None:
    """The name that starts a chain, such as `client` of `client.chat.create()`."""
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript | ast.Await):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node if isinstance(node, ast.Name) else None
