"""Reads whatever `check` and `lint` are given: files, folders, and the user's own code."""

import ast
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from arena.cache import Cache
from arena.errors import InputError, Problem, bad_input
from arena.files import forget_input
from arena.load.adapters import api_names, load_adapters
from arena.load.schemas import all_checked, read_schemas, schemas_if_any
from arena.load.sources.named import NamedSchema
from arena.model import Adapter
from arena.project.languages import LANGUAGES, on_runtime
from arena.project.layout import Project, find_project, own_files
from arena.project.mcp import read_server
from arena.runtimes import BY_SUFFIX, RUNTIMES
from arena.runtimes.protocol import CodeReader, Runtime
from arena.worker.scan.module import last_name

_PYTHON = RUNTIMES["python"]  # which alone reads a dotted name or a folder
_CODE_FILE = re.compile(rf"(.+({'|'.join(map(re.escape, BY_SUFFIX))}))(?::(.*))?")
_DOTTED = re.compile(r"([A-Za-z_][\w.]+):([A-Za-z_].*)")
_DATA = (".json", ".jsonl", ".yaml", ".yml")


class Sources(ExitStack):
    """Reads sources. While it is open, the objects behind the schemas can validate values."""

    def __init__(
        self,
        project: Project,
        adapters: Mapping[str, Adapter] | None = None,
        *,
        seconds: float = 60,
        use_cache: bool = False,
    ) -> None:
        super().__init__()
        self.project = project
        self.cache = self.enter_context(Cache(reads=use_cache))
        self._readers: dict[Runtime, CodeReader] = {}
        self._given_adapters, self._seconds = adapters, seconds

    @cached_property
    def _adapters(self) -> Mapping[str, Adapter]:
        return self._given_adapters or load_adapters()  # late, as only code needs them

    def reader(self, runtime: Runtime = _PYTHON) -> CodeReader:
        if runtime not in self._readers:
            reader = runtime.reader(self.project, self._adapters, self.cache, self._seconds)
            self._readers[runtime] = self.enter_context(closing(reader))
        return self._readers[runtime]

    def read_all(self, sources: Sequence[str], servers: Sequence[str] = ()) -> list[NamedSchema]:
        """The schemas of all. An unreadable source carries its `problems`, or raises if alone."""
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
        """The tools of MCP servers, named by URLs or by commands that run in `folder`."""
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
        if named := _CODE_FILE.fullmatch(source):
            reader = self.reader(BY_SUFFIX[named[2]])
            found = reader.schemas(Path(named[1]), named[3] or "", functions=True)
        elif is_code(source) and (named := _DOTTED.fullmatch(source)):
            found = self.reader().schemas(named[1], named[2], functions=True)
        else:
            return read_schemas(source)
        if not found:
            fix = "name a module that defines one, or name one that it imports: FILE:Name."
            raise bad_input("defines no class with fields, and no tool", fix, file=source)
        return all_checked(_outermost(found))

    def _folder(self, folder: Path) -> list[NamedSchema]:
        found: list[NamedSchema] = []
        adapters = self._adapters
        decorators, files = api_names(adapters)["tool_decorators"], own_files(folder, ".py")
        wanted = [(file, "") for file in files if _may_define_subjects(file, decorators)]
        of_python = on_runtime(adapters, "python")
        sites = LANGUAGES["python"].scan(self.project, of_python, None, 0).sites
        used = {
            (self.project.root / each.file, each.expression): None
            for each in (each for site in sites for each in site.subjects)
            if each.file and each.expression and each.is_known
        }
        wanted += [(file, name) for file, name in used if folder.resolve() in file.parents]
        for file, name in dict.fromkeys(wanted):
            try:
                found += self.reader().schemas(file, name, functions=False)
            except InputError as error:
                found.append(unread(file.as_posix(), error.problems))
        once = {(each.file, each.place, each.problems): each for each in reversed(found)}
        found = [*_outermost(list(once.values())[::-1], {name for _, name in used}), *_data(folder)]
        if not found:
            fix = (
                "name a folder with Pydantic models, TypedDicts, dataclasses, tools or schemas. "
                "For Zod, name a file: schema.ts:Name."
            )
            raise bad_input("holds nothing to check", fix, file=folder)
        return all_checked(found)


def project_for(sources: Sequence[str], python: str | None) -> Project:
    """The project of the working directory, unless the code that was named lies outside it."""
    named = (_CODE_FILE.fullmatch(source) for source in sources)
    files = [Path(os.path.realpath(match[1])) for match in named if match and match[2] == ".py"]
    files += [Path(source).resolve() for source in sources if os.path.isdir(source)]  # noqa: PTH112
    outside = next((file for file in files if Path.cwd() not in (file, *file.parents)), None)
    return find_project(outside, python)


def is_code(source: str) -> bool:
    if _CODE_FILE.fullmatch(source):
        return True
    return bool(_DOTTED.fullmatch(source)) and not os.path.exists(source)  # noqa: PTH110


def is_dotted(source: str) -> bool:
    return is_code(source) and not (".py" in source or _CODE_FILE.fullmatch(source))


def unread(source: str, problems: Sequence[Problem]) -> NamedSchema:
    file = problems[0].file or source
    return NamedSchema(source.rpartition(":")[2], "", {}, None, file, problems=tuple(problems))


def _may_define_subjects(file: Path, tool_decorators: Sequence[str]) -> bool:
    """Whether a file has a class with fields or a tool. An unreadable one is taken to."""
    try:
        statements = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError, RecursionError):
        return True
    lines = (line for each in statements if isinstance(each, ast.ClassDef) for line in each.body)
    decorators = (d for each in statements for d in getattr(each, "decorator_list", ()))
    has_a_tool = any(last_name(each) in tool_decorators for each in decorators)
    return has_a_tool or any(isinstance(line, ast.AnnAssign) for line in lines)


def _outermost(found: list[NamedSchema], used: set[str] | None = None) -> list[NamedSchema]:
    """The schemas, less each class that is only a part or a base of another."""
    parts = {name for each in found for name in each.parts if name != each.name} - (used or set())
    return [each for each in found if each.name not in parts] or found


def _data(folder: Path) -> Iterator[NamedSchema]:
    for file in own_files(folder, *_DATA):
        if found := schemas_if_any(file):
            yield from found
        else:  # most such files in a project are no schemas, and one may be a report
            forget_input(file)
