"""A framework's past releases, and environments as they would have been on a past day."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from packaging.version import Version

from arena.errors import Problem, StoppedError
from arena.escaping import one_line
from arena.load.text import parse_toml
from arena.model import Adapter
from arena.run import environments, node, pins
from arena.run.environments import Environment, InstallError
from arena.run.processes import Children

# A framework's packages for each provider come out some minutes or hours after it.
ITS_DAY = timedelta(days=1)

Pins = Mapping[str, str]
_T = TypeVar("_T")
# Any other failure may be the network's or the disk's, and must not be stored as the release's.
_CANNOT_BE = re.compile(
    r"No solution found|The build backend returned an error|ETARGET|ENOVERSIONS"
)
_UNREACHED = re.compile(r"could not be queried|network was disabled|not found in the package reg")


@dataclass(frozen=True)
class Release:
    version: str
    published: datetime


def stamp(moment: datetime) -> str:
    return moment.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def moment_of(text: str) -> datetime:
    """Of a time in UTC, to the second."""
    return datetime.fromisoformat(text[:19]).replace(tzinfo=timezone.utc)


def why_not_here(adapter: Adapter) -> str | None:
    """A runtime that is too old would make a gap of a release that has none."""
    if adapter.runtime == "node":
        why = environments.missing_runtime(adapter)
        return why or ("it needs a newer Node.js" if pins.npm_files(adapter).is_older else None)
    fits = environments.fits(adapter, "{}.{}.{}".format(*sys.version_info))
    return None if fits else f"it needs Python {adapter.python}"


class Past:
    """Holds one environment at a time, in `folder`. Each takes the place of the one before."""

    def __init__(self, adapter: Adapter, package: str, folder: Path) -> None:
        self._adapter, self._package, self._folder = adapter, package, folder
        self._is_node = adapter.runtime == "node"

    def newest(self, before: datetime, below: str | None = None) -> Release | None:
        """What an upgrade gave at that time. So a fix to an older line is never among them."""
        if not self._is_node:
            return _do(lambda children: self._newest_for_python(before, below, children))
        known = (each for each in self._npm_releases if each.published < before)
        lower = [each for each in known if not below or Version(each.version) < Version(below)]
        return max(lower, key=lambda each: Version(each.version), default=None)

    def between(self, old: Release, new: Release) -> list[Release]:
        found = [new]
        while earlier := self.newest(found[0].published, found[0].version):
            if Version(earlier.version) <= Version(old.version):
                break
            found.insert(0, earlier)
        return found[:-1]

    def pins_of(self, release: Release) -> Pins:
        """Raises `InstallError` if nothing of its day fits together."""
        resolve = self._resolve_for_node if self._is_node else self._resolve_for_python
        return _do(lambda children: resolve(release, children))

    def install(self, wanted: Pins, release: Release) -> Environment:
        """Just those versions, even where one asks for another. Node adds theirs, of that day."""
        place = self._folder / "environment"
        shutil.rmtree(place, ignore_errors=True)
        if self._is_node:
            return _do(lambda children: self._install_for_node(wanted, release, place, children))
        return _do(lambda children: self._install_for_python(wanted, place, children))

    async def _newest_for_python(
        self, before: datetime, below: str | None, children: Children
    ) -> Release | None:
        wanted = f"{self._package}<{below}" if below else self._package
        try:
            text = await _compile(wanted, before, children, "--no-deps", "--format", "pylock.toml")
        except subprocess.CalledProcessError as error:
            if _is_the_releases_fault(error):
                return None
            raise
        (found,) = parse_toml(text, "the resolver's answer")["packages"]
        files = [*found.get("wheels", ()), found.get("sdist", {})]
        times = [file["upload-time"] for file in files if "upload-time" in file]
        if not times:
            what = f"the index does not say when {self._package} {found['version']} came out"
            raise StoppedError(Problem(what, "use an index that gives upload times."))
        return Release(found["version"], moment_of(stamp(min(times))))

    async def _resolve_for_python(self, release: Release, children: Children) -> Pins:
        wanted = f"{pins.direct(self._adapter)}\n{self._package}=={release.version}"
        text = await _compile(wanted, release.published + ITS_DAY, children, "--no-annotate")
        return pins.versions_in(text)

    async def _install_for_python(
        self, wanted: Pins, place: Path, children: Children
    ) -> Environment:
        text = "".join(f"{name}=={version}\n" for name, version in wanted.items())
        built = await environments.build_python(self._adapter, place, text, children, "--no-deps")
        # Compiling is most of a first import, and most packages stay from one release to the next.
        return replace(built, variables={"PYTHONPYCACHEPREFIX": str(self._folder / "bytecode")})

    @cached_property
    def _npm_releases(self) -> list[Release]:
        view = ("view", self._package, "versions", "time", "--json")
        listed = json.loads(_do(lambda children: node.npm(children, children.scratch, *view)))
        stable = (version for version in listed["versions"] if "-" not in version)
        return [Release(version, moment_of(listed["time"][version])) for version in stable]

    async def _resolve_for_node(self, release: Release, children: Children) -> Pins:
        names = sorted(pins.package_names(self._adapter))
        wanted = dict.fromkeys(names, "*") | {self._package: release.version}
        locked = await _npm(wanted, release, children.scratch, children, "--package-lock-only")
        return {name: locked[name] for name in names}

    async def _install_for_node(
        self, wanted: Pins, release: Release, place: Path, children: Children
    ) -> Environment:
        node.copy_sources(self._adapter, place)
        packages = await _npm(wanted, release, place, children, "--legacy-peer-deps")
        program = shutil.which("node") or "node"
        return Environment(program, f"node {pins.node_version()}", packages, str(place))


async def _compile(wanted: str, before: datetime, children: Children, *flags: str) -> str:
    (children.scratch / "in.txt").write_text(wanted, encoding="utf-8")
    return await children.output(
        *(pins.uv(), "pip", "compile", "in.txt", "--python", sys.executable, "--no-header"),
        *("--exclude-newer", stamp(before), *flags),
        cwd=children.scratch,
    )


async def _npm(
    wanted: Pins, release: Release, folder: Path, children: Children, *flags: str
) -> dict[str, str]:
    manifest, lock = folder / "package.json", folder / "package-lock.json"
    manifest.write_text(json.dumps({"type": "module", "dependencies": wanted}), encoding="utf-8")
    lock.unlink(missing_ok=True)
    before = f"--before={stamp(release.published + ITS_DAY)}"
    await node.npm(children, folder, "install", before, *flags)
    return pins.locked_by_npm(lock)


def _is_the_releases_fault(error: subprocess.CalledProcessError) -> bool:
    said = " ".join(error.stderr.split())
    return bool(_CANNOT_BE.search(said)) and not _UNREACHED.search(said)


def _do(job: Callable[[Children], Awaitable[_T]]) -> _T:
    async def with_children() -> _T:
        async with Children() as children:
            return await job(children)

    try:
        return asyncio.run(with_children())
    except subprocess.CalledProcessError as error:
        if _is_the_releases_fault(error):
            raise InstallError(error.stderr) from None
        what = f"a past release could not be fetched: {one_line(error.stderr[-500:])}"
        fix = "check the network, and repeat the command. What was measured is kept."
        raise StoppedError(Problem(what, fix)) from None
