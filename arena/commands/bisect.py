"""`arena bisect`: the release where a cell changed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import InvalidVersion, Version

from arena.analysis.baseline import baseline_of
from arena.analysis.diff import Diff, diff
from arena.errors import Problem, StoppedError, bad_input, suggest
from arena.load.arenas import arena_headers, load_arena
from arena.model import Arena
from arena.report.diff import in_words
from arena.run import selection
from arena.run.engine import run
from arena.run.options import Observer, RunOptions
from arena.run.plan import make_plan
from arena.runtimes import check_overrides, runtime_of
from arena.runtimes.releases import Releases
from arena.store.baseline import Baseline


@dataclass(frozen=True)
class Bisection:
    """The two releases between which a cell changed, and how it changed."""

    package: str
    last_good: str
    first_bad: str
    skipped: list[str]  # releases between those two that would not run
    change: Diff


def bisect(
    entry: str,
    case: str,
    good: str,
    bad: str,
    *,
    arena: str | None = None,
    package: str | None = None,
    options: RunOptions,
    observer: Observer,
) -> Bisection:
    source = load_arena(arena) if arena else _arena_with(case)
    dialects = options.targets.dialects or source.dialects[:1]
    options = replace(
        options,
        selection=replace(options.selection, entries=[entry], cases=[case], repeats=1),
        targets=replace(options.targets, dialects=dialects),
        limits=replace(options.limits, jobs=1),
    )
    planned = make_plan([source], options, observer)
    if len(planned.trials) != 1:
        what = f"this names {len(planned.trials)} cells"
        raise bad_input(what, "name one entry, one case, one dialect and one provider.")
    (trial,) = planned.trials
    if not trial.target.is_scripted:
        what = "a live model's replies vary, so they cannot tell one release from another"
        raise bad_input(what, "write the reply into a case, and bisect under mock.")
    if why := selection.why_unsupported(trial):
        raise bad_input(f"no release can run this cell: {why}", "choose another.")
    adapter = planned.adapters[trial.entry.adapter]
    moved = package or adapter.package
    if not moved:
        raise bad_input(f"{entry} has no package of its own", "name one with --package.")
    check_overrides([adapter], [moved])

    def measure(version: str) -> Baseline | str:
        """The cell at this release, or why it could not be measured."""
        with TemporaryDirectory() as folder:
            overrides = [*options.environments.overrides, f"{moved}=={version}"]
            environments = replace(options.environments, overrides=overrides)
            output = replace(options.output, out=Path(folder) / "run")
            stored = run([source], replace(options, environments=environments, output=output))
            row, cell = next(stored.rows()), baseline_of(stored)
            observer.notice(f"{moved} {version}: {in_words(cell.results[0])}")
            return (row["reason"] or "") if row["outcome"] == "error" else cell

    observer.notice(f"Listing the releases of {moved} between {good} and {bad}")
    first, last = _version(good), _version(bad)
    releases = Releases(runtime_of(adapter).index(adapter, moved), moved)
    between = releases.versions_between(min(first, last), max(first, last))
    return search(moved, [good, *(between if first < last else between[::-1]), bad], measure)


def search(
    package: str, releases: list[str], measure: Callable[[str], Baseline | str]
) -> Bisection:
    """Finds the release where a cell changed. `measure` gives the cell, or why it did not run."""
    ends = []
    for version in (releases[0], releases[-1]):
        if isinstance(result := measure(version), str):
            what = f"{package} {version} does not run: {result}"
            raise StoppedError(Problem(what, "choose another release for that end."))
        ends.append(result)
    before, after = ends
    if not diff(before, after).changes:
        what = f"the cell is the same at {package} {releases[0]} and {releases[-1]}"
        raise bad_input(what, "widen the range, or move a dependency with --package.")
    seen = {0: before, len(releases) - 1: after}

    def differs(index: int) -> bool | None:
        result = measure(releases[index])
        # A release whose API the adapter does not fit says nothing about the cell.
        if isinstance(result, str) or (_unsupported(result) and not any(map(_unsupported, ends))):
            return None
        seen[index] = result
        return bool(diff(before, result).changes)

    low, high = first_change(len(releases), differs)
    between = releases[low + 1 : high]
    return Bisection(package, releases[low], releases[high], between, diff(seen[low], seen[high]))


def first_change(count: int, differs: Callable[[int], bool | None]) -> tuple[int, int]:
    """Returns a step that is like the first, and the next that differs, as the last does.

    `differs` gives None for a step that says nothing. Only such steps lie between the two.
    """
    low, high, skipped = 0, count - 1, set[int]()
    while untried := [index for index in range(low + 1, high) if index not in skipped]:
        middle = untried[len(untried) // 2]
        if (is_different := differs(middle)) is None:
            skipped.add(middle)
        elif is_different:
            high = middle
        else:
            low = middle
    return low, high


def _unsupported(cell: Baseline) -> bool:
    return any(result.facts["outcome"] == "unsupported" for result in cell.results)


def _version(text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion:
        raise bad_input(
            f'"{text}" is not a version', "write it as the index does: 1.2.3."
        ) from None


def _arena_with(case: str) -> Arena:
    known: list[str] = []
    for name in arena_headers():
        arena = load_arena(name)
        known += [one.id for one in arena.cases]
        if case in known:
            return arena
    raise bad_input(f'unknown case "{case}"', suggest(case, known))
