"""`arena show --repro`: one script that reproduces a cell with the framework alone."""

import json
import pprint
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arena.bodies import Body
from arena.commands.excerpt import excerpt, names_in, with_own_modules
from arena.dialects import BY_NAME
from arena.dialects.bedrock import dummy_credentials, event_stream
from arena.dialects.dialect import Dialect
from arena.errors import bad_input
from arena.escaping import one_line
from arena.load.adapters import load_adapters
from arena.load.text import read_text
from arena.model import Adapter, Json, Trial, UserCode
from arena.results import Row, flaws_of
from arena.run import cache, node, pins, selection
from arena.run.header import digest
from arena.run.tasks import InexpressibleError, task_message
from arena.store.reader import Run

_WORKER = Path(__file__).parents[1] / "worker"
_WORKER_MODULES = ("annotations", "user_code", "user_tools", "classes", "references", "task")
_FOR_ADAPTERS = ("InexpressibleError", "UnknownDialectError", "last", "wait", "written_out")
_SIDE_ROUTES = ("/messages/count_tokens", ":countTokens", "/count-tokens", "/api/show")
_QUIET = {"DO_NOT_TRACK": "1", "OTEL_SDK_DISABLED": "true", "no_proxy": "127.0.0.1"}


def repro_script(run: Run, row: Row, adapter_paths: Sequence[str] = ()) -> str:
    if row["kind"] == "audit":
        fix = f"run the audit's command with --replay {row['case']}."
        raise bad_input("an audit has no script to write, since your application is one", fix)
    trial, evidence = _as_it_ran(run, row), run.evidence(row)
    adapter = _adapter(run, trial.entry.adapter, adapter_paths)
    try:
        why_not = selection.why_unsupported(trial) or evidence.unsupported or evidence.error
        why_not = why_not or (row["reason"] if row["outcome"] == "error" else None)
        task = task_message(trial, "")
    except InexpressibleError as error:
        why_not = str(error)
    adapter = pins.with_layers(adapter, [trial.target.dialect])
    if trial.entry.tools_in(trial.case) == "mcp":
        why_not = "the trial needs the stand-in for an MCP server, which a script does not hold"
    if trial.target.gateway:
        why_not = "the trial needs its gateway, which a script does not hold"
    if why_not or not trial.entry.call.isidentifier():
        raise bad_input(f"there is nothing to reproduce: {why_not}", "choose another cell.")
    packages = run.packages(trial.entry.id)
    about = [
        f"{run.version(trial.entry.id)}: {trial.entry.description or trial.entry.id}",
        f"Case: {trial.case.title or trial.case.id}",
        f"Seen: {row['outcome'].replace('_', ' ')} {row['exception'] or ''}",
        f"Model calls: {row['calls']}",
        *_faults(row),
    ]
    context = {
        "about": list(map(one_line, about)),
        "task": task,
        "binary_type": event_stream.CONTENT_TYPE,
        "shows_request": row["kind"] == "wire",
        "replies": [[x.status, x.reply] for x in evidence.exchanges if not x.retry]
        or [[400, "{}"]],
    }
    if adapter.runtime == "node":
        return _render("repro.mts.jinja", context | _typescript(adapter, packages))
    return _render("repro.py.jinja", context | _python(adapter, packages, task))


def _as_it_ran(run: Run, row: Row) -> Trial:
    trial = run.trial(row)
    if not (own := run.header["arenas"][row["arena"]].get("class")):
        return trial
    file = Path(own["file"])
    if file.suffix != ".py":
        fix = "use the requests and replies that `arena show --full` prints."
        raise bad_input("holds a Zod object, which a script cannot carry", fix, file=file)
    if not file.is_file() or digest(read_text(file)) != own["text"]:
        fix = "ask from the folder where the check ran, or run it again."
        raise bad_input("is not here, or has changed since this run", fix, file=file)
    return replace(trial, case=replace(trial.case, code=UserCode("python", str(file), own["name"])))


def _faults(row: Row) -> Iterator[str]:
    if row.get("silent_failure"):
        problems = row["score"]["problems"] or ["the value is not what the model said"]
        yield f"Nothing was raised, and yet: {'; '.join(problems)}"
    if row.get("false_rejection"):
        yield "The first reply fits the schema, and yet it was turned down."
    for finding in flaws_of(row):
        where = finding["pointer"] or "the root"
        yield f"The schema sent is {finding['verdict']} at {where}: {finding['message']}"


def _adapter(run: Run, name: str, paths: Sequence[str]) -> Adapter:
    adapter = load_adapters(paths).get(name)
    if adapter is None:
        raise bad_input(f'the adapter "{name}" is not here', "name its folder with --adapter.")
    if f"sha256:{cache.folder_digest(adapter.folder)}" != run.header["adapters"][name]["files"]:
        fix = "run the cell again, and ask for its script from the new run."
        raise bad_input("has changed since this run", fix, file=adapter.folder)
    if not any((adapter.folder / file).exists() for file in ("adapter.py", "adapter.ts")):
        fix = "use the requests and replies that `arena show --full` prints."
        raise bad_input(
            "has no adapter.py or adapter.ts to make a script of", fix, file=adapter.folder
        )
    return adapter


def _python(adapter: Adapter, packages: dict[str, str], task: Json) -> dict[str, Json]:
    code = excerpt(with_own_modules(adapter.folder / "adapter.py"), [task["call"]])
    names, attributes = names_in(code)
    worker = "\n".join(read_text(_WORKER / f"{name}.py") for name in _WORKER_MODULES)
    worker = re.sub(r"\b(classes|user_code)\.(?=\w)", "", worker)
    shared = sorted(names & set(_FOR_ADAPTERS))
    pinned = pins.package_names(adapter)  # `--env current` lists packages that are beside the point
    return {
        "python": adapter.python,
        "requirements": [f"{n}=={v}" for n, v in packages.items() if n in pinned],
        "env": _QUIET | dummy_credentials(task["endpoint"]["api_key"]) | dict(adapter.env),
        "side_routes": _side_routes(BY_NAME[task["endpoint"]["dialect"]]),
        "adapter": code,
        "annotations": sorted(names & {"Task", "Endpoint", "Tool"}),
        "shared": shared,
        "helpers": excerpt(worker, ["Task", *shared], attributes=attributes),
        "task": _with_own_classes(task),
    }


def _side_routes(dialect: Dialect) -> dict[str, Body]:
    answer = dialect.side_route
    return {p: reply.body for p in _SIDE_ROUTES if answer and (reply := answer("POST", p, ""))}


def _with_own_classes(task: Json) -> Json:
    """A class from the user's file travels in the script, like a generated one."""

    def carried(spec: Json) -> Json:
        if spec and "file" in spec:
            return {"name": spec["name"], "source": read_text(Path(spec["file"]))}
        return spec

    tools = [tool | {"class": carried(tool["class"])} for tool in task["tools"]]
    return task | {"class": carried(task["class"]), "tools": tools}


def _typescript(adapter: Adapter, packages: dict[str, str]) -> dict[str, Json]:
    files = sorted(adapter.folder.glob("*.ts"), reverse=True)
    if not adapter.command:
        files.insert(0, node.WORKER / "task.ts")
    sources = "\n".join(map(read_text, files))
    return {
        "requirements": [
            f"{name}@{packages[name]}" for name in sorted(pins.package_names(adapter))
        ],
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
