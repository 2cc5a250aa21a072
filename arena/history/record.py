"""One entry's history: the releases that were measured, and what caused each change."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from packaging.version import Version

from arena.analysis.diff import change_between
from arena.analysis.matrix import ANSWERS
from arena.history.cells import FollowedCell, is_gap
from arena.store.labels import CellFacts

Direction = Literal["better", "worse", "changed"]


@dataclass
class Sample:
    """What is known of one release, with the dependencies of its day."""

    version: str
    published: str
    method: str  # a digest of the code and the adapter that first measured it
    is_whole: bool = False  # a month's release. Any other has only the cells that were bisected
    gap: str = ""  # why none of its cells could be measured
    cells: dict[FollowedCell, CellFacts] = field(default_factory=dict)


@dataclass(frozen=True)
class Culprit:
    packages: dict[str, tuple[str, str]]  # old and new. Several are suspects; none means unknown
    skipped: tuple[str, ...] = ()  # releases in between that gave no result


@dataclass(frozen=True)
class ReleaseChange:
    """A cell that differs between two releases, with no result for it in between."""

    cell: FollowedCell
    old: Sample
    new: Sample
    cause: Culprit | None  # None until it is bisected

    @property
    def was(self) -> CellFacts:
        return self.old.cells[self.cell]

    @property
    def now(self) -> CellFacts:
        return self.new.cells[self.cell]

    @property
    def ends(self) -> tuple[str, str]:
        return self.old.version, self.new.version

    @property
    def direction(self) -> Direction:
        """Whether `arena diff` finds it better or worse. One flaw for another is neither."""
        kind = "answer" if self.cell.arena == ANSWERS else "wire"
        if change_between(kind, self.was, self.now) == "improved":
            return "better"
        return "worse" if change_between(kind, self.now, self.was) == "improved" else "changed"


@dataclass
class History:
    """One entry's results in past releases of its framework."""

    entry: str
    package: str
    call: str  # a digest of how the entry calls the framework
    models: dict[str, str] = field(default_factory=dict)  # by dialect
    cases: dict[str, dict[str, str]] = field(default_factory=dict)  # digests, by arena and case
    samples: list[Sample] = field(default_factory=list)  # oldest first
    # The key is a change's old release, its new release and its cell.
    causes: dict[tuple[str, str, FollowedCell], Culprit] = field(default_factory=dict)

    def sample(self, version: str) -> Sample | None:
        return next((each for each in self.samples if each.version == version), None)

    def add(self, sample: Sample) -> None:
        self.samples = sorted([*self.samples, sample], key=lambda each: Version(each.version))

    def cells(self) -> list[FollowedCell]:
        return sorted({cell for sample in self.samples for cell in sample.cells})

    def measured(self, cell: FollowedCell) -> list[Sample]:
        """The releases that have a result for it, oldest first."""
        return [s for s in self.samples if cell in s.cells and not is_gap(s.cells[cell])]

    def changes_of(self, cell: FollowedCell) -> Iterator[ReleaseChange]:
        measured = self.measured(cell)
        for old, new in pairwise(measured):
            if old.cells[cell] != new.cells[cell]:
                yield ReleaseChange(
                    cell, old, new, self.causes.get((old.version, new.version, cell))
                )

    def changes(self) -> list[ReleaseChange]:
        return [change for cell in self.cells() for change in self.changes_of(cell)]

    def forget(self, cells: Collection[FollowedCell]) -> None:
        """Drops the cells from every release, so that results of two methods are never compared."""
        for sample in self.samples:
            sample.cells = {cell: v for cell, v in sample.cells.items() if cell not in cells}
        self.causes = {key: cause for key, cause in self.causes.items() if key[2] not in cells}
