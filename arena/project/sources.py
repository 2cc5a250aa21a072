"""Reads whatever `check` and `lint` are given: files, folders, and the user's own code."""

import ast
import asyncio
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from arena.errors import InputError, Problem, bad_input
from arena.files import forget_input
from arena.load.adapters import load_adapters
from arena.load.schemas import NamedSchema, all_checked, read_schemas, schemas_if_any
from arena.load.text import SCRIPT_SUFFIXES
from arena.project.layout import Project, find_project, own_files
from arena.project.mcp import read_server
from arena.project.python_code import PythonCode
from arena.project.scan import scan
from arena.project.zod_code import ZodCode
from arena.run import environments
from arena.run.interpreters import Interpreter, interpreter_at
from arena.run.memory import Memory
from arena.run.processes import Children
from arena.worker.scan.handovers import uses_any
from arena.worker.scan.module import last_name

_PYTHON_FILE = re.compile(r"(.+\.py)(?::(.*))?")
_SCRIPT_FILE = re.compile(rf"(.+(?:{'|'.join(map(re.escape, SCRIPT_SUFFIXES))}))(?::([\w$]*))?")
_DOTTED = re.compile(r"([A-Za-z_][\w.]+):([A-Za-z_].*)")
_TOOL_DECORATOR = re.compile(r"tool(_plain)?|function_tool|ai_function")
_DATA = (".json", ".jsonl", ".yaml", ".yml")


class Sources(ExitStack):
    """While it is open, the objects behind the schemas can be asked about values."""

    def __init__(self, project: Project, *, seconds: float = 60, recalls: bool = False) -> None:
        super().__init__()
        self.project = project
        self.memory = self.enter_context(Memory(recalls=recalls))
        self.python = PythonCode(project, self.memory, _lender, seconds)
        self.callback(self.python.close)
        self._zod = ZodCode(project, seconds)
        self.callback(self._zod.close)
        self._seconds = seconds

    def read_all(self, sources: Sequence[str], servers: Sequence[str] = ()) -> list[NamedSchema]:
        """Among several, one that cannot be read carries its `problems`. Alone, it raises."""
        found, is_alone = [], len(sources) + len(servers) == 1
        for source in dict.fromkeys(sources):
            try:
                found += self.read(source)
            except InputError as error:
                if is_alone or not is_code(source):
                    raise
                found.append(unread(source, error.problems))
        return found + self.read_servers(servers, is_alone=is_alone)

    def read_servers(
        self, servers: Sequence[str], folder: Path | None = None, *, is_alone: bool = False
    ) -> list[NamedSchema]:
        """MCP servers, by their commands, which run in `folder`, or by their URLs."""
        found = []
        for server in dict.fromkeys(servers):
            try:
                found += read_server(server, self._seconds, folder)
            except InputError as error:
                if is_alone:
                    raise
                found.append(unread("the MCP server", error.problems))
        return found

    def read(self, source: str) -> list[NamedSchema]:
        if os.path.isdir(source):  # noqa: PTH112 (which never raises, whatever the name)
            return self._folder(Path(source))
        if named := _SCRIPT_FILE.fullmatch(source):
            return all_checked(self._zod.schemas(Path(named[1]), named[2] or ""))
        if named := _PYTHON_FILE.fullmatch(source):
            found = self.python.schemas(Path(named[1]), named[2] or "", functions=True)
        elif is_code(source) and (named := _DOTTED.fullmatch(source)):
            found = self.python.schemas(named[1], named[2], functions=True)
        else:
            return read_schemas(source)
        if not found:
            fix = "name a module that defines one, or name one that it imports: FILE:Name."
            raise bad_input("defines no class with fields, and no tool", fix, file=source)
        return all_checked(_outermost(found))

    def _folder(self, folder: Path) -> list[NamedSchema]:
        found: list[NamedSchema] = []
        wanted = [(file, "") for file in own_files(folder, ".py") if _may_define_subjects(file)]
        sites = scan(self.project, load_adapters()).sites
        used = {
            (self.project.root / each.file, each.expression): None
            for each in (each for site in sites for each in site.subjects)
            if each.file and each.expression and each.is_known
        }
        wanted += [(file, name) for file, name in used if folder.resolve() in file.parents]
        for file, name in dict.fromkeys(wanted):
            try:
                found += self.python.schemas(file, name, functions=False)
            except InputError as error:
                found.append(unread(file.as_posix(), error.problems))
        once = {(each.file, each.place, each.problems): each for each in reversed(found)}
        found = [*_outermost(list(once.values())[::-1], {name for _, name in used}), *_data(folder)]
        if not found:
            fix = "name a folder with Pydantic models, TypedDicts, dataclasses, tools or schemas."
            raise bad_input("holds nothing to check", fix, file=folder)
        return all_checked(found)


def project_for(sources: Sequence[str], python: str | None) -> Project:
    """That of the working directory, unless the code that was named lies outside it."""
    named = (_PYTHON_FILE.fullmatch(source) for source in sources)
    files = [Path(os.path.realpath(match[1])) for match in named if match]
    files += [Path(source).resolve() for source in sources if os.path.isdir(source)]  # noqa: PTH112
    outside = next((file for file in files if Path.cwd() not in (file, *file.parents)), None)
    return find_project(outside, python)


def is_code(source: str) -> bool:
    if _PYTHON_FILE.fullmatch(source) or _SCRIPT_FILE.fullmatch(source):
        return True
    return bool(_DOTTED.fullmatch(source)) and not os.path.exists(source)  # noqa: PTH110


def is_dotted(source: str) -> bool:
    return is_code(source) and not (".py" in source or _SCRIPT_FILE.fullmatch(source))


def unread(source: str, problems: Sequence[Problem]) -> NamedSchema:
    file = problems[0].file or source
    return NamedSchema(source.rpartition(":")[2], "", {}, None, file, problems=tuple(problems))


def _may_define_subjects(file: Path) -> bool:
    """One that cannot be read may too, and importing it will say what is wrong."""
    try:
        statements = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError, RecursionError):
        return True
    lines = (line for each in statements if isinstance(each, ast.ClassDef) for line in each.body)
    decorators = (d for each in statements for d in getattr(each, "decorator_list", ()))
    has_a_tool = any(_TOOL_DECORATOR.fullmatch(last_name(each)) for each in decorators)
    return has_a_tool or any(isinstance(line, ast.AnnAssign) for line in lines)


def _outermost(found: list[NamedSchema], used: set[str] | None = None) -> list[NamedSchema]:
    """A class that is only a part or a base of another is checked as that."""
    parts = {name for each in found for name in each.parts if name != each.name} - (used or set())
    return [each for each in found if each.name not in parts] or found


def _data(folder: Path) -> Iterator[NamedSchema]:
    for file in own_files(folder, *_DATA):
        if found := schemas_if_any(file):
            yield from found
        else:  # most such files in a project are no schemas, and one may be a report
            forget_input(file)


def _lender(missing: str) -> Interpreter | None:
    """The pinned environment of the framework that a module imports, where the project lacks it."""

    async def built(adapter_id: str) -> Interpreter:
        async with Children() as children:
            found = await environments.prepare(
                adapters[adapter_id], children, current=False, overrides=()
            )
        return interpreter_at(found.program)

    adapters = load_adapters()
    for adapter in adapters.values():
        if any(uses_any([missing], entry.imports) for entry in adapter.entries):
            with suppress(environments.InstallError):
                return asyncio.run(built(adapter.id))
    return None
