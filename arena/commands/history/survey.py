"""Adds to one entry's history: a release a month, and then each change down to its release."""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime

from packaging.version import Version

from arena.commands.bisect import first_change
from arena.commands.history.bench import Bench, why_not_installed
from arena.commands.history.blame import Blame
from arena.history.cells import FollowedCell, is_gap
from arena.history.record import Culprit, History, ReleaseChange, Sample
from arena.runtimes.environment import InstallError
from arena.runtimes.protocol import Versions
from arena.runtimes.releases import RELEASE_WINDOW, Release, moment_of, stamp
from arena.store.labels import CellFacts

MOST_GAPS = 4  # in one bisection. After that many, the change is left as a range of releases


class Survey:
    """Saves after each step, and takes the next from what is saved, so it can be killed."""

    def __init__(
        self, history: History, bench: Bench, save: Callable[[], None], say: Callable[[str], None]
    ) -> None:
        self._history, self._bench, self._save, self._say = history, bench, save, say
        self._fresh: set[tuple[str, FollowedCell]] = set()

    def extend(self, now: datetime, months: int) -> None:
        """The newest first, so that a part of the work is of the most use."""
        for moment in moments(now, months):
            if (release := self._bench.newest(moment)) is None:
                break
            self._measure(release, self._bench.trials, is_whole=True)
            while unsettled := self._unsettled():
                self._settle(unsettled[0])

    def _unsettled(self) -> list[ReleaseChange]:
        return [change for change in self._history.changes() if change.cause is None]

    def _measure(
        self, release: Release, cells: Collection[FollowedCell], *, is_whole: bool = False
    ) -> Sample:
        known = self._history.sample(release.version)
        sample = known or Sample(release.version, stamp(release.published), self._bench.method)
        missing = [cell for cell in cells if cell not in sample.cells]
        if missing and not sample.gap:
            self._say(f"{self._bench.package} {release.version}: {len(missing)} cells")
            try:
                sample.cells |= self._bench.run(release, missing)
            except InstallError as error:
                sample.gap = why_not_installed(error)
            self._fresh |= {(release.version, cell) for cell in missing}
        if is_whole and not sample.gap and all(map(is_gap, sample.cells.values())):
            sample.gap, sample.cells = sample.cells[next(iter(cells))]["gap"], {}
        sample.is_whole |= is_whole
        if known is None:
            self._history.add(sample)
        self._save()
        return sample

    def _settle(self, change: ReleaseChange) -> None:
        """Finds one step in this change. If the cell made several, the rest stay unsettled."""
        old, new = _release(change.old), _release(change.new)
        line = [old, *self._bench.between(old, new), new]
        gaps = 0

        def differs(index: int) -> bool | None:
            nonlocal gaps
            if gaps == MOST_GAPS:
                return None
            sample = self._measure(line[index], self._spanning(line[index]))
            if (result := sample.cells.get(change.cell)) is None or is_gap(result):
                gaps += 1
                return None
            return result != change.was

        low, high = first_change(len(line), differs)
        ends = (line[low].version, line[high].version)
        changes = self._confirmed([each for each in self._unsettled() if each.ends == ends])
        if changes:
            self._blame(changes, tuple(each.version for each in line[low + 1 : high]))
        self._save()

    def _spanning(self, release: Release) -> list[FollowedCell]:
        version = Version(release.version)
        return [
            change.cell
            for change in self._unsettled()
            if Version(change.old.version) < version < Version(change.new.version)
        ]

    def _confirmed(self, changes: Sequence[ReleaseChange]) -> list[ReleaseChange]:
        """A result that other code gave must come again, or the change may be one of ours."""
        outdated: set[FollowedCell] = set()
        for sample in (changes[0].old, changes[0].new):
            cells = [c.cell for c in changes if (sample.version, c.cell) not in self._fresh]
            if cells and sample.method != self._bench.method:
                again = self._tried(_release(sample), cells)
                outdated |= {cell for cell in cells if again.get(cell) != sample.cells[cell]}
        if outdated:
            self._say(
                f"{len(outdated)} cells no longer give their stored result, so their history is "
                "dropped. Repeat the command to measure it anew."
            )
            self._history.forget(outdated)
        return [change for change in changes if change.cell not in outdated]

    def _blame(self, changes: Sequence[ReleaseChange], skipped: tuple[str, ...]) -> None:
        bench, cells = self._bench, [change.cell for change in changes]
        old, new = _release(changes[0].old), _release(changes[0].new)
        self._say(f"{bench.package} {new.version}: finding what changed {len(cells)} cells")
        blame = Blame(
            bench.package,
            bench.pins_of(old),
            bench.pins_of(new),
            bench.direct,
            lambda mix: self._tried(new, cells, mix),
        )
        for change in changes:
            cause = Culprit(blame.packages(change), skipped)
            self._history.causes[old.version, new.version, change.cell] = cause

    def _tried(
        self, release: Release, cells: Collection[FollowedCell], mix: Versions | None = None
    ) -> dict[FollowedCell, CellFacts]:
        try:
            return self._bench.run(release, cells, mix)
        except InstallError:
            return {}


def moments(now: datetime, months: int) -> Iterator[datetime]:
    """The last moment whose day is over, and then the start of each month, going back."""
    latest = now - RELEASE_WINDOW
    yield latest
    for back in range(months):
        year, month = divmod(latest.year * 12 + latest.month - 1 - back, 12)
        yield datetime(year, month + 1, 1, tzinfo=now.tzinfo)


def _release(sample: Sample) -> Release:
    return Release(sample.version, moment_of(sample.published))
