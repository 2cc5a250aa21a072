"""The part of a Python module that a script needs."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from arena.load.text import read_text

_IMPORTS = (ast.Import, ast.ImportFrom)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def excerpt(source: str, roots: Iterable[str], *, attributes: set[str] | None = None) -> str:
    """The module, less what `roots` never use, and less its imports of the harness.

    Given the `attributes` that other code reads, it also drops the methods that nothing reads.
    """
    statements = [node for node in ast.parse(source).body if not _is_dropped(node)]
    methods = [] if attributes is None else list(_methods(statements))
    names, read = set(roots), set(attributes or ())
    while True:
        unread = [method for method in methods if method.name not in read]
        kept = [statement for statement in statements if _is_needed(statement, names)]
        nodes = [node for statement in kept for node in _walk(statement, unread)]
        size = len(names) + len(read)
        names |= {node.id for node in nodes if isinstance(node, ast.Name)}
        read |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        if size == len(names) + len(read):
            return _text(source.split("\n"), kept, unread)


def with_own_modules(file: Path, joined: set[str] | None = None) -> str:
    """The module's source, with that of each module beside it in place of its `from … import`."""
    joined = {file.stem} if joined is None else joined
    source = read_text(file)
    lines = source.split("\n")
    for node in ast.parse(source).body:
        if not isinstance(node, ast.ImportFrom) or not node.module:
            continue
        sibling = file.with_name(f"{node.module}.py")
        if not sibling.is_file() or any(alias.asname for alias in node.names):
            continue
        for number in _span(node):
            lines[number] = ""
        if node.module not in joined:
            joined.add(node.module)
            lines[node.lineno - 1] = with_own_modules(sibling, joined)
    return "\n".join(lines)


def names_in(source: str) -> tuple[set[str], set[str]]:
    """The variables and the attributes that the code mentions."""
    nodes = list(ast.walk(ast.parse(source)))
    return (
        {node.id for node in nodes if isinstance(node, ast.Name)},
        {node.attr for node in nodes if isinstance(node, ast.Attribute)},
    )


def _methods(statements: list[ast.stmt]) -> Iterator[ast.FunctionDef]:
    for statement in statements:
        for member in statement.body if isinstance(statement, ast.ClassDef) else ():
            if isinstance(member, ast.FunctionDef) and not member.name.startswith("__"):
                yield member


def _walk(node: ast.AST, skipped: list[ast.FunctionDef]) -> Iterator[ast.AST]:
    if node not in skipped:
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _walk(child, skipped)


def _text(lines: list[str], kept: list[ast.stmt], unread: list[ast.FunctionDef]) -> str:
    cut = {number for method in unread for number in (_span(method)[0] - 1, *_span(method))}
    parts = dict.fromkeys(  # modules that were joined import the same things
        "\n".join(lines[number] for number in _span(statement) if number not in cut)
        for statement in sorted(kept, key=lambda s: (not isinstance(s, _IMPORTS), s.lineno))
    )
    return "\n".join(p if p.startswith(("import ", "from ")) else f"\n{p}" for p in parts)


def _span(node: ast.stmt) -> range:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return range(first - 1, node.end_lineno or first)


def _is_dropped(node: ast.stmt) -> bool:
    if isinstance(node, ast.ImportFrom):
        return (node.module or "").split(".")[0] in ("arena", "__future__")
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_needed(node: ast.stmt, needed: set[str]) -> bool:
    if isinstance(node, _IMPORTS):
        bound = {alias.asname or alias.name.split(".")[0] for alias in node.names}
        return bool(bound & {"*", *needed})
    if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        return node.name in needed
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
        return node.targets[0].id in needed
    return True  # it is there for its effect
