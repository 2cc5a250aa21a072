"""`arena show --repro`: one script that reproduces a cell with the framework alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arena import cache
from arena.errors import bad_input
from arena.load.adapters import api_names, load_adapters
from arena.load.text import read_text
from arena.model import Adapter, Trial, UserCode
from arena.repro import node, python
from arena.repro.cell import ReproCell
from arena.results import Row
from arena.run import selection
from arena.run.header import digest
from arena.run.tasks import NoClassForSchemaError, task_message
from arena.runtimes import BY_SUFFIX, runtime_of
from arena.runtimes.requirements import with_layers
from arena.store.reader import Run

_WRITERS = {"python": python.script, "node": node.script}  # by the adapter's runtime


def repro_script(
    run: Run, row: Row, adapter_paths: Sequence[str] = (), *, exact: bool = False
) -> str:
    cell = _cell(run, row, adapter_paths, exact)
    return _WRITERS[cell.adapter.runtime](cell)


def has_changed(adapter: Adapter, run: Run) -> bool:
    then = run.header["adapters"][adapter.id]["files"]
    return f"sha256:{cache.folder_digest(adapter.folder)}" != then


def _cell(run: Run, row: Row, adapter_paths: Sequence[str], exact: bool) -> ReproCell:
    if run.header["report"] == "calls":
        fix = "for a script of the framework alone, add --entry to the check, and show that entry."
        raise bad_input("this trial ran your own code, so there is no script to write", fix)
    if row["kind"] == "audit":
        fix = f"run the audit's command with --replay {row['case']}."
        raise bad_input("an audit has no script to write, since your application is one", fix)
    adapters = load_adapters(adapter_paths)
    trial, evidence = _as_it_ran(run, row, adapters), run.evidence(row)
    adapter = _adapter(run, trial.entry.adapter, adapters)
    try:
        why_not = selection.why_unsupported(trial) or evidence.unsupported or evidence.error
        why_not = why_not or (row["reason"] if row["outcome"] == "error" else None)
        task = task_message(trial, "")
    except NoClassForSchemaError as error:
        why_not = str(error)
    if trial.target.gateway:
        why_not = "the trial needs its gateway, which a script does not hold"
    if why_not or not trial.entry.call.isidentifier():
        raise bad_input(f"there is nothing to reproduce: {why_not}", "choose another cell.")
    adapter = with_layers(adapter, [trial.target.dialect])
    return ReproCell(run, row, trial, evidence, adapter, task, exact)


def _as_it_ran(run: Run, row: Row, adapters: Mapping[str, Adapter]) -> Trial:
    trial = run.trial(row)
    if not (own := run.header["arenas"][row["arena"]].get("class")):
        return trial
    file = Path(own["file"])
    if not file.is_file() or digest(read_text(file)) != own["text"]:
        fix = "ask from the folder where the check ran, or run it again."
        raise bad_input("is not here, or has changed since this run", fix, file=file)
    language, names = BY_SUFFIX[file.suffix].language, api_names(adapters)
    code = UserCode(language, str(file), own["name"], api_names=names)
    return replace(trial, case=replace(trial.case, code=code))


def _adapter(run: Run, name: str, adapters: Mapping[str, Adapter]) -> Adapter:
    adapter = adapters.get(name)
    if adapter is None:
        raise bad_input(f'the adapter "{name}" is not here', "name its folder with --adapter.")
    if has_changed(adapter, run):
        fix = "run the cell again, and ask for its script from the new run."
        raise bad_input("has changed since this run", fix, file=adapter.folder)
    source = runtime_of(adapter).adapter_file
    if not (adapter.folder / source).exists():
        fix = "use the requests and replies that `arena show --full` prints."
        raise bad_input(f"has no {source} to make a script of", fix, file=adapter.folder)
    return adapter
