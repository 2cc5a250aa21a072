"""`arena check SOURCE`: derives arenas from the user's schemas, and runs them through entries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from arena.commands import engines, mcp_tools, pairings
from arena.commands.check_options import CheckOptions, gate_of
from arena.commands.own_calls import OwnCalls
from arena.commands.rounds import Rounds
from arena.commands.subjects import subjects_of
from arena.dialects import BY_NAME, DEFAULT_DIALECTS
from arena.errors import bad_input, suggest
from arena.load.adapters import load_adapters
from arena.load.sources.named import NamedSchema, notes_of
from arena.model import KEYLESS_RESPONDERS, USUAL_DIALECT, Adapter, Entry, Target
from arena.project import hosts
from arena.project.layout import Project
from arena.project.sources import Sources
from arena.run import selection
from arena.run.engine import carry_out
from arena.run.options import Observer, RunOptions, TargetOptions
from arena.run.plan import make_plan
from arena.runtimes import runtime_for, runtime_of
from arena.runtimes.environment import EnvironmentOptions
from arena.store.header import Origin, as_stored
from arena.store.reader import Run


def check_named(
    project: Project,
    named: Sequence[str],
    servers: Sequence[str],
    own_calls: OwnCalls | None,
    options: CheckOptions,
    settings: RunOptions,
    observer: Observer,
) -> Run:
    """Sends types and tools through entries: the named ones, or those at the project's calls."""
    configured, engine_names = project.settings, engines.chosen(options.engines)
    adapters = load_adapters(settings.selection.adapters)
    named_entries = settings.selection.entries
    named_dialects = settings.targets.dialects or configured.dialects
    asked_for: Origin = {
        "named_entries": list(named_entries),
        "named_dialects": list(named_dialects),
        **gate_of(project, options),
    }
    dialects = selection.select_dialects(named_dialects)
    if engine_names:
        asked_for["engines"] = engine_names
        dialects = dialects or ["openai-chat"]  # what the servers that use these engines speak
    is_open = not (dialects or settings.targets.gateway)  # so the project may add dialects
    names = list(map(hosts.with_dialect, configured.models)) if is_open else configured.models
    models = pairings.models_by_dialect(names, dialects or DEFAULT_DIALECTS)
    hosted: hosts.Hosted = {}
    if is_open and not (models or settings.targets.models):
        hosted = pairings.hosted_models(project, own_calls.calls if own_calls else ())

    # Read the user's types, and choose the entries that each goes through.
    wanted, seconds = named_entries, settings.limits.timeout
    with Sources(project, adapters, seconds=seconds, use_cache=settings.output.use_cache) as reader:
        schemas = reader.read_all(named, options.mcp)
        if own_calls:
            sites = own_calls.scan.sites
            schemas = pairings.schemas_at(sites, reader, adapters)
            models = models or pairings.usual_models(project, sites, own_calls.calls) | hosted
            if named_entries:
                schemas = [replace(each, entries=()) for each in schemas]
            wanted = named_entries or _entries_of(schemas)
        with_controls = bool(wanted)
        if own_calls and schemas[1:] and not options.tool:  # the calls have had the replies
            options = replace(options, replies=(), intended=())
        schemas = _picked([*schemas, *reader.read_servers(servers, project.root)], options)
        if not named_entries and (by_runtime := _paired_by_runtime(schemas, wanted, adapters)):
            schemas, wanted = by_runtime, _entries_of(by_runtime)
        elif not wanted and options.slot != "output" and any(each.mcp for each in schemas):
            schemas = mcp_tools.with_clients(schemas, adapters)
            wanted = _entries_of(schemas)
        for note in notes_of(schemas):
            observer.notice(note)
        found = subjects_of(schemas, options, reader.cache, observer)

    # Plan the trials, with the frameworks' other modes in case one of them is a cure.
    entries = selection.select_entries(adapters, wanted)
    ids = [name for entry in entries for name in (entry.id, *entry.companions)]
    has_output = any(subject.slot == "output" for subject in found.subjects)
    alternatives = _other_modes(entries, adapters, ids) if has_output else []
    rounds = Rounds(found.subjects, found.arenas, alternatives, with_controls)
    environments = _environments(settings.environments, project, schemas)
    if environments.env == "project":
        _say_what_is_pinned([adapters[entry.adapter] for entry in entries], environments, observer)
    dialects = dialects or [*(models or DEFAULT_DIALECTS), *hosted]
    dialects += _own_dialects(entries, dialects) if is_open else []
    targets = _targets(dialects, hosted | models, settings.targets)
    settings = replace(
        settings,
        selection=replace(settings.selection, entries=[*ids, *alternatives]),
        targets=replace(settings.targets, exactly=targets),
        environments=environments,
        output=replace(settings.output, report="check"),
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
    engine_names = run.header.get("engines", engine_names)  # a resumed run keeps its own
    run = engines.judge_in_engines(run, engine_names) if engine_names else run
    has_mcp_tools = any(subject.mcp for subject in found.subjects)
    return mcp_tools.with_variants(run, settings, observer) if has_mcp_tools else run


def _entries_of(schemas: Sequence[NamedSchema]) -> list[str]:
    return list(dict.fromkeys(name for each in schemas for name in each.entries))


def _own_dialects(entries: Sequence[Entry], dialects: Sequence[str]) -> list[str]:
    """The dialect of each vendor's own SDK that would otherwise be left with nothing to run on."""
    left_out = (entry for entry in entries if not {*entry.dialects} & {*dialects})
    return [entry.own_dialect for entry in left_out if entry.own_dialect != USUAL_DIALECT]


def _paired_by_runtime(
    schemas: Sequence[NamedSchema], globs: Sequence[str], adapters: Mapping[str, Adapter]
) -> list[NamedSchema] | None:
    """The schemas with their entries, if the runtime of any has entries of its own for it."""
    known = list(adapters.values())
    special = [
        runtime_for(each.code.spec).entries_for(each.code.spec, known) if each.code else []
        for each in schemas
    ]
    if not any(special):
        return None
    usual = [entry.id for entry in selection.select_entries(adapters, globs)]
    return [
        each if each.problems else replace(each, entries=tuple(own or each.entries or usual))
        for each, own in zip(schemas, special, strict=True)
    ]


def _environments(
    given: EnvironmentOptions, project: Project, schemas: Sequence[NamedSchema]
) -> EnvironmentOptions:
    """The options with the user's project. `--with` moves pins, so it rules the project's out."""
    env = "pinned" if given.env == "project" and given.overrides else given.env
    code = [each.code.spec for each in schemas if each.code]
    return replace(given, env=env, project=project, code=code)


def _say_what_is_pinned(
    adapters: Sequence[Adapter], environments: EnvironmentOptions, observer: Observer
) -> None:
    """Names each framework that the project lacks, or its result would pass for the project's."""
    lacking = dict.fromkeys(
        each.package
        for each in adapters
        if each.package and runtime_of(each).installer.project_lacks(each, environments)
    )
    if lacking:
        names = ", ".join(lacking)
        observer.notice(
            f"At arena's own versions, since the project's environment lacks them: {names}."
        )


def _picked(found: Sequence[NamedSchema], options: CheckOptions) -> list[NamedSchema]:
    """The schemas that `--tool` names, or all of them."""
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
    """The other entries of these frameworks that a user could move to with the same class."""
    used = dict.fromkeys(entry.adapter for entry in entries if entry.takes == "class")
    return [
        entry.id
        for name in used
        for entry in adapters[name].entries
        if entry.may_be_a_cure and entry.id not in running
    ]


def _targets(
    dialects: Sequence[str], models: Mapping[str, Sequence[str]], flags: TargetOptions
) -> list[Target]:
    return [
        Target(responder, dialect, model, flags.stream)
        for responder in KEYLESS_RESPONDERS
        for dialect in selection.select_dialects(dialects)
        for model in dict.fromkeys(
            flags.models or models.get(dialect) or [BY_NAME[dialect].default_model]
        )
    ]
