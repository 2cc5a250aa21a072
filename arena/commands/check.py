"""`arena check`: derive arenas from the user's schemas, and run them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from arena.commands import engines
from arena.commands.questions import CheckOptions as CheckOptions
from arena.commands.rounds import Rounds
from arena.commands.subjects import subjects_of
from arena.dialects import BY_NAME, DEFAULT_DIALECTS
from arena.errors import bad_input, suggest
from arena.escaping import for_shell, one_line
from arena.load.adapters import load_adapters
from arena.load.schemas import NamedSchema, notes_of
from arena.model import KEYLESS_PROVIDERS, Adapter, Entry, Target
from arena.project import choosing, zod_code
from arena.project.python_code import shown
from arena.project.sources import Sources, is_dotted, project_for
from arena.run import selection
from arena.run.engine import carry_out
from arena.run.interpreters import Interpreter
from arena.run.options import Observer, RunOptions
from arena.run.plan import make_plan
from arena.store.header import Origin, as_stored
from arena.store.reader import Run

MOST_LOST = 5  # types that are named, of those that could not be followed


def check(
    sources: str | Sequence[str],
    options: CheckOptions | None = None,
    settings: RunOptions | None = None,
    observer: Observer | None = None,
) -> Run:
    """`sources` are whatever `arena lint` reads. With none, it is the project that we are in."""
    options, settings = options or CheckOptions(), settings or RunOptions()
    observer = observer or Observer()
    behind = engines.chosen(options.engines)
    named = [sources] if isinstance(sources, str) else list(sources)
    project = project_for(named, options.python)
    own = project.settings
    own_servers = () if named or options.mcp else own.mcp
    if not (named or options.mcp):
        named = [_from_the_root(source, str(project.root)) for source in own.sources]
    examples = options.examples or [shown(str(project.root / file)) for file in own.examples]
    options = replace(options, fail_on=options.fail_on or own.fail_on, examples=examples)
    adapters = load_adapters(settings.adapters)
    settings = replace(settings, entries=settings.entries or own.entries)
    asked_for: Origin = {
        "named_entries": list(settings.entries),
        "named_dialects": list(settings.dialects or own.dialects),
        "fail_on": list(options.fail_on),
        "ignore": [dict(each) for each in own.ignore],
    }
    dialects = selection.select_dialects(settings.dialects or own.dialects)
    if behind:
        asked_for["engines"] = behind
        dialects = dialects or ["openai-chat"]  # what the servers that use these engines speak
    models = choosing.models_by_dialect(own.models, dialects or DEFAULT_DIALECTS)
    with Sources(project, seconds=settings.timeout, recalls=settings.recalls) as reader:
        if named or options.mcp:
            schemas = reader.read_all(named, options.mcp)
        else:
            observer.notice("Checking imports the project's own code, with no key and no network.")
            chosen = choosing.choose(reader, adapters, may_be_empty=bool(own_servers))
            schemas, models = chosen.schemas, models or chosen.models
            if settings.entries:
                schemas = [replace(each, entries=()) for each in schemas]
            settings = replace(settings, entries=settings.entries or chosen.entries)
            _say_what_was_chosen(chosen, settings, dialects or list(models), observer)
            for server in () if own_servers else chosen.found.mcp_servers[:1]:
                flag = for_shell("--mcp", f"python {shown(str(server))}")
                observer.notice(f"An MCP server is not started unasked: add {flag}")
        schemas = _picked([*schemas, *reader.read_servers(own_servers, project.root)], options)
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


def _say_what_was_chosen(
    chosen: choosing.Chosen, settings: RunOptions, dialects: Sequence[str], observer: Observer
) -> None:
    names = [each.name for each in chosen.schemas if not each.problems]
    more = f" and {len(names) - 8} more" if names[8:] else ""
    entries = ", ".join(settings.entries) or "the core entries, as no framework was found"
    if names:
        observer.notice(f"Found {', '.join(names[:8])}{more}.")
    for each in chosen.lost[:MOST_LOST]:
        observer.notice(
            f"Not checked: {one_line(each.written, 60)}, at {shown(str(each.file))}:{each.line}, "
            "which could not be followed to a class. Name one: arena check FILE:Name"
        )
    if others := len(chosen.lost[MOST_LOST:]):
        observer.notice(f"Not checked, for the same reason: {others} more.")
    observer.notice(f"Running {entries} on {', '.join(dialects)}.")
    observer.notice("To change that, use --entry and --dialect, or [tool.arena] in pyproject.toml.")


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
