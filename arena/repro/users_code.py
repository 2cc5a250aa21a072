"""The user's own class as they wrote it, with what it needs from their project and nothing else."""

import ast
from collections.abc import Iterator
from pathlib import Path

from arena.load.text import read_text
from arena.repro.definitions import Definitions, Import, imports_of, names_bound, names_read
from arena.repro.specialise.values import TooDynamicError
from arena.worker.user_tools import _SUPPLIED as SUPPLIED


def carry(file: Path, code: str, into: Definitions) -> None:
    """Adds the definitions that `code` would need in that module."""
    _Project(file, into).carry(file, names_read(code))


def definition(file: Path, name: str) -> ast.stmt | None:
    statements = reversed(ast.parse(read_text(file)).body)
    return next((each for each in statements if getattr(each, "name", None) == name), None)


def plain_function(file: Path, name: str) -> ast.FunctionDef:
    """Its signature and docstring, if every framework is handed it as it stands."""
    function = definition(file, name)
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        raise TooDynamicError(f"the tool {name} is not a plain function")
    if SUPPLIED.search(ast.unparse(function.args)):
        raise TooDynamicError(f"the tool {name} has a parameter that a framework fills in")
    function.body = function.body[:1] if ast.get_docstring(function) else []
    return function


class _Project:
    def __init__(self, file: Path, into: Definitions) -> None:
        folders = (folder for folder in file.resolve().parents if not _is_package(folder))
        self._roots = [next(folders), Path(), Path("src")]
        self._into = into
        self._asked: set[tuple[Path, str]] = set()

    def carry(self, file: Path, names: set[str]) -> None:
        names = {name for name in names if (file, name) not in self._asked}
        statements, kept = list(_statements(read_text(file))), set[int]()
        while new := [
            index
            for index, (statement, text) in enumerate(statements)
            if index not in kept and not _is_import(statement) and _is_about(statement, text, names)
        ]:
            kept.update(new)
            names.update(*(names_read(statements[index][1]) for index in new))
        self._asked.update((file, name) for name in names)
        for index, (statement, text) in enumerate(statements):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                for each in imports_of(statement):
                    if each.bound in (*names, "*") or each.module == "__future__":
                        self._import(each, getattr(statement, "level", 0), file)
            elif index in kept:
                self._check_imports_within(statement, file)
                self._into.add_text(text)

    def _import(self, wanted: Import, level: int, file: Path) -> None:
        own = self._file_of(wanted.module, level, file)
        if wanted.member == "*" or (own and not wanted.member) or (level and not own):
            raise TooDynamicError(f"{file.name} imports a whole module")
        if own and wanted.member:
            self.carry(own, {wanted.member})
            if wanted.alias:
                self._into.add_text(f"{wanted.alias} = {wanted.member}")
        else:
            self._into.imports.append(wanted)

    def _check_imports_within(self, statement: ast.stmt, file: Path) -> None:
        for node in ast.walk(statement):
            if isinstance(node, ast.Import | ast.ImportFrom):
                level = getattr(node, "level", 0)
                if level or any(self._file_of(each.module, 0, file) for each in imports_of(node)):
                    raise TooDynamicError(f"{file.name} imports from the project in a block")

    def _file_of(self, module: str, level: int, importer: Path) -> Path | None:
        for root in [importer.resolve().parents[level - 1]] if level else self._roots:
            path = root.joinpath(*module.split(".")).resolve()
            for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
                if file.is_file():
                    return file
        return None


def _statements(source: str) -> Iterator[tuple[ast.stmt, str]]:
    lines = source.split("\n")
    for node in ast.parse(source).body:
        if decorators := getattr(node, "decorator_list", None):
            yield node, "\n".join(lines[decorators[0].lineno - 1 : node.end_lineno])
        else:
            yield node, ast.get_source_segment(source, node) or ""


def _is_about(statement: ast.stmt, text: str, names: set[str]) -> bool:
    """It binds one of the names, or is such as `Node.model_rebuild()` or `UNITS["m"] = 1`."""
    match statement:
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return False
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=owner)))):
            return owner in names
        case ast.Assign(
            targets=[ast.Attribute(value=ast.Name(id=owner)) | ast.Subscript(ast.Name(id=owner))]
        ):
            return owner in names
    return bool(names_bound(text) & names)


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()
