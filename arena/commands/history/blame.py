"""Finds the package that caused a change: the framework, or a dependency that moved too."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from arena.commands.bisect import first_change
from arena.history.cells import FollowedCell
from arena.history.record import ReleaseChange
from arena.runtimes.protocol import Versions
from arena.store.labels import CellFacts

Measure = Callable[
    [Versions], dict[FollowedCell, CellFacts]
]  # every cell in question, on a mix of packages


class Blame:
    """Moves packages from the old release's versions to the new one's, and sees which it takes."""

    def __init__(
        self, package: str, old: Versions, new: Versions, direct: Collection[str], measure: Measure
    ) -> None:
        self._package, self._old, self._new = package, old, new
        moved = [name for name in new if old.get(name) != new[name]]
        ends = (old[package], new[package])
        # Those that carry the framework's own version numbers are parts of its release.
        self._own = [name for name in moved if (old.get(name), new[name]) == ends]
        others = [name for name in moved if name not in self._own]
        self._others = sorted(others, key=lambda name: _turn(name, set(direct) - {package}))
        self._measure = cache(lambda names: measure({**old, **{n: new[n] for n in names}}))

    def packages(self, change: ReleaseChange) -> dict[str, tuple[str, str]]:
        names = self._suspects(change)
        return {name: (self._old.get(name, "none"), self._new[name]) for name in names}

    def _suspects(self, change: ReleaseChange) -> Sequence[str]:
        if not self._others:
            return [self._package]
        by_the_others = self._shows(change, self._others)
        if by_the_others is not None:
            return self._among(change, [], self._others) if by_the_others else [self._package]
        # The old release does not run on the new dependencies, so try it the other way round.
        own = [*self._own, *(name for name in self._others if name not in self._old)]
        by_itself = self._shows(change, own)
        if by_itself is None:
            return []
        rest = [name for name in self._others if name not in own]
        return [self._package] if by_itself else self._among(change, own, rest)

    def _among(
        self, change: ReleaseChange, first: Sequence[str], names: Sequence[str]
    ) -> Sequence[str]:
        low, high = first_change(
            len(names) + 1, lambda count: self._shows(change, [*first, *names[:count]])
        )
        return names[low:high]

    def _shows(self, change: ReleaseChange, names: Sequence[str]) -> bool | None:
        """Whether moving these gives the new result. None where the mix gives neither result."""
        result = self._measure(frozenset(names)).get(change.cell)
        return result == change.now if result in (change.was, change.now) else None


def _turn(name: str, direct: Collection[str]) -> tuple[bool, str, bool]:
    """What others build on moves first, so that most mixes run. X-core moves just before X."""
    family = name.removesuffix("-core")
    return family in direct, family, name == family
