"""`arena check`: a project's own calls, or named schemas through the chosen entries."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arena.calls.measure import Method
from arena.commands import engines, own_calls, pairings
from arena.commands.own_calls import OwnCalls
from arena.commands.questions import CheckOptions as CheckOptions
from arena.commands.rounds import Rounds
from arena.commands.subjects import subjects_of
from arena.dialects import BY_NAME, DEFAULT_DIALECTS
from arena.errors import bad_input, suggest
from arena.escaping import for_shell
from arena.load.adapters import load_adapters
from arena.load.schemas import NamedSchema, notes_of
from arena.load.sources.json_text import json_or_file
from arena.model import KEYLESS_PROVIDERS, Adapter, Entry, Target
from arena.project import zod_code
from arena.project.layout import Project
from arena.project.python_code import shown
from arena.project.sources import Sources, is_dotted, project_for
from arena.run import selection
from arena.run.engine import carry_out, new_folder
from arena.run.interpreters import Interpreter
from arena.run.options import Observer, RunOptions
from arena.run.plan import make_plan
from arena.store.header import Origin, as_stored
from arena.store.reader import CALLS, Run

REPLIES_PER_CALL = 6  # the most bad replies that one of a project's own calls gets


def check(
    sources: str | Sequence[str],
    options: CheckOptions | None = None,
    settings: RunOptions | None = None,
    observer: Observer | None = None,
) -> Run:
    """`sources` are whatever `arena lint` reads. With none, it is the project that we are in."""
    options, settings = options or CheckOptions(), settings or RunOptions()
    observer = observer or Observer()
    named = [sources] if isinstance(sources, str) else list(sources)
    project = project_for(named, options.python)
    own = project.settings
    is_of_the_project = not (named or options.mcp)
    if options.command and not is_of_the_project:
        what = "a command adds calls to the check of a project, and this names a source"
        raise bad_input(what, "leave out the source, or the -- and what follows it.")
    if is_of_the_project:
        named = [_from_the_root(source, str(project.root)) for source in own.sources]
    examples = options.examples or [shown(str(project.root / file)) for file in own.examples]
    fail_on = options.fail_on or own.fail_on or (["error"] if is_of_the_project else [])
    options = replace(options, fail_on=fail_on, examples=examples)
    settings = replace(settings, entries=settings.entries or own.entries)
    servers = own.mcp if is_of_the_project else ()
    if not is_of_the_project or (named and not options.command):
        return _check_subjects(project, named, servers, None, options, settings, observer)
    return _check_project(project, named, options, settings, observer)


def _check_project(
    project: Project,
    named: Sequence[str],
    options: CheckOptions,
    settings: RunOptions,
    observer: Observer,
) -> Run:
    """Its own calls. Beside them, flags and settings may ask for pairings that it does not make."""
    own = project.settings
    if settings.env == "current" and not project.interpreter:
        project = replace(project, python=sys.executable)
    examples = [json_or_file(text, "--example") for text in options.examples]
    limit = REPLIES_PER_CALL if options.limit is None else options.limit
    method = Method(options.command, examples, limit, settings.timeout, options.unconfined)
    adapters = load_adapters(settings.adapters)
    found = own_calls.own_calls(project, adapters, method, settings, observer, options.output)
    for server in () if own.mcp else found.scan.servers[:1]:
        flag = for_shell("--mcp", f"python {shown(str(project.root / server))}")
        observer.notice(f"An MCP server is not started unasked: add {flag}")
    paired = None
    if _asks_for_pairings(project, options, settings) and not named:
        found = replace(found, unread=[*found.unread, *pairings.left_out(found.scan.sites)])
        is_any_named = any(each.file for site in found.scan.sites for each in site.subjects)
        paired = found if is_any_named else None
    origin = _gate(project, options) | Origin(has_servers=bool(own.mcp))
    if not (paired or named or own.mcp):
        folder = Path(settings.out) if settings.out else new_folder()
        return own_calls.store(found, folder, project, settings.command, origin, settings.resume)
    run = _check_subjects(project, named, own.mcp, paired, options, settings, observer)
    own_calls.store(found, run.folder / CALLS, project, settings.command, origin, settings.resume)
    return Run(run.folder)


def _asks_for_pairings(project: Project, options: CheckOptions, settings: RunOptions) -> bool:
    routes = (
        settings.entries,
        settings.dialects,
        settings.models,
        settings.stream,
        settings.gateway,
    )
    versions = (settings.overrides, settings.env == "pinned")
    about_one = (options.tool, options.slot, options.replies, options.save)
    own = (project.settings.dialects, project.settings.models)
    return any((*routes, *versions, *about_one, *own, options.engines))


def _gate(project: Project, options: CheckOptions) -> Origin:
    return {"fail_on": list(options.fail_on), "ignore": list(map(dict, project.settings.ignore))}


def _check_subjects(
    project: Project,
    named: Sequence[str],
    servers: Sequence[str],
    paired: OwnCalls | None,
    options: CheckOptions,
    settings: RunOptions,
    observer: Observer,
) -> Run:
    """Sends types and tools through entries: those that are named, or those of `paired`."""
    own, behind = project.settings, engines.chosen(options.engines)
    adapters = load_adapters(settings.adapters)
    asked_for: Origin = {
        "named_entries": list(settings.entries),
        "named_dialects": list(settings.dialects or own.dialects),
        **_gate(project, options),
    }
    dialects = selection.select_dialects(settings.dialects or own.dialects)
    if behind:
        asked_for["engines"] = behind
        dialects = dialects or ["openai-chat"]  # what the servers that use these engines speak
    models = pairings.models_by_dialect(own.models, dialects or DEFAULT_DIALECTS)
    with Sources(project, seconds=settings.timeout, recalls=settings.recalls) as reader:
        schemas = reader.read_all(named, options.mcp)
        if paired:
            schemas = pairings.schemas_at(paired.scan.sites, reader, adapters)
            models = models or pairings.usual_models(project, paired.scan.sites, paired.calls)
            if settings.entries:
                schemas = [replace(each, entries=()) for each in schemas]
            suggested = dict.fromkeys(name for each in schemas for name in each.entries)
            settings = replace(settings, entries=settings.entries or list(suggested))
        schemas = _picked([*schemas, *reader.read_servers(servers, project.root)], options)
        wanted = settings.entries
        if not asked_for["named_entries"] and zod_code.first_file(schemas):
            usual = [entry.id for entry in selection.select_entries(adapters, wanted)]
            schemas = zod_code.paired(schemas, usual, adapters.values())
            wanted = list(dict.fromkeys(name for each in schemas for name in each.entries))
        for note in notes_of(schemas):
            observer.notice(note)
        found = subjects_of(schemas, options, reader.memory, observer)
    entries = selection.select_entries(adapters, wanted)
    ids = [name for entry in entries for name in (entry.id, *entry.companions)]
    has_output = any(subject.slot == "output" for subject in found.subjects)
    alternatives = _other_modes(entries, adapters, ids) if has_output else []
    rounds = Rounds(found.subjects, found.arenas, alternatives, bool(settings.entries))
    is_pinned = settings.env != "project" or settings.overrides
    if not is_pinned:
        _say_what_is_pinned(entries, adapters, project.interpreter, observer)
    settings = replace(
        settings,
        entries=[*ids, *alternatives],
        targets=_targets(dialects or list(models) or DEFAULT_DIALECTS, models, settings),
        project=project.interpreter,
        zod_file=zod_code.first_file(schemas),
        env="pinned" if settings.env == "project" and is_pinned else settings.env,
        report="check",
    )
    planned = make_plan(found.arenas, settings, observer)
    origin: Origin = {
        **asked_for,
        "subjects": as_stored(found.subjects),
        "unread": as_stored(found.unread),
        "alternatives": alternatives,
    }
    if not (trials := rounds.belongs(planned.trials)):
        raise bad_input("no chosen entry can run here", "choose others: see `arena list`.")
    run = carry_out(
        replace(planned, trials=trials, origin=origin), settings, observer, rounds.in_order()
    )
    behind = run.header.get("engines", behind)  # a resumed run keeps its own
    return engines.put_behind(run, behind) if behind else run


def _from_the_root(source: str, root: str) -> str:
    """pyproject.toml names files from its own folder, wherever the command runs."""
    return source if is_dotted(source) else shown(f"{root}/{source}")


def _say_what_is_pinned(
    entries: Sequence[Entry],
    adapters: Mapping[str, Adapter],
    project: Interpreter | None,
    observer: Observer,
) -> None:
    """A project may hold a part of a framework, and take the result for that of its own version."""
    used = (adapters[entry.adapter] for entry in entries if entry.runtime == "python")
    lacking = dict.fromkeys(
        a.package for a in used if a.package and project and not project.has(a.package)
    )
    if lacking:
        names = ", ".join(lacking)
        observer.notice(
            f"At arena's own versions, since the project's environment lacks them: {names}."
        )


def _picked(found: Sequence[NamedSchema], options: CheckOptions) -> list[NamedSchema]:
    names, name = list(dict.fromkeys(named.name for named in found)), options.tool
    file = found[0].file
    picked = [named for named in found if name in (None, named.name, named.place)]
    if not picked:
        raise bad_input(f'has no tool called "{name}"', suggest(name or "", names), file=file)
    if name and len(picked) > 1:
        fix = "choose by place: " + " or ".join(f"--tool '{named.place}'" for named in picked[:5])
        raise bad_input(f'has {len(picked)} tools called "{name}"', fix, file=file)
    if len(picked) > 1 and (options.replies or options.save):
        what = f"there are {len(picked)} schemas, and --reply and --save are for one"
        raise bad_input(what, f"name one with --tool. {suggest('', names)}")
    return picked


def _other_modes(
    entries: Sequence[Entry], adapters: Mapping[str, Adapter], running: Sequence[str]
) -> list[str]:
    """Of the same frameworks, those that a user could move to with the same class."""
    used = dict.fromkeys(entry.adapter for entry in entries if entry.takes == "class")
    return [
        entry.id
        for name in used
        for entry in adapters[name].entries
        if entry.id not in running and entry.takes == "class" and not entry.deprecated
        if entry.recommended or entry.spotted_by
    ]


def _targets(
    dialects: Sequence[str], models: Mapping[str, Sequence[str]], settings: RunOptions
) -> list[Target]:
    return [
        Target(provider, dialect, model, settings.stream)
        for provider in KEYLESS_PROVIDERS
        for dialect in selection.select_dialects(dialects)
        for model in dict.fromkeys(
            settings.models or models.get(dialect) or [BY_NAME[dialect].default_model]
        )
    ]
