"""A run boiled down to what `arena diff` compares."""

from dataclasses import replace
from pathlib import Path

from arena.analysis.coverage import gaps
from arena.analysis.kinds import KINDS
from arena.model import Trial
from arena.store import baseline as baseline_file
from arena.store.baseline import Baseline, Series
from arena.store.header import StoredEnvironment
from arena.store.reader import Run
from arena.store.rows import target_fields


def baseline_of(run: Run) -> Baseline:
    environments = (each for part in run.parts for each in part.header["environments"].items())
    packages = {name: _versions(found) for name, found in environments}
    baseline = Baseline(packages, {}, gaps(run))
    for part, arena in ((p, arena) for p in run.parts for arena in p.arenas.values()):
        for cell in KINDS[arena.kind].cells(part, arena):
            row = cell.row
            series = Series._make((row["entry"], row["arena"], *target_fields(row), cell.repeat))
            baseline.cells.setdefault(series, {})[cell.case] = cell.result
    return baseline


def cell_keys(trial: Trial) -> list[str]:
    """The key of each cell that a trial counts in: its own, unless its kind pools trials."""
    cases = [replace(trial.case, id=name) for name in KINDS[trial.arena.kind].pools_of(trial.case)]
    return [replace(trial, case=case, repeat=0).key for case in cases] or [trial.key]


def read_baseline(source: str | Path) -> Baseline:
    """The baseline of a run folder, or the one in a file that `arena baseline` wrote."""
    path = Path(source)
    if not path.is_file():
        return baseline_of(Run(path))
    baseline = baseline_file.read(path)
    try:
        for result in baseline.results:  # raises on whatever a comparison would trip over
            KINDS[result.kind].worse(result.facts, result.facts)
    except (LookupError, TypeError, ValueError):
        raise baseline_file.damaged(path) from None
    return baseline


def _versions(environment: StoredEnvironment) -> dict[str, str]:
    runtime, _, version = environment["runtime"].partition(" ")
    return {f"({runtime})": version, **environment["packages"]}
