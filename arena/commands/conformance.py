"""`arena adapter test`: the conformance suite, on the dialects that an entry declares."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arena.dialects import DEFAULT_DIALECTS, DEFAULT_MODELS
from arena.errors import bad_input
from arena.judge.conformance import MCP_CASE, Breach, Seen, failures
from arena.load.adapters import load_adapters
from arena.load.arenas import arena_from_files
from arena.load.text import read_text
from arena.model import Arena, Entry, Target
from arena.results import target_of
from arena.run import selection
from arena.run.engine import run
from arena.run.options import Observer, RunOptions
from arena.store.reader import Run

_ARENA = Path(__file__).parent / "templates" / "conformance.toml"


@dataclass(frozen=True)
class Conformance:
    run: Run
    findings: dict[str, list[Breach]]  # by entry

    @property
    def passed(self) -> bool:
        return all(breach.waiver for found in self.findings.values() for breach in found)


def conformance(names: Sequence[str], options: RunOptions, observer: Observer) -> Conformance:
    """Runs the suite on adapters, their folders or globs of entries, or else the core ones."""
    paths = [
        *options.selection.adapters,
        *(name for name in names if (Path(name) / "adapter.toml").exists()),
    ]
    adapters = load_adapters(paths, check_bundled=True)
    globs: list[str] = []
    for name in names:
        adapter = adapters.get(Path(name).resolve().name if name in paths else name)
        globs += adapter.declares if adapter else [name]
    entries = selection.select_entries(adapters, globs)
    targets = [
        Target("mock", dialect, DEFAULT_MODELS[dialect], stream)
        for dialect in selection.select_dialects(options.targets.dialects or DEFAULT_DIALECTS)
        for stream in (False, True)
    ]
    chosen = [entry.id for entry in entries]
    settings = replace(
        options,
        selection=replace(options.selection, entries=chosen, adapters=paths),
        targets=replace(options.targets, exactly=targets),
        limits=replace(options.limits, one_worker=True),
    )
    stored = run([_arena()], settings, observer)
    groups: dict[tuple[str, str], dict[str, Seen]] = defaultdict(dict)
    for row in stored.answer_rows():
        if not selection.why_unsupported(trial := stored.trial(row)):
            seen = Seen(trial.case, row, stored.evidence(row))
            groups[row["entry"], target_of(row)][row["case"]] = seen
    if not (tested := {name for name, _ in groups}):
        fix = "name another adapter or dialect."
        raise bad_input("no chosen entry runs here and speaks a chosen dialect", fix)
    findings: dict[str, list[Breach]] = {name: [] for name in stored.entries if name in tested}
    for (name, where), trials in groups.items():
        findings[name] += _findings(stored.entries[name], where, trials)
    return Conformance(stored, findings)


def _arena() -> Arena:
    arena = arena_from_files({"arena.toml": read_text(_ARENA)})
    cases = tuple(replace(case, mcp=case.id == MCP_CASE) for case in arena.cases)
    return replace(arena, cases=cases)


def _findings(entry: Entry, where: str, trials: dict[str, Seen]) -> list[Breach]:
    return [
        Breach(gate, failure, where, entry.exceptions.get(gate))
        for gate, failure in failures(entry, trials).items()
    ]
