"""The calls that a project's own code makes: measures them, or finds them in the cache."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path

from arena.cache import Cache, digest, folder_digest, harness_digest
from arena.calls.ledger import Sighting
from arena.calls.method import Method
from arena.calls.trials import ARENA, ENTRY, JudgedTrial
from arena.files import note_input, shown
from arena.model import Adapter, ModelCall, Unread
from arena.processes.scratch import entries_of
from arena.project.languages import LANGUAGES
from arena.project.layout import Project, own_files
from arena.project.sites import Scan
from arena.run.header import header_of_audit
from arena.run.options import Observer
from arena.runtimes import BY_SUFFIX
from arena.store.gate import GATE
from arena.store.header import HEADER, Origin, as_stored
from arena.store.reader import CASES, EVIDENCE, TRIALS, Run
from arena.store.writer import writing
from arena.worker.inputs import path_of, stamp


@dataclass(frozen=True)
class OwnCalls:
    """The measured calls of a project, as the cache keeps them."""

    scan: Scan
    calls: Sequence[ModelCall]
    trials: Sequence[JudgedTrial]
    unread: Sequence[Unread]
    files: Sequence[str]  # of the project, that its code read
    moved: "OwnCalls | None" = None  # the same calls at another provider, if one was named


def own_calls(
    project: Project,
    adapters: Mapping[str, Adapter],
    method: Method,
    use_cache: bool,
    observer: Observer,
    report: str | None,
) -> OwnCalls:
    """Measures the calls. `report` is the file that the command will write, and so no input."""
    key = _key(project, adapters, method, report)
    with Cache(reads=use_cache) as cache:
        kept: tuple[OwnCalls, dict[str, str]] | None = cache.get(key)
        if kept and all(stamp(name) == then for name, then in kept[1].items()):
            found = kept[0]
        else:
            found, inputs = _measured(project, adapters, method, observer)
            if inputs is not None:
                cache.put(key, (found, {name: stamp(name) for name in inputs}))
    for file in (*map(Path, found.files), *own_files(project.root, *BY_SUFFIX)):
        note_input(file)
    return found


def store(
    found: OwnCalls, folder: Path, project: Project, command: str, origin: Origin, resume: bool
) -> Run:
    """Writes the run folder. `resume` replaces an earlier one, as calls are measured as a whole."""
    if resume and (folder / HEADER).exists() and Run(folder).header["report"] == "calls":
        for name in (HEADER, TRIALS, EVIDENCE, GATE, f"{CASES}/{ARENA.id}.json"):
            (folder / name).unlink(missing_ok=True)
        (folder / CASES).rmdir()
    arena = replace(ARENA, cases=tuple(each.trial.case for each in found.trials))
    header = header_of_audit(arena, ENTRY, [each.trial for each in found.trials], command)
    header["report"] = "calls"
    header["project"] = shown(str(project.root))
    header["calls"], header["unread"] = as_stored(found.calls), as_stored(found.unread)
    header["unparsed"] = as_stored(found.scan.unparsed)
    if python := project.interpreter:
        runtime, moved = f"python {python.version}", origin.get("upgraded", {})
        packages = python.packages | {name: new for name, (_, new) in moved.items()}
        header["environments"][ENTRY.adapter] = {"runtime": runtime, "packages": packages}
    header.update(origin)  # type: ignore[typeddict-item]
    with writing(folder, header, [arena]) as writer:
        for each in found.trials:
            writer.append(each.row, each.seen)
    return Run(folder)


def _measured(
    project: Project, adapters: Mapping[str, Adapter], method: Method, observer: Observer
) -> tuple[OwnCalls, list[str] | None]:
    from arena.calls.measure import measure  # which a repeat need not wait for

    measured = measure(project, adapters, method, observer.notice)
    paths = map(path_of, measured.inputs)
    inside = [file for file in paths if file.startswith(f"{project.root}{os.sep}")]
    sites = project.interpreter.sites if project.interpreter else ()
    own = [file for file in inside if not file.startswith(sites) and Path(file).is_file()]

    def kept(sightings: Sequence[Sighting]) -> OwnCalls:
        trials = {
            each.row["key"]: each for one in sightings for each in (*one.trials, *one.replays)
        }
        calls = [each.call for each in sightings]
        return OwnCalls(measured.scan, calls, [*trials.values()], measured.unread, own)

    found = kept(measured.sightings)
    if method.provider:
        found = replace(found, moved=kept(measured.moved))
    in_the_key = {*own, str(project.root)}
    names = [name for name in measured.inputs if path_of(name) not in in_the_key]
    return found, names if measured.is_repeatable else None


def _key(
    project: Project, adapters: Mapping[str, Adapter], method: Method, report: str | None
) -> str:
    """The cache's key. Any file of the project's may be read, and any code may ask for the date."""
    written = report and os.path.realpath(report)
    files = (e for e in entries_of(project.root) if e.path != written and e.is_file())
    stats = [(e.path, (own := e.stat()).st_size, own.st_mtime_ns, own.st_ctime_ns) for e in files]
    environments = [language.fingerprint(project) for language in LANGUAGES.values()]
    return digest(
        "calls",
        json.dumps(
            [stats, asdict(method), environments, project.settings.env, project.node_modules]
        ),
        [folder_digest(adapter.folder) for adapter in adapters.values()],
        harness_digest(),
        date.today(),
    )
