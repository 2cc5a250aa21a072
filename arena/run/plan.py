"""Turns options into trials. Bad input stops here, before anything is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.errors import bad_input
from arena.load.adapters import load_adapters
from arena.load.arenas import load_arena
from arena.load.gateways import load_gateway
from arena.model import (
    KEYLESS_RESPONDERS,
    USUAL_DIALECT,
    Adapter,
    Arena,
    Entry,
    Gateway,
    Target,
    Trial,
)
from arena.run import selection
from arena.run.options import Observer, RunOptions, Selection, TargetOptions
from arena.runtimes import check_folder, check_overrides, runtime_of
from arena.runtimes.requirements import with_layers
from arena.store.header import Origin

_NO_GATEWAY = "leave out --gateway."


@dataclass(frozen=True)
class Plan:
    """The trials of a run, with the arenas and adapters that they need."""

    arenas: list[Arena]
    adapters: dict[str, Adapter]
    trials: list[Trial]  # before sharding
    origin: Origin = field(default_factory=lambda: Origin())  # joins run.json
    gateway: Gateway | None = None  # of every trial. Its folder is among the adapters

    @property
    def targets(self) -> list[Target]:
        distinct = {id(trial.target): trial.target for trial in self.trials}
        return list({target.name: target for target in distinct.values()}.values())


def chosen_trials(planned: Plan, chosen: Selection) -> list[Trial]:
    trials = planned.trials
    if chosen.shard:
        trials = selection.shard_of(trials, *selection.parse_shard(chosen.shard))
    return trials if chosen.shuffle is None else selection.shuffled(trials, chosen.shuffle)


def make_plan(
    sources: Sequence[str | Path | Arena], options: RunOptions, observer: Observer
) -> Plan:
    arenas = [source if isinstance(source, Arena) else load_arena(source) for source in sources]
    if len({arena.id for arena in arenas}) < len(arenas):
        raise bad_input("two of these arenas have the same id", "name each once, or change an id.")
    chosen = options.selection
    adapters = load_adapters(chosen.adapters)
    gateway = load_gateway(options.targets.gateway) if options.targets.gateway else None
    trials: list[Trial] = []
    for arena in selection.select_cases(arenas, chosen.cases):
        entries = selection.select_entries(adapters, chosen.entries or arena.entries)
        targets = _targets(arena, options.targets)
        if gateway:
            targets = [_through_gateway(gateway, target, arena) for target in targets]
        for entry in entries:
            own = _own_targets(arena, entry, options.targets) or targets
            trials += selection.trials_of(arena, [entry], own, chosen.repeats or arena.repeats)
        is_live = any(target.is_live for target in targets)
        if is_live and (same := len(arena.cases) - len(selection.distinct_questions(arena))):
            observer.notice(
                f"{arena.id}: {same} cases differ from another only in their scripts, "
                "so a live model is not asked them."
            )
    return plan_of(arenas, adapters, trials, options, observer, gateway)


def plan_of(
    arenas: list[Arena],
    adapters: Mapping[str, Adapter],
    trials: Sequence[Trial],
    options: RunOptions,
    observer: Observer,
    gateway: Gateway | None = None,
) -> Plan:
    """The plan for these trials, less those of adapters that cannot run on this machine."""
    overrides = options.environments.overrides
    if options.environments.env == "current" and overrides:
        raise bad_input("--with needs an environment of its own", "leave out --env current.")
    used = {name: adapters[name] for name in dict.fromkeys(t.entry.adapter for t in trials)}
    for name, adapter in list(used.items()):
        if not adapter.bundled:
            check_folder(adapter)
        if why := runtime_of(adapter).installer.why_missing():
            observer.notice(f"Skipping {name}: {why}.")
            del used[name]
    spoken = {
        (t.entry.adapter, t.target.client_dialect)
        for t in trials
        if not selection.why_unsupported(t)
    }
    for name, adapter in used.items():
        used[name] = with_layers(adapter, [dialect for of, dialect in spoken if of == name])
    if gateway:
        used[gateway.adapter.id] = gateway.adapter
    check_overrides(list(used.values()), overrides)
    runnable = [trial for trial in trials if trial.entry.adapter in used]
    return Plan(arenas, used, runnable, gateway=gateway)


def _through_gateway(gateway: Gateway, target: Target, arena: Arena) -> Target:
    if arena.kind not in ("answer", "wire"):
        raise bad_input(f"{arena.id} studies models, and not what carries them", _NO_GATEWAY)
    if not target.is_scripted:
        what = f"a gateway runs before the simulated providers only, and not {target.responder}"
        raise bad_input(what, _NO_GATEWAY)
    if target.dialect not in gateway.dialects:
        what = f"the gateway {gateway.name} does not reach {target.dialect}"
        raise bad_input(what, f"choose with --dialect from {', '.join(gateway.dialects)}.")
    variant = f"{target.variant} via {gateway.name}".lstrip()
    return replace(target, gateway=gateway.name, variant=variant)


def _own_targets(arena: Arena, entry: Entry, options: TargetOptions) -> list[Target]:
    """For an entry that speaks none of the usual dialects, its own, unless a flag chose others."""
    is_chosen = options.exactly or options.dialects or options.gateway or not _is_keyless(options)
    is_left_out = USUAL_DIALECT in arena.dialects and not {*arena.dialects} & {*entry.dialects}
    if is_chosen or not is_left_out:
        return []
    return _targets(replace(arena, dialects=(entry.own_dialect,)), options)


def _is_keyless(options: TargetOptions) -> bool:
    named = options.target_specs or options.targets_file or options.base_url
    return not named and set(options.providers) <= set(KEYLESS_RESPONDERS)


def _targets(arena: Arena, options: TargetOptions) -> list[Target]:
    if options.exactly:
        return list(options.exactly)
    providers, keyless = options.providers or KEYLESS_RESPONDERS[:1], _is_keyless(options)
    dialects = options.dialects or (arena.dialects if keyless else ())
    if keyless and not options.parameters:
        return selection.keyless_targets(providers, dialects, options.models, stream=options.stream)
    from arena.load.targets import read_targets

    return read_targets(
        providers=options.providers,
        dialects=selection.select_dialects(dialects),
        models=options.models,
        specs=options.target_specs,
        file=options.targets_file,
        base_url=options.base_url,
        parameters=options.parameters,
        stream=options.stream,
    )
