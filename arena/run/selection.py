"""Which trials a run holds."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product

from arena.dialects import DEFAULT_MODELS, DIALECTS
from arena.errors import bad_input, suggest
from arena.model import Adapter, Arena, Case, Entry, Target, Trial


def select_entries(adapters: Mapping[str, Adapter], globs: Sequence[str]) -> list[Entry]:
    """The entries that match. With no glob, those are the core ones and the user's own."""
    entries = [entry for adapter in adapters.values() for entry in adapter.entries]
    if not globs:
        return [entry for entry in entries if entry.core]
    chosen = matching("entry", [entry.id for entry in entries], globs)
    return [entry for entry in entries if entry.id in chosen]


def select_cases(arenas: Sequence[Arena], globs: Sequence[str]) -> list[Arena]:
    if not globs:
        return list(arenas)
    chosen = matching("case", [case.id for arena in arenas for case in arena.cases], globs)
    return [replace(a, cases=tuple(case for case in a.cases if case.id in chosen)) for a in arenas]


def matching(noun: str, names: Sequence[str], globs: Iterable[str]) -> set[str]:
    chosen: set[str] = set()
    for glob in globs:
        found = {glob} if glob in names else {name for name in names if fnmatchcase(name, glob)}
        if not found:
            raise bad_input(f'unknown {noun} "{glob}"', suggest(glob, dict.fromkeys(names)))
        chosen |= found
    return chosen


def keyless_targets(
    providers: Sequence[str], dialects: Sequence[str], models: Sequence[str], *, stream: bool
) -> list[Target]:
    return [
        Target(provider, dialect, model, stream)
        for provider in dict.fromkeys(providers)
        for dialect in select_dialects(dialects)
        for model in dict.fromkeys(models or [DEFAULT_MODELS[dialect]])
    ]


def select_dialects(names: Sequence[str]) -> list[str]:
    chosen = matching("dialect", DIALECTS, ["*" if name == "all" else name for name in names])
    return [dialect for dialect in DIALECTS if dialect in chosen]


def trials_of(
    arena: Arena, entries: Sequence[Entry], targets: Sequence[Target], repeats: int
) -> list[Trial]:
    asked = distinct_questions(arena) if any(target.is_live for target in targets) else ()
    return [
        Trial(arena, case, entry, target, repeat)
        for entry, target, repeat in product(entries, targets, range(repeats))
        for case in (asked if target.is_live else arena.cases)
    ]


def distinct_questions(arena: Arena) -> list[Case]:
    """The first of the cases that differ only in their scripts, which a live model ignores."""
    first: dict[str, Case] = {}
    for case in arena.cases:
        question = (case.prompt, case.instructions, case.schema, case.slot, case.tools)
        first.setdefault(case.id if case.single_reply else repr(question), case)
    return list(first.values())


def parse_shard(text: str) -> tuple[int, int]:
    index, _, total = text.partition("/")
    if not (index.isdecimal() and total.isdecimal() and 1 <= int(index) <= int(total)):
        raise bad_input(f"--shard {text} names no shard", "write I/N, from 1/3 to 3/3 for three.")
    return int(index), int(total)


def shard_of(trials: Sequence[Trial], index: int, total: int) -> list[Trial]:
    """One of equal slices. They are in their adapters' order, so each builds few environments."""
    ordered = sorted(trials, key=lambda trial: trial.entry.adapter)
    return ordered[len(ordered) * (index - 1) // total : len(ordered) * index // total]


def shuffled(trials: Sequence[Trial], seed: int) -> list[Trial]:
    return random.Random(seed).sample(trials, len(trials))


def why_unsupported(trial: Trial) -> str | None:
    """Why the entry's own declaration rules the trial out, if it does."""
    entry, target = trial.entry, trial.target
    dialect = target.client_dialect
    if dialect not in entry.dialects:
        return f"the entry does not speak {dialect}"
    if target.stream and not entry.streams:
        return "the entry does not stream"
    if target.stream and dialect in entry.unstreamed:
        return f"the entry does not stream on {dialect}"
    if trial.case.slot == "tool" and entry.tools == "none":
        return "the entry takes no tools"
    if not target.is_scripted or trial.case.single_reply:
        return _why_not_for_a_real_model(trial)
    return None


def _why_not_for_a_real_model(trial: Trial) -> str | None:
    target, case = trial.target, trial.case
    if not (target.is_live or case.turns):
        return "the live trial got no answer to replay"
    if (target.is_live or case.single_reply) and any(e.call for e in trial.entry.envelopes):
        return "the model answers this entry in code, so its answer cannot be read from the wire"
    return None
