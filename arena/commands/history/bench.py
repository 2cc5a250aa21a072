"""Runs one entry's cells on any mix of past packages, through the usual engine."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache as remember
from pathlib import Path
from tempfile import TemporaryDirectory

from arena import cache
from arena.history.cells import (
    MODEL_DAYS,
    FollowedCell,
    cell_of,
    control_of,
    gap,
    passes,
    results_of,
)
from arena.model import Arena, Entry, Trial
from arena.run import selection
from arena.run.engine import carry_out
from arena.run.options import Limits, Observer, OutputOptions, RunOptions, Selection
from arena.run.plan import make_plan
from arena.runtimes import runtime_of
from arena.runtimes.environment import EnvironmentOptions
from arena.runtimes.protocol import Versions
from arena.runtimes.releases import Release, Releases, stamp
from arena.runtimes.requirements import package_name
from arena.store.labels import CellFacts
from arena.store.reader import Run

MANY_CELLS = 150  # worth a second start of the worker, to learn first whether the adapter fits


class Bench:
    """Installs past releases of one entry's framework in `folder`, and runs cells on them."""

    def __init__(self, entry: Entry, arenas: Sequence[Arena], folder: Path) -> None:
        self.arenas = arenas
        self._options = RunOptions(Selection([entry.id]), limits=Limits(jobs=1))
        self._plan = make_plan(arenas, self._options, Observer())
        self._adapter, self._folder = self._plan.adapters[entry.adapter], folder
        self.trials = {
            _cell(trial): trial
            for trial in self._plan.trials
            if not selection.why_unsupported(trial)
        }
        self.package = package_name(self._adapter.package or "")
        adapter_digest = cache.folder_digest(self._adapter.folder)
        self.method = cache.digest(cache.harness_digest(), adapter_digest)[:8]
        runtime = runtime_of(self._adapter)
        self._releases = Releases(runtime.index(self._adapter, self.package), self.package)
        self.newest = remember(self._releases.newest)
        self.pins_of = remember(self._releases.pins_of)
        self.between = self._releases.between
        self.direct = runtime.pins.direct_names(self._adapter)

    def run(
        self, release: Release, cells: Collection[FollowedCell], mix: Versions | None = None
    ) -> dict[FollowedCell, CellFacts]:
        """With the release's own packages, or with a mix. Raises `InstallError`."""
        results = {cell: gap(why) for cell in cells if (why := self._too_early(release, cell))}
        if not (asked := [cell for cell in cells if cell not in results]):
            return results
        environment = self._releases.install(
            mix or self.pins_of(release), release, self._folder / "environment"
        )
        controls = list(dict.fromkeys(map(control_of, asked)))
        others = [cell for cell in asked if cell not in controls]

        def the_controls(_: Sequence[Trial], __: Run) -> list[Trial]:
            return [self.trials[cell] for cell in controls]

        def those_that_fit(_: Sequence[Trial], run: Run) -> list[Trial]:
            passed = {cell_of(row) for row in run.rows() if passes(row)}
            return [self.trials[cell] for cell in others if control_of(cell) in passed]

        plan = replace(self._plan, trials=[self.trials[cell] for cell in (*controls, *others)])
        with TemporaryDirectory(dir=self._folder) as scratch:
            environments = EnvironmentOptions(prepared={self._adapter.id: environment})
            options = replace(
                self._options,
                environments=environments,
                output=OutputOptions(Path(scratch) / "run"),
            )
            if len(asked) > MANY_CELLS:
                stored = carry_out(plan, options, Observer(), (the_controls, those_that_fit))
            else:
                stored = carry_out(plan, options, Observer())
            return results | results_of(stored, asked)

    def _too_early(self, release: Release, cell: FollowedCell) -> str | None:
        model = self.trials[cell].target.model
        if stamp(release.published) < MODEL_DAYS[model]:
            return f"it is older than {model}, so it cannot know that model"
        return None


def why_not_installed(error: Exception) -> str:
    """The resolver's own words, less the lines that it draws around them."""
    said = " ".join(re.sub(r"[×╰─▶│├]|npm error", " ", str(error)).split())
    return str(gap(f"it does not install: {said.partition('dependencies:')[2] or said}")["gap"])


def _cell(trial: Trial) -> FollowedCell:
    return FollowedCell(trial.target.dialect, trial.arena.id, trial.case.id)
