"""An npm package's releases."""

import json
from datetime import datetime
from pathlib import Path

from packaging.version import Version

from arena.model import Adapter
from arena.processes import Children
from arena.runtimes.environment import Environment
from arena.runtimes.node import install, pins
from arena.runtimes.node.npm import npm
from arena.runtimes.protocol import Versions
from arena.runtimes.releases import moment_of, stamp


class NpmIndex:
    def __init__(self, adapter: Adapter, package: str) -> None:
        self._adapter, self._package = adapter, package
        self._published: dict[str, datetime | None] = {}  # by version, once it has been asked

    def why_unusable(self) -> str | None:
        is_older = pins.npm_files(self._adapter).is_older
        return install.why_missing() or ("it needs a newer Node.js" if is_older else None)

    async def newest(
        self, below: str | None, before: datetime | None, children: Children
    ) -> tuple[str, datetime | None] | None:
        self._published = self._published or await self._list(children)
        within = [
            (version, published)
            for version, published in self._published.items()
            if not below or Version(version) < Version(below)
            if not (before and published) or published < before
        ]
        return max(within, key=lambda each: Version(each[0]), default=None)

    async def resolve(self, version: str, before: datetime, children: Children) -> Versions:
        names = sorted(pins.package_names(self._adapter))
        wanted = dict.fromkeys(names, "*") | {self._package: version}
        locked = await _install(wanted, before, children.scratch, children, "--package-lock-only")
        return {name: locked[name] for name in names}

    async def install(
        self, wanted: Versions, before: datetime, folder: Path, children: Children
    ) -> Environment:
        install.copy_sources(self._adapter, folder)
        packages = await _install(wanted, before, folder, children, "--legacy-peer-deps")
        return install.environment_in(folder, packages)

    async def _list(self, children: Children) -> dict[str, datetime | None]:
        view = ("view", self._package, "name", "versions", "time", "--json")
        listed = json.loads(await npm(children, children.scratch, *view))
        times = {version: moment_of(text) for version, text in listed.get("time", {}).items()}
        return {version: times.get(version) for version in listed["versions"] if "-" not in version}


async def _install(
    wanted: Versions, before: datetime, folder: Path, children: Children, *flags: str
) -> dict[str, str]:
    """Installs those versions, and what they needed on that day. Returns every version."""
    manifest, lock = folder / pins.PACKAGE, folder / pins.LOCK
    manifest.write_text(json.dumps({"type": "module", "dependencies": wanted}), encoding="utf-8")
    lock.unlink(missing_ok=True)
    await npm(children, folder, "install", f"--before={stamp(before)}", *flags)
    return pins.locked(lock)
