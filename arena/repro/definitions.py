"""What a script defines before the call: classes, schemas and tools. It keeps those in use."""

import ast
import re
import symtable
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from arena.repro import layout
from arena.repro.specialise.values import TooDynamicError


@dataclass(frozen=True)
class Import:
    module: str
    member: str | None = None
    alias: str | None = None

    @property
    def bound(self) -> str:
        return self.alias or self.member or self.module.partition(".")[0]

    @property
    def origin(self) -> str:
        return f"{self.module}.{self.member}" if self.member else self.bound

    @property
    def is_standard(self) -> bool:
        return self.module.partition(".")[0] in sys.stdlib_module_names


class Definitions:
    def __init__(self) -> None:
        self.imports: list[Import] = []
        self._texts: list[str] = []

    def add(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self.imports += imports_of(statement)
            else:
                self.add_text(layout.python([statement]))

    def add_text(self, text: str) -> None:
        if text not in self._texts:
            self._texts.append(text)

    def needed_by(self, names: set[str]) -> tuple[list[Import], list[str]]:
        """A statement that binds no name, such as `Node.model_rebuild()`, goes with its first."""
        names, kept = set(names), set[str]()
        while new := [t for t in self._texts if t not in kept and _subjects(t) & names]:
            kept.update(new)
            names.update(*map(names_read, new))
        imports = [each for each in self.imports if each.bound in names | {"annotations"}]
        return imports, [text for text in self._texts if text in kept]


def imports_of(statement: ast.Import | ast.ImportFrom) -> Iterator[Import]:
    for each in statement.names:
        alias = each.asname if each.asname != each.name else None
        if isinstance(statement, ast.Import):
            yield Import(each.name, alias=alias)
        else:
            yield Import(statement.module or "", each.name, alias)


def import_lines(imports: Iterable[Import]) -> list[str]:
    plain, members = set(), defaultdict(set)
    for each in imports:
        alias = f" as {each.alias}" if each.alias else ""
        if each.member:
            members[each.module].add(each.member + alias)
        else:
            plain.add(f"import {each.module}{alias}")
    lines = sorted(plain)
    for module in sorted(members):
        listed = ", ".join(sorted(members[module]))
        line = f"from {module} import {listed}"
        is_long = len(line) > layout.WIDTH
        lines.append(layout.wrapped(f"from {module} import ({listed})") if is_long else line)
    return lines


def meanings(imports: Iterable[Import], texts: Iterable[str]) -> dict[str, str | None]:
    """Each name that these bind, with its origin if it is imported. No two may share one."""
    found: dict[str, str | None] = {}
    pairs = [(each.bound, each.origin) for each in imports]
    for bound, origin in (*pairs, *((bound, None) for t in texts for bound in names_bound(t))):
        if bound in found and (origin is None or found[bound] != origin):
            raise TooDynamicError(f"two things are called {bound}")
        found[bound] = origin
    return found


def names_bound(code: str) -> set[str]:
    symbols = symtable.symtable(code, "script", "exec").get_symbols()
    return {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}


def globals_read(code: str) -> set[str]:
    found, tables = set(), [symtable.symtable(code, "script", "exec")]
    while tables:
        table = tables.pop()
        tables += table.get_children()
        for each in table.get_symbols():
            # A class reads a global of the same name as its own field, as in `date: date`.
            if each.is_referenced() and (each.is_global() or table.get_type() == "class"):
                found.add(each.get_name())
    return found


def names_read(code: str) -> set[str]:
    """With the names in quoted annotations."""
    annotations = (getattr(node, "annotation", None) for node in ast.walk(ast.parse(code)))
    texts = (text for each in annotations if each for text in _quoted_types(each))
    return globals_read(code) | {word for text in texts for word in re.findall(r"\w+", text)}


def _quoted_types(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(value=str(text)):
            yield text
        case ast.Call() | ast.Subscript(value=ast.Name(id="Literal")):
            return
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _quoted_types(child)


def _subjects(text: str) -> set[str]:
    return names_bound(text) or set(re.findall(r"^\w+", text))
