"""The statements of a Python module, and of its project's other modules, that some names need."""

import ast
import copy
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import resolve_name
from itertools import combinations, zip_longest
from pathlib import Path

from arena.load.text import read_text
from arena.repro.names import attributes_read, bound_by, clash, meanings, names_bound, names_read

_HARNESS_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class _Statement:
    node: ast.stmt
    text: str


@dataclass
class _ExcerptedModule:
    package: str
    source: str
    keeps_effects: bool
    wanted: set[str] = field(default_factory=set)

    @cached_property
    def _statements(self) -> list[_Statement]:
        return list(_statements(self.source))

    def kept(self) -> Iterator[_Statement]:
        """The statements that the wanted names need. An import loses its other names."""
        for each in self._statements:
            if isinstance(each.node, ast.Import | ast.ImportFrom):
                node = copy.copy(each.node)
                node.names = [alias for alias in node.names if self._needs_import(node, alias)]
                if node.names:
                    yield _Statement(node, ast.unparse(node))
            elif self._needs(each):
                yield each

    def _needs_import(self, node: ast.stmt, alias: ast.alias) -> bool:
        if getattr(node, "module", "") == "__future__" or bound_by(alias) in (*self.wanted, "*"):
            return True
        return self.keeps_effects and bound_by(alias) not in names_read(self.source)

    def _needs(self, statement: _Statement) -> bool:
        match statement.node:
            case ast.Expr(ast.Constant()) | ast.If(ast.Compare(ast.Name("__name__"))):
                return False
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner)))) | ast.Assign(
                [ast.Attribute(ast.Name(owner)) | ast.Subscript(ast.Name(owner))]
            ) if owner in self.wanted:  # such as `Node.model_rebuild()` or `UNITS["m"] = 1`
                return True
        bound = names_bound(statement.text)
        return bool(bound & self.wanted) if bound else self.keeps_effects


class Excerpt:
    """What `names` need of `module`, and of the modules under `roots` that it imports.

    `sources` stand in for the files of some modules. A statement that binds nothing, such as a
    call that configures a framework, is kept only in the modules under `effects_in`.
    """

    def __init__(
        self,
        module: str,
        names: Iterable[str],
        roots: Sequence[Path] = (),
        sources: Mapping[str, str] = {},
        effects_in: Path | None = None,
    ) -> None:
        self.module = module
        self._roots, self._sources, self._effects_in = roots, sources, effects_in
        self._modules: dict[str, _ExcerptedModule] = {}
        self._can_be_joined = True
        self._add(module, set(names))

    def files(self) -> dict[str, str]:
        """Each module's kept statements, by its file's relative path."""
        files: dict[str, str] = {}
        for name, module in self._modules.items():
            path = Path(*name.split("."))
            for package in path.parents[:-1]:
                files.setdefault(f"{package.as_posix()}/__init__.py", "")
            suffix = "/__init__.py" if name == module.package else ".py"
            files[path.as_posix() + suffix] = _as_text(each.text for each in module.kept())
        return files

    def joined(self) -> str | None:
        """All the modules as one, or None if they cannot share one namespace."""
        if not self._can_be_joined:
            return None
        codes = (
            _as_text(each.text for each in module.kept() if not self._source_of(module, each.node))
            for module in self._modules.values()
        )
        if any(clash(*pair) for pair in combinations(map(meanings, codes), 2)):
            return None
        return _as_text(dict.fromkeys(self._inlined(self.module, set())))

    def _inlined(self, name: str, done: set[str]) -> Iterator[str]:
        done.add(name)
        for each in self._modules[name].kept():
            source = self._source_of(self._modules[name], each.node)
            if not source:
                yield each.text
            elif source not in done:
                yield from self._inlined(source, done)
            if source and isinstance(each.node, ast.ImportFrom):
                yield from (f"{a.asname} = {a.name}" for a in each.node.names if a.asname)

    def _add(self, name: str, names: Collection[str]) -> None:
        if name not in self._modules:
            self._modules[name] = self._load(name)
        elif self._modules[name].wanted.issuperset(names):
            return
        module = self._modules[name]
        module.wanted.update(names)
        while new := {n for each in module.kept() for n in names_read(each.text)} - module.wanted:
            module.wanted |= new
        for statement in list(module.kept()):
            for node in ast.walk(statement.node):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    self._follow(module, node, is_nested=node is not statement.node)

    def _follow(
        self, module: _ExcerptedModule, node: ast.Import | ast.ImportFrom, is_nested: bool
    ) -> None:
        """Adds what an import takes from the project's own modules."""
        for alias in node.names:
            whole = alias.name
            if isinstance(node, ast.ImportFrom):
                whole = f"{_absolute(module, node)}.{alias.name}"
            if self._is_in_project(whole):
                code = _as_text(each.text for each in module.kept())
                self._add(whole, module.wanted | attributes_read(code))
                self._can_be_joined = False
            elif source := self._source_of(module, node):
                self._add(source, set(module.wanted) if alias.name == "*" else {alias.name})
                self._can_be_joined &= not is_nested

    def _source_of(self, module: _ExcerptedModule, node: ast.stmt) -> str | None:
        """The project's own module that a `from … import` names, if it names one."""
        if isinstance(node, ast.ImportFrom) and self._is_in_project(
            name := _absolute(module, node)
        ):
            return name
        return None

    def _is_in_project(self, name: str) -> bool:
        return name in self._sources or self._file_of(name) is not None

    def _load(self, name: str) -> _ExcerptedModule:
        file = self._file_of(name)
        is_package = file is not None and file.name == "__init__.py"
        return _ExcerptedModule(
            package=name if is_package else name.rpartition(".")[0],
            source=read_text(file) if file and name not in self._sources else self._sources[name],
            keeps_effects=file is not None and self._effects_in in file.parents,
        )

    def _file_of(self, name: str) -> Path | None:
        for root in [_HARNESS_ROOT] if name.startswith("arena.worker") else self._roots:
            *packages, last = name.split(".")
            folder = root.joinpath(*packages)
            for file in (folder / last / "__init__.py", folder / f"{last}.py"):
                # On some systems, `models/Money.py` would open `models/money.py`.
                if file.is_file() and last in {each.stem for each in folder.iterdir()}:
                    return file
        return None


def _absolute(module: _ExcerptedModule, node: ast.ImportFrom) -> str:
    try:
        return resolve_name("." * node.level + (node.module or ""), module.package)
    except ImportError:  # it points above the project, as in a `try` that expects to fail
        return node.module or ""


def _statements(source: str) -> Iterator[_Statement]:
    """Each top-level statement as it was written, with its decorators and comments."""
    lines, body = source.split("\n"), ast.parse(source).body
    floor = 0
    for node, after in zip_longest(body, body[1:]):
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
        while first > floor and lines[first - 1].startswith("#"):
            first -= 1
        floor = node.end_lineno or node.lineno
        if node.col_offset or (after and after.col_offset):  # it shares a line with another
            yield _Statement(node, ast.unparse(node))
        else:
            yield _Statement(node, "\n".join(lines[first : node.end_lineno]))


def _as_text(statements: Iterable[str]) -> str:
    """The statements, with a blank line on each side of one that has several lines."""
    text, before = "", ""
    for each in statements:
        text += ("\n\n" if "\n" in before + each else "\n") + each
        before = each
    return text.lstrip()
