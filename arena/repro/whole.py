"""The long script: the adapter's own functions as they stand, and a copy of the worker's task."""

import json
import pprint
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arena.dialects.bedrock import event_stream
from arena.load.text import read_text
from arena.model import Json
from arena.repro import python
from arena.repro.cell import Cell
from arena.repro.excerpt import excerpt, names_in, with_own_modules
from arena.repro.typescript import script as typescript
from arena.run import node

_WORKER = Path(__file__).parents[1] / "worker"
_WORKER_MODULES = ("annotations", "user_code", "user_tools", "classes", "references", "task")
_FOR_ADAPTERS = ("InexpressibleError", "UnknownDialectError", "last", "wait", "written_out")


def script(cell: Cell) -> str:
    context = {
        "task": cell.task,
        "binary_type": event_stream.CONTENT_TYPE,
        "shows_request": cell.shows_request,
        "replies": [[x.status, x.reply] for x in cell.exchanges] or [[400, "{}"]],
    }
    if cell.adapter.runtime == "node":
        return _render("whole.mts.jinja", context | _typescript(cell))
    return _render("whole.py.jinja", context | _python(cell))


def _python(cell: Cell) -> dict[str, Json]:
    code = excerpt(with_own_modules(cell.adapter.folder / "adapter.py"), [cell.task["call"]])
    names, attributes = names_in(code)
    worker = "\n".join(read_text(_WORKER / f"{name}.py") for name in _WORKER_MODULES)
    worker = re.sub(r"\b(classes|user_code)\.(?=\w)", "", worker)
    shared = sorted(names & set(_FOR_ADAPTERS))
    return {
        "header": python.header(cell, None),
        "env": cell.env,
        "side_routes": cell.side_routes,
        "adapter": code,
        "annotations": sorted(names & {"Task", "Endpoint", "Tool"}),
        "shared": shared,
        "helpers": excerpt(worker, ["Task", *shared], attributes=attributes),
        "task": _with_own_classes(cell.task),
    }


def _with_own_classes(task: Json) -> Json:
    """A class from the user's file travels in the script, like a generated one."""

    def carried(spec: Json) -> Json:
        if spec and "file" in spec:
            return {"name": spec["name"], "source": read_text(Path(spec["file"]))}
        return spec

    tools = [tool | {"class": carried(tool["class"])} for tool in task["tools"]]
    return task | {"class": carried(task["class"]), "tools": tools}


def _typescript(cell: Cell) -> dict[str, Json]:
    adapter = cell.adapter
    files = sorted(adapter.folder.glob("*.ts"), reverse=True)
    if not adapter.command:
        files.insert(0, node.WORKER / "task.ts")
    sources = "\n".join(map(read_text, files))
    return {
        "header": typescript.header(cell, None),
        "adapter": re.sub(r'^import [^;]*"\./[^"]+";\n', "", sources, flags=re.MULTILINE),
    }


def _render(template: str, context: dict[str, Json]) -> str:
    # No autoescape: this is code, and every value goes through a filter that quotes it.
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
    )
    templates.policies["json.dumps_kwargs"] = {"sort_keys": False, "default": list}  # of bytes
    templates.filters["quoted"] = json.dumps
    templates.filters["literal"] = lambda value: pprint.pformat(value, width=96, sort_dicts=False)
    return templates.get_template(template).render(context)
