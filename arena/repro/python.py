"""The script of a Python adapter's cell."""

import ast
import json
from pathlib import Path

from arena.load.text import read_text
from arena.model import Json
from arena.repro.cell import ReproCell
from arena.repro.excerpt import Excerpt
from arena.repro.literals import render
from arena.repro.names import attributes_read, imported, names_read
from arena.repro.namespace import Namespace
from arena.repro.python_task import MEMBERS, TaskWriter
from arena.repro.replies import NUMBER

# What a script has in place of `arena.worker`. Its own task needs none of the three classes.
_WORKER = """
from arena.worker.references import written_out
from arena.worker.task import UnknownDialectError, last, wait
from arena.worker.user_tools import InexpressibleError

Endpoint = object
Task = object
Tool = object
"""
# A script with every optional part and no content. It shows the names that the template takes.
_DRAFT: dict[str, Json] = {
    "requirements": [],
    "future": [],
    "files": {"": ""},
    "sections": [],
    "answer": {},
    "tools": [{}],
    "call": "call",
}


def script(cell: ReproCell) -> str:
    adapter = _adapter(cell)
    used = _used_members(adapter)
    context = {"cell": cell, "task": cell.task, "used": used, "NUMBER": NUMBER}
    namespace = Namespace(render("script.py.jinja", **context, **_DRAFT))
    call = namespace.add(adapter, cell.task["call"])
    writer = TaskWriter(namespace, used)
    answer, tools = writer.answer(cell.task), list(map(writer.tool, cell.task["tools"]))
    code = [*namespace.sections, *namespace.files.values()]
    return render(
        "script.py.jinja",
        **context,
        requirements=map(json.dumps, cell.requirements(set().union(*map(imported, code)))),
        future=sorted(namespace.future),
        files=namespace.files,
        sections=namespace.sections,
        answer=answer,
        tools=tools,
        call=call,
    )


def _adapter(cell: ReproCell) -> Excerpt:
    folder, dialect = cell.adapter.folder, cell.task["endpoint"]["dialect"]
    source = _without_other_dialects(read_text(folder / "adapter.py"), dialect)
    roots = [folder] if cell.adapter.bundled else [folder, Path()]  # as under `--env current`
    sources = {"adapter": source, "arena.worker": _WORKER}
    return Excerpt("adapter", [cell.task["call"]], roots, sources, effects_in=folder)


def _used_members(adapter: Excerpt) -> set[str]:
    """The attributes that the adapter reads, or all of them if it may read one by its name."""
    own = [code for path, code in adapter.files().items() if not path.startswith("arena/")]
    used = set[str]().union(*map(attributes_read, own))
    if any("getattr(task" in code or "vars" in names_read(code) for code in own):
        return used | {*MEMBERS, "pick", "report"}
    return used


def _without_other_dialects(source: str, dialect: str) -> str:
    """The source without the arms of `match endpoint.dialect` that cannot run."""
    lines: list[str | None] = [*source.split("\n")]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Match) and ast.unparse(node.subject).endswith("endpoint.dialect"):
            for arm in _dead_arms(node, dialect):
                for number in range(arm.pattern.lineno - 1, arm.body[-1].end_lineno or 0):
                    lines[number] = None
    return "\n".join(line for line in lines if line is not None)


def _dead_arms(node: ast.Match, dialect: str) -> list[ast.match_case]:
    """All arms but the first that names the dialect, if none before it could match as well."""
    for arm in node.cases:
        patterns = arm.pattern.patterns if isinstance(arm.pattern, ast.MatchOr) else [arm.pattern]
        names = list(map(ast.unparse, patterns))
        if arm.guard or not all(name.startswith("'") for name in names):
            break
        if repr(dialect) in names:
            return [other for other in node.cases if other is not arm]
    return []
