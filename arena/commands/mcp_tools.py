"""What a check does for MCP tools alone: it picks the clients, and tries changes to the schemas."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from arena.cache import Cache
from arena.commands.check_options import CheckOptions
from arena.commands.rounds import Rounds
from arena.commands.subjects import subjects_of
from arena.errors import InputError
from arena.findings.check import Check
from arena.findings.mcp_tools import may_cure
from arena.load.sources.named import NamedSchema
from arena.model import Adapter
from arena.run import selection
from arena.run.engine import carry_out
from arena.run.options import Observer, RunOptions
from arena.run.plan import make_plan
from arena.schema.fix.variants import variants
from arena.store.header import Origin, StoredVariant, as_stored
from arena.store.reader import VARIANTS, Run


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
            found = subjects_of([named for named, _ in wanted], CheckOptions(limit=0), cache, quiet)
    except InputError:  # none of them has a valid value
        return run
    observer.notice(f"Changes to the tools' schemas, to try as cures: {len(found.subjects)}")
    settings = replace(settings, output=replace(settings.output, out=folder, resume=False))
    rounds = Rounds(found.subjects, found.arenas, alternatives=(), with_controls=True)
    planned = make_plan(found.arenas, settings, quiet)
    origin: Origin = {
        "subjects": as_stored(found.subjects),
        "variants": {named.file: variant for named, variant in wanted},
    }
    planned = replace(planned, trials=rounds.belongs(planned.trials), origin=origin)
    carry_out(planned, settings, quiet, rounds.in_order())
    return Run(run.folder)


def _worth_trying(check: Check) -> Iterator[tuple[NamedSchema, StoredVariant]]:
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
            if any(may_cure(stored, finding) for finding in own):
                file = f"variant {number} of {subject.id}"
                named = NamedSchema(tool.name, tool.description, each.schema, "tool", file)
                yield replace(named, mcp=True, entries=subject.entries), stored
