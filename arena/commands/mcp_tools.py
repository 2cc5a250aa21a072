"""What a check does for MCP tools alone: it picks the clients, and tries changes to the schemas."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from arena.cache import Cache
from arena.commands.check_options import CheckOptions
from arena.commands.rounds import Rounds
from arena.commands.subjects import subjects_of
from arena.errors import InputError
from arena.findings.check import Check
from arena.findings.mcp_tools import may_cure
from arena.load.sources.named import NamedSchema
from arena.model import Adapter, Trial
from arena.run import selection
from arena.run.engine import Round, carry_out
from arena.run.options import Observer, RunOptions
from arena.run.plan import make_plan
from arena.schema.fix.variants import variants
from arena.store.header import Origin, StoredVariant, as_stored
from arena.store.reader import VARIANTS, Run


@dataclass(frozen=True)
class _Candidate:
    named: NamedSchema
    stored: StoredVariant
    routes: set[tuple[str | None, str]]  # the entries and dialects of the findings that it may cure


def with_clients(
    schemas: Sequence[NamedSchema], adapters: Mapping[str, Adapter]
) -> list[NamedSchema]:
    """The schemas with the usual entries. An MCP tool has each framework's client, as it comes."""
    usual = selection.select_entries(adapters, ())
    clients = {entry.adapter: entry.id for entry in reversed(usual) if entry.mcp}
    for_mcp, for_others = tuple(reversed(clients.values())), tuple(entry.id for entry in usual)
    return [replace(each, entries=for_mcp if each.mcp else for_others) for each in schemas]


def with_variants(run: Run, settings: RunOptions, observer: Observer) -> Run:
    """The run, holding a check of the changes that may cure its findings, by valid values alone."""
    folder, quiet = run.folder / VARIANTS, Observer()
    shutil.rmtree(folder, ignore_errors=True)  # which a resumed run may have
    wanted = list(_worth_trying(Check(Run(run.folder))))
    if not wanted:
        return run
    try:
        with Cache(reads=settings.output.use_cache) as cache:
            found = subjects_of(
                [each.named for each in wanted], CheckOptions(limit=0), cache, quiet
            )
    except InputError:  # none of them has a valid value
        return run
    observer.notice(f"Changes to the tools' schemas, to try as fixes: {len(found.subjects)}")
    settings = replace(settings, output=replace(settings.output, out=folder, resume=False))
    rounds = Rounds(found.subjects, found.arenas, alternatives=(), with_controls=True)
    planned = make_plan(found.arenas, settings, quiet)
    origin: Origin = {
        "subjects": as_stored(found.subjects),
        "variants": {each.named.file: each.stored for each in wanted},
    }
    planned = replace(planned, trials=rounds.belongs(planned.trials), origin=origin)
    by_file = {each.named.file: each.routes for each in wanted}
    routes = {arena: by_file[s.file or ""] for s in found.subjects for arena in s.arenas}

    def where_found(trials: Sequence[Trial], _: Run) -> list[Trial]:
        return [t for t in trials if (t.entry.id, t.target.dialect) in routes.get(t.arena.id, ())]

    def cures_elsewhere(trials: Sequence[Trial], _: Run) -> list[Trial]:
        check = Check(Run(run.folder))
        best = {cure.wire for cure in map(check.for_owners.best_for, check.findings) if cure}
        arenas = {arena for each in found.subjects if each.wire in best for arena in each.arenas}
        return [trial for trial in trials if trial.arena.id in arenas]

    # A cure that breaks another client makes way for the next best, once.
    stages = (where_found, cures_elsewhere, cures_elsewhere)
    in_order = [_not_yet_run(each) for stage in stages for each in (stage, rounds.trivial_type)]
    carry_out(planned, settings, quiet, in_order)
    return Run(run.folder)


def _not_yet_run(choose: Round) -> Round:
    def new_ones(trials: Sequence[Trial], so_far: Run) -> list[Trial]:
        done = {row["key"] for row in so_far.rows()}
        return [trial for trial in choose(trials, so_far) if trial.key not in done]

    return new_ones


def _worth_trying(check: Check) -> Iterator[_Candidate]:
    findings = defaultdict(list)
    for finding in (each for each in check.findings if each.level != "note"):
        findings[finding.subject, finding.origin].append(finding)
    for subject in check.subjects:
        own = findings[subject.name, check.run.gate.from_the_root(subject.file)]
        if not (subject.mcp and own):
            continue
        (tool,) = check.run.arenas[subject.wire].cases[0].tools
        for number, each in enumerate(variants(tool.schema), 1):
            stored = StoredVariant(
                of=subject.wire,
                advice=each.advice,
                fields=list(each.fields),
                no_cure_for=list(each.no_cure_for),
            )
            shown = (route for f in own if may_cure(stored, f) for route in f.routes)
            if routes := {(route.entry, route.dialect) for route in shown}:
                file = f"variant {number} of {subject.id}"
                named = NamedSchema(tool.name, tool.description, each.schema, "tool", file)
                yield _Candidate(replace(named, mcp=True, entries=subject.entries), stored, routes)
