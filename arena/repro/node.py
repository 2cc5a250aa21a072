"""The script of a Node adapter's cell. It holds the adapter's source whole."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from arena.escaping import for_shell, one_line
from arena.load.text import read_text
from arena.model import Json
from arena.repro import zod
from arena.repro.cell import ReproCell
from arena.repro.literals import render
from arena.repro.replies import NUMBER

_HARNESS_IMPORT = re.compile(r"""^import [^;]*?["']\./arena/task(?:\.[tj]s)?["'];?\n""", re.M)
_ERRORS = ("InexpressibleError", "UnknownDialectError")
_SCAFFOLDING = (  # the names that the template takes
    *("task", "server", "address", "requests", "REPLIES"),
    *("createServer", "text", "load", "usersObject"),
)


def script(cell: ReproCell) -> str:
    task, entrance = cell.task, cell.adapter.folder / "adapter.ts"
    sections, call = [], task["call"]
    files: dict[str, str] = {}
    source = _without_harness(read_text(entrance))
    if zod.local_imports(source) or call in _SCAFFOLDING:
        files |= _as_files("adapter", entrance)
        call = _export_of(files, call)
    else:
        sections.append(source.strip())
    users_object = None
    if spec := _users_spec(task):
        excerpt = zod.excerpt(Path(spec["file"]), spec["name"], "\n".join(sections), _SCAFFOLDING)
        if excerpt:
            sections.append(excerpt)
            users_object = spec["name"]
        else:
            users_files = _as_files("project", Path(spec["file"]))
            files |= users_files
            users_object = _export_of(users_files, spec["name"])
    code = "\n".join([*sections, *files.values()])
    before = [] if cell.exact else [f"--before={cell.run.header['date']}"]
    install = for_shell("npm", "install", *cell.requirements(zod.packages(code)), *before)
    return render(
        "script.mts.jinja",
        cell=cell,
        task=task,
        install=one_line(install),  # it stands in a comment
        sections=sections,
        files=files,
        call=call,
        users_object=users_object,
        NUMBER=NUMBER,
    )


def _export_of(files: dict[str, str], name: str) -> str:
    """The code that loads the first of these files, and takes one of its exports."""
    return f"(await load({json.dumps(next(iter(files)))}))[{json.dumps(name)}]"


def _without_harness(source: str) -> str:
    """The adapter's source, with plain errors for those of `./arena/task.ts`. Types are erased."""

    def stand_ins(statement: re.Match[str]) -> str:
        errors = (name for name in _ERRORS if name in statement[0])
        return "".join(f"class {name} extends Error {{}}\n" for name in errors)

    return _HARNESS_IMPORT.sub(stand_ins, source)


def _users_spec(task: Json) -> Json:
    """The description of the user's own Zod object, if the framework is handed one."""
    is_tool = task["handed"] == "tool_class"
    spec = task["tools"][0]["class"] if is_tool else task["handed"] and task["class"]
    return spec if spec and spec.get("language") == "zod" else None


def _as_files(folder: str, entrance: Path) -> dict[str, str]:
    """The file and those that it imports, whole and by their paths. `entrance` comes first."""
    sources = dict(_with_imports(entrance.resolve(), set()))
    root = os.path.commonpath([file.parent for file in sources])
    files = {f"{folder}/{file.relative_to(root).as_posix()}": sources[file] for file in sources}
    is_commonjs = any("module.exports" in source for source in sources.values())
    return files | {f"{folder}/package.json": "{}" if is_commonjs else '{"type": "module"}'}


def _with_imports(file: Path, done: set[Path]) -> Iterator[tuple[Path, str]]:
    done.add(file)
    source = _without_harness(read_text(file))
    found = {name: zod.file_of(name, file) for name in zod.local_imports(source)}
    for name, other in found.items():
        if other and not name.startswith("."):  # the alias would need the project's tsconfig.json
            path = Path(os.path.relpath(other, file.parent)).as_posix()
            source = source.replace(f'"{name}"', f'"./{path}"').replace(f"'{name}'", f'"./{path}"')
    yield file, source
    for other in found.values():
        if other and other not in done:
            yield from _with_imports(other, done)
