"""A project's files. Each is parsed when it is first needed, so most are never kept."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena.worker.scan.module import (
    Definition,
    Expression,
    Function,
    Module,
    bindings,
    first_name,
    last_name,
    parameters,
)

MOST_FILES = 60  # that are searched for one name, the nearest first
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Defined:
    """A function, a class or a variable's value, and where it stands."""

    module: Module
    node: Definition | ast.expr
    name: str


class Codebase:
    def __init__(self, texts: dict[Path, bytes], import_paths: Sequence[Path]) -> None:
        self.texts, self._import_paths = texts, import_paths
        self.module = cache(self._parsed)
        self._files_with = cache(self._searched)
        self.family = cache(self._family)

    def mentioning(self, name: str, near: Module) -> list[Module]:
        """The modules whose text has this name."""
        files = sorted(
            self._files_with(name), key=lambda file: -len(os.path.commonpath([file, near.file]))
        )
        return list(filter(None, map(self.module, files[:MOST_FILES])))

    def named(self, module: Module, name: str, passed: Sequence[Module] = ()) -> list[Defined]:
        """What a name stands for at the top of a module, through the project's own imports."""
        found = [Defined(module, node, name) for node in bindings(module.tree).get(name, ())]
        starred = module.origins.get("*", []) if not found else []
        for dotted, level in (*module.origins.get(name, ()), *starred):
            source, _, own = dotted.rpartition(".")
            other = self._imported(module, source, level) if source or level else None
            if other and other not in passed:
                found += self.named(other, name if own == "*" else own, (*passed, module))
        return found

    def definitions(self, written: Expression) -> list[Defined]:
        """What a name, a module's attribute or a method of `self` stands for."""
        module = written.module
        match written.node:
            case ast.Name(id=name) as node if owner := module.owner_of(node):
                return [Defined(module, each, name) for each in bindings(owner)[name]]
            case ast.Name(id=name):
                return self.named(module, name)
            case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name) as node:
                holder = module.class_around(node)
                return [
                    Defined(other, each, name)
                    for other, relative in (self.family(module, holder) if holder else ())
                    for each in bindings(relative).get(name, ())
                ]
            case ast.Attribute(value=holder, attr=name):
                origins = module.origins.get(ast.unparse(holder), ())
                others = filter(None, (self._imported(module, *origin) for origin in origins))
                return [each for other in others for each in self.named(other, name)]
        return []

    def package_of(self, written: Expression, depth: int = 3) -> str | None:
        """The dotted name of the import from another package that starts this chain, if known."""
        module, start = written.module, first_name(written.node)
        if start is None or not depth:
            return None
        for each in self.definitions(Expression(module, start)):
            if isinstance(each.node, ast.expr):
                return self.package_of(Expression(each.module, each.node), depth - 1)
            return None
        plain = [(name, 0) for name in module.imports if name.partition(".")[0] == start.id]
        for dotted, level in [] if module.owner_of(start) else module.origins.get(start.id, plain):
            if not level and not self._imported(module, dotted.partition(".")[0], 0):
                return dotted
        return None

    def callers(self, module: Module, function: Function) -> Iterator[tuple[Module, ast.Call]]:
        """The calls that may be of this function. A method's are known by its name alone."""
        holder = module.class_of(function)
        if holder and function.name == "__init__":
            yield from self.constructions(module, holder)
            return
        relatives = (
            [each.name.encode() for _, each in self.family(module, holder)] if holder else []
        )
        relatives.append(f"{module.file.stem} import".encode())  # of an object that it keeps
        names = {each.arg for each in parameters(function)}
        for other in self.mentioning(function.name, module):
            # A name of one word, such as `run`, is a method of many classes.
            is_likely = "_" in function.name or any(n in self.texts[other.file] for n in relatives)
            for call in other.calls.get(function.name, ()):
                called = Expression(other, call.func)
                if not holder:
                    if any(each.node is function for each in self.definitions(called)):
                        yield other, call
                    continue
                fits = function.args.kwarg or all(k.arg in (*names, None) for k in call.keywords)
                is_inside = other is module and function in other.functions_around(call)
                if is_likely and fits and not is_inside and not self.package_of(called):
                    yield other, call

    def constructions(
        self, module: Module, holder: ast.ClassDef
    ) -> Iterator[tuple[Module, ast.Call]]:
        """The calls that make the class, or run its `__init__` for a subclass."""
        for other in self.mentioning(holder.name, module):
            yield from ((other, call) for call in other.calls.get(holder.name, ()))
            for call in other.calls.get("__init__", ()):
                subclass = other.class_around(call)
                if subclass and holder.name in map(last_name, subclass.bases):
                    yield other, call

    def _family(self, module: Module, holder: ast.ClassDef) -> list[tuple[Module, ast.ClassDef]]:
        """The class, its bases in the project, and its subclasses."""
        older = [(module, holder)]
        for own, each in older:
            for base in each.bases:
                plain = base.value if isinstance(base, ast.Subscript) else base
                for found in self.definitions(Expression(own, plain)):
                    if isinstance(found.node, ast.ClassDef):
                        older += {(found.module, found.node)} - set(older)
        younger = [(module, holder)]
        for own, each in younger:
            younger += [
                (other, subclass)
                for other in self.mentioning(each.name, own)
                for subclass in other.classes
                if each.name in map(last_name, subclass.bases) and (other, subclass) not in younger
            ]
        return [*older, *younger[1:]]

    def _searched(self, name: str) -> list[Path]:
        word = name.encode()
        whole = re.compile(rb"\b%s\b" % re.escape(word))
        return [file for file, text in self.texts.items() if word in text and whole.search(text)]

    def _imported(self, module: Module, dotted: str, level: int) -> Module | None:
        """A script's own folder is searched too, and so is each folder above a package."""
        above = list(module.file.parents)
        for folder in above[level - 1 : level] if level else (*self._import_paths, *above):
            path = folder.joinpath(*dotted.split("."))
            for file in (path / "__init__.py", path.parent / f"{path.name}.py"):
                is_a_top = level or folder in self._import_paths or not self._is_a_package(folder)
                if file in self.texts and is_a_top and file != module.file:
                    return self.module(file)
        return None

    def _is_a_package(self, folder: Path) -> bool:
        return folder / "__init__.py" in self.texts

    def _parsed(self, file: Path) -> Module | None:
        try:
            return Module(file, ast.parse(self.texts[file]))
        except UNPARSABLE:
            return None
