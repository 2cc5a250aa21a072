"""A package's past releases, and environments as they would have been on a past day."""

import re
import shutil
import subprocess
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import TypeVar

from packaging.version import Version

from arena.errors import Problem, StoppedError
from arena.escaping import one_line
from arena.processes import Children, with_children
from arena.runtimes.environment import Environment, InstallError
from arena.runtimes.protocol import Index, Versions

# A framework's packages for each provider come out some minutes or hours after it.
RELEASE_WINDOW = timedelta(days=1)

_T = TypeVar("_T")
# Any other failure may be the network's or the disk's, and must not be stored as the release's.
_UNINSTALLABLE = re.compile(
    r"No solution found|The build backend returned an error|ETARGET|ENOVERSIONS"
)
_INDEX_UNREACHABLE = re.compile(
    r"could not be queried|network was disabled|not found in the package reg"
)


@dataclass(frozen=True)
class Release:
    version: str
    published: datetime


def stamp(moment: datetime) -> str:
    return moment.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def moment_of(text: str) -> datetime:
    """The moment that an ISO text in UTC names, to the second."""
    return datetime.fromisoformat(text[:19]).replace(tzinfo=timezone.utc)


class Releases:
    """Lists and installs the releases of one package, for `arena bisect` and `arena history`."""

    def __init__(self, index: Index, package: str) -> None:
        self._index, self._package = index, package

    def newest(self, before: datetime, below: str | None = None) -> Release | None:
        """The release that an upgrade gave at that time, which is never a fix to an older line."""
        if (found := self._newest(below, before)) is None:
            return None
        version, published = found
        if published is None:
            what = f"the index does not say when {self._package} {version} came out"
            raise StoppedError(Problem(what, "use an index that gives upload times."))
        return Release(version, published)

    def between(self, old: Release, new: Release) -> list[Release]:
        """The releases that upgrades gave after `old` and before `new`, oldest first."""
        found = [new]
        while earlier := self.newest(found[0].published, found[0].version):
            if Version(earlier.version) <= Version(old.version):
                break
            found.insert(0, earlier)
        return found[:-1]

    def versions_between(self, low: Version, high: Version) -> list[str]:
        """Every version strictly between the two, whenever it came out, lowest first."""
        found = [str(high)]
        while (lower := self._newest(found[0], None)) and Version(lower[0]) > low:
            found.insert(0, lower[0])
        return found[:-1]

    def pins_of(self, release: Release) -> Versions:
        """The packages of the release's day. Raises `InstallError` if none fit together."""
        before = release.published + RELEASE_WINDOW
        return _wait_for(lambda children: self._index.resolve(release.version, before, children))

    def install(self, wanted: Versions, release: Release, folder: Path) -> Environment:
        """Installs those versions in `folder`, in place of what it held."""
        before = release.published + RELEASE_WINDOW
        shutil.rmtree(folder, ignore_errors=True)
        return _wait_for(lambda children: self._index.install(wanted, before, folder, children))

    def _newest(
        self, below: str | None, before: datetime | None
    ) -> tuple[str, datetime | None] | None:
        try:
            return _wait_for(
                lambda children: self._index.newest(below, before, children),
                f"the releases of {self._package} could not be listed",
            )
        except InstallError:  # no release is within the bounds
            return None


def _wait_for(
    job: Callable[[Children], Awaitable[_T]], failure: str = "a past release could not be fetched"
) -> _T:
    try:
        return with_children(job)
    except subprocess.CalledProcessError as error:
        said = " ".join(error.stderr.split())
        if _UNINSTALLABLE.search(said) and not _INDEX_UNREACHABLE.search(said):
            raise InstallError(error.stderr) from None
        what = f"{failure}: {one_line(error.stderr[-500:])}"
        fix = "check the name and the network, and repeat the command."
        raise StoppedError(Problem(what, fix)) from None
