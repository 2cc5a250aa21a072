"""The global names that a piece of Python binds and reads."""

import ast
import builtins
import re
import symtable
from collections.abc import Iterator
from functools import cache


@cache
def names_bound(code: str) -> frozenset[str]:
    symbols = symtable.symtable(code, "script", "exec").get_symbols()
    return frozenset(s.get_name() for s in symbols if s.is_assigned() or s.is_imported())


@cache
def names_read(code: str) -> frozenset[str]:
    """The globals that the code reads, with those in quoted annotations."""
    found, tables = set(), [symtable.symtable(code, "script", "exec")]
    while tables:
        table = tables.pop()
        tables += table.get_children()
        for each in table.get_symbols():
            # A class reads a global of the same name as its own field, as in `date: date`.
            if each.is_referenced() and (each.is_global() or table.get_type() == "class"):
                found.add(each.get_name())
    for node in ast.walk(ast.parse(code)):
        for part in (getattr(node, "annotation", None), *getattr(node, "bases", ())):
            for text in quoted_types(part) if part else ():
                found.update(re.findall(r"\w+", text))
    return frozenset(found)


def attributes_read(code: str) -> set[str]:
    return {node.attr for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Attribute)}


def quoted_types(annotation: ast.AST) -> Iterator[str]:
    match annotation:
        case ast.Constant(value=str(text)):
            yield text
        case ast.Call() | ast.Subscript(value=ast.Name(id="Literal")):
            return
        case _:
            for child in ast.iter_child_nodes(annotation):
                yield from quoted_types(child)


def bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def origin(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """The dotted name of what an import binds."""
    if isinstance(statement, ast.ImportFrom):
        return f"{statement.module}.{alias.name}"
    return alias.name if alias.asname else bound_by(alias)


def imported(code: str) -> set[str]:
    """The dotted name of everything that the code imports, at any depth."""
    nodes = (n for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Import | ast.ImportFrom))
    return {origin(node, alias) for node in nodes for alias in node.names}


def meanings(code: str) -> dict[str, str]:
    """What each global name stands for: an import's origin, or the code that binds it."""
    found = dict.fromkeys(names_read(code) & set(dir(builtins)), "a builtin")
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            found |= {bound_by(alias): origin(statement, alias) for alias in statement.names}
        else:
            found |= dict.fromkeys(names_bound(ast.unparse(statement)), ast.dump(statement))
    return found


def clash(one: dict[str, str], other: dict[str, str]) -> bool:
    """Whether a name has different meanings in the two, so that they cannot share a module."""
    return any(one[name] != other[name] for name in one.keys() & other.keys())
