"""The packages in the user's own node_modules, which take the place of an adapter's pinned ones."""

import fnmatch
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from arena.errors import bad_input
from arena.load.text import parse_json, read_text
from arena.model import Adapter
from arena.runtimes.environment import Environment, InstallError
from arena.runtimes.node import pins
from arena.runtimes.node.pins import LOCK, PACKAGE

_WORKERS_PACKAGES = {"tsx", "zod-to-json-schema"}


def with_own_packages(adapter: Adapter, pinned: Environment, file: Path) -> Environment:
    """The environment in which the packages beside the user's file replace the pinned ones."""
    own = _own_packages(adapter, file)
    if why := _why_too_old(adapter, own):  # another release's verdict is not the project's
        raise InstallError(why)
    caveat = None if adapter.package in own else pinned.caveat
    hook = json.dumps({"project": file.as_uri(), "packages": list(own)})
    variables = {"ARENA_OWN_PACKAGES": hook} if own else {}
    return replace(pinned, packages=pinned.packages | own, caveat=caveat, variables=variables)


def installed_beside(file: Path, names: Iterable[str]) -> dict[str, str]:
    """The version of each of these packages that Node would find from that file."""
    found = {}
    for name in names:
        manifests = (folder / "node_modules" / name / PACKAGE for folder in file.parents)
        if manifest := next(filter(Path.is_file, manifests), None):
            found[name] = str(parse_json(read_text(manifest), manifest).get("version", ""))
    return found


def is_used_beside(file: Path, adapter: Adapter) -> bool:
    """Whether the file's project uses the adapter's framework, and not just has it installed."""
    manifests = filter(Path.is_file, (folder / PACKAGE for folder in file.parents))
    listed = [name for manifest in manifests for name in _dependencies_in(manifest)]
    if any(fnmatch.filter(listed, glob) for glob in adapter.api.imports):
        return True
    package = [adapter.package] if adapter.package and not adapter.only_if_installed else []
    return bool(installed_beside(file, package))


def stamp_beside(file: Path) -> list[int]:
    """Times that change when a package is installed where Node would look from that file."""
    folders = (folder / "node_modules" for folder in file.parents)
    marks = (
        mark
        for folder in folders
        for mark in (*folder.glob(".*"), *folder.glob("[!.]*/package.json"))
    )
    return [mark.stat().st_ctime_ns for mark in sorted(marks) if mark.is_file()]


def _dependencies_in(manifest: Path) -> list[str]:
    whole = parse_json(read_text(manifest), manifest)
    if not isinstance(whole, dict):
        raise bad_input("is not a JSON object", "write it as npm reads it.", file=manifest)
    tables = (whole.get("dependencies"), whole.get("devDependencies"))
    return [name for table in tables if isinstance(table, dict) for name in table]


def _own_packages(adapter: Adapter, file: Path) -> dict[str, str]:
    """The adapter's packages that a project has itself."""
    own = installed_beside(file, sorted(pins.package_names(adapter) - _WORKERS_PACKAGES))
    if adapter.package not in own:  # the rest are of no use without the framework
        return {name: own[name] for name in own if name == "zod"}
    return own


def _why_too_old(adapter: Adapter, own: dict[str, str]) -> str | None:
    """Why the adapter cannot drive the project's release, if that is older than all its pins."""
    if adapter.package not in own:
        return None
    locks = adapter.folder.glob(f"*{LOCK}")
    oldest = min((_major(pins.locked(f).get(adapter.package, "")) for f in locks), default=0)
    if _major(own[adapter.package]) >= oldest:
        return None
    return (
        f"the project has {adapter.package} {own[adapter.package]}, and {adapter.id} needs "
        f"{oldest} or newer. Add --env pinned to check the pinned release in its place."
    )


def _major(version: str) -> int:
    first = version.partition(".")[0]
    return int(first) if first.isdecimal() else 0
