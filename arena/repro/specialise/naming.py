"""Gives each variable the name that the adapter gave it, unless the script has a use for that."""

import ast
import builtins
import keyword
from collections.abc import Iterator, Mapping
from itertools import chain, count

from arena.repro.specialise.values import TooDynamicError, hint_of

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def give_names(statements: list[ast.stmt], around: Mapping[str, str | None]) -> None:
    """`around` has the names in the rest of the script, with the origin of those it imports."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    if hidden := parameters & around.keys():
        raise TooDynamicError(f"a parameter hides {min(hidden)}")
    spelled = [(node, field, getattr(node, field)) for node, field in _places(nodes)]
    taken = {*around, *parameters, *keyword.kwlist, *dir(builtins)}
    taken |= {text for _, _, text in spelled if hint_of(text) is None}
    by_use = {ast.unparse(node.value): node.arg for node in nodes if isinstance(node, ast.keyword)}
    names: dict[str, str] = {}

    def choose(variable: str) -> str:
        if variable not in names:
            hint = hint_of(variable) or by_use.get(variable) or "value"
            choices = chain([hint], (f"{hint}_{number}" for number in count(2)))
            names[variable] = next(choice for choice in choices if choice not in taken)
            taken.add(names[variable])
        return names[variable]

    for node in nodes:
        match node:
            case ast.ImportFrom(module=module, names=[ast.alias(name=member, asname=str(bound))]):
                if around.get(member) == f"{module}.{member}":
                    names[bound] = member
                choose(bound)
    for node in nodes:  # a framework may show such a name to the model
        hint = hint_of(node.name) if isinstance(node, _DEFINITIONS) else None
        if hint and choose(node.name) != hint:  # type: ignore[attr-defined]
            raise TooDynamicError(f"two things are called {hint}")
    inner = {text: node for node in nodes for text in _loop_variables(node)}
    for _, _, text in sorted(spelled, key=lambda place: getattr(place[0], "lineno", 0)):
        if hint_of(text) is not None and text not in inner:
            choose(text)
    for text, node in inner.items():  # it may share a name that its comprehension does not use
        taken = {
            names.get(each.id, each.id) for each in ast.walk(node) if isinstance(each, ast.Name)
        }
        choose(text)
    for node, field, text in spelled:
        setattr(node, field, names.get(text, text))


def _loop_variables(node: ast.AST) -> Iterator[str]:
    for loop in getattr(node, "generators", ()):
        yield from (each.id for each in ast.walk(loop.target) if isinstance(each, ast.Name))


def _places(nodes: list[ast.AST]) -> Iterator[tuple[ast.AST, str]]:
    for node in nodes:
        if isinstance(node, ast.Name):
            yield node, "id"
        elif isinstance(node, ast.alias) and node.asname:
            yield node, "asname"
        elif isinstance(node, (*_DEFINITIONS, ast.ExceptHandler)) and node.name:
            yield node, "name"
