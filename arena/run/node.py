"""Environments for adapters that run on Node.js."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from arena.files import write_atomically
from arena.load.text import parse_json, read_text
from arena.model import Adapter
from arena.run import pins
from arena.run.processes import Children

WORKER = Path(__file__).parents[1] / "worker" / "node"
INSTALLED_WORKER = "arena/worker.mjs"  # in an environment's folder
INSTALLED_DESCRIBER = "arena/describe.mjs"

_OF_THE_WORKER = {"tsx", "zod-to-json-schema"}
_PACKAGE, _LOCK = "package.json", "package-lock.json"
_QUIET = ("--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts")
# By default npm waits over a minute between tries, and then does not always say what failed.
_PROMPT = ("--fetch-retry-mintimeout=200", "--fetch-retry-maxtimeout=500", "--loglevel=http")
_EXACT = ("--save-exact", "--omit-lockfile-registry-resolved")


async def npm(children: Children, folder: Path, *arguments: str) -> str:
    program = shutil.which("npm") or "npm"
    try:
        return await children.output(program, *arguments, *_QUIET, *_PROMPT, *_EXACT, cwd=folder)
    except subprocess.CalledProcessError as error:
        error.stderr = re.sub(r"(?m)^npm http (?!.* failed with ).*\n", "", error.stderr)
        raise


async def install(
    adapter: Adapter, folder: Path, overrides: Sequence[str], children: Children
) -> dict[str, str]:
    """Returns the version of each package that was installed."""
    copy_sources(adapter, folder)
    _copy_pins(adapter, folder)
    verb = "ci" if (folder / _LOCK).exists() and not overrides else "install"
    # An adapter with layers keeps their packages in its devDependencies.
    omitted = ["--omit=dev"] if pins.with_layers(adapter).layers and not adapter.layers else []
    await npm(children, folder, verb, *omitted, *overrides)
    locked = pins.locked_by_npm(folder / _LOCK)
    return {name: v for name, v in locked.items() if (folder / "node_modules" / name).exists()}


def copy_sources(adapter: Adapter, folder: Path) -> None:
    # Node looks for packages beside the file that imports them, so the files go there too.
    shutil.copytree(adapter.folder, folder, ignore=shutil.ignore_patterns("node_modules"))
    if not adapter.command:
        shutil.copytree(WORKER, (folder / INSTALLED_WORKER).parent, dirs_exist_ok=True)


async def pin_newest(adapter: Adapter, children: Children) -> None:
    """Rewrites the pins that this Node uses."""
    folder, own = Path(tempfile.mkdtemp(dir=children.scratch)), pins.npm_files(adapter)
    _copy_pins(adapter, folder)
    newest = await exact_overrides(pins.with_layers(adapter), [pins.LATEST], children)
    await npm(children, folder, "install", "--package-lock-only", *newest)
    write_atomically(own.package, read_text(folder / _PACKAGE))
    write_atomically(own.lock, read_text(folder / _LOCK))


def older_release(adapter: Adapter, packages: dict[str, str]) -> str | None:
    """Says so, if this Node is too old for the release that the adapter pins first."""
    if not pins.npm_files(adapter).is_older or adapter.package not in packages:
        return None
    current = pins.locked_by_npm(adapter.folder / _LOCK).get(adapter.package)
    return (
        f"{adapter.id} runs {adapter.package} {packages[adapter.package]} here, since "
        f"{adapter.package} {current} needs a newer Node.js than {pins.node_version()}."
    )


def _copy_pins(adapter: Adapter, folder: Path) -> None:
    own = pins.npm_files(adapter)
    shutil.copyfile(own.package, folder / _PACKAGE)
    (folder / _LOCK).unlink(missing_ok=True)
    if own.lock.exists():
        shutil.copyfile(own.lock, folder / _LOCK)


async def exact_overrides(
    adapter: Adapter, overrides: Sequence[str], children: Children
) -> list[str]:
    """`--with`, as npm spells it. "latest" is the newest release that this Node can run."""
    exact = {}
    if pins.LATEST in overrides:
        folder = Path(tempfile.mkdtemp(dir=children.scratch))
        names = sorted(pins.package_names(adapter))
        (folder / _PACKAGE).write_text("{}", encoding="utf-8")
        await npm(children, folder, "install", "--package-lock-only", *names)
        exact = {name: pins.locked_by_npm(folder / _LOCK)[name] for name in names}
    for override in overrides:
        if override != pins.LATEST:
            name = pins.package_name(override)
            exact[name] = override.strip()[len(name) :].lstrip("=@")
    return [f"{name}@{version}" for name, version in exact.items()]


async def releases(package: str, children: Children) -> list[str]:
    listed = json.loads(
        await npm(children, children.scratch, "view", package, "versions", "--json")
    )
    return [version for version in listed if "-" not in version]


def installed_beside(file: Path, names: Iterable[str]) -> dict[str, str]:
    """The versions of those of these packages that Node would find from that file."""
    found = {}
    for name in names:
        manifests = (folder / "node_modules" / name / _PACKAGE for folder in file.parents)
        if manifest := next(filter(Path.is_file, manifests), None):
            found[name] = str(parse_json(read_text(manifest), manifest).get("version", ""))
    return found


def stamp_beside(file: Path) -> list[int]:
    """Changes when a package is installed where Node would look for it from that file."""
    folders = (folder / "node_modules" for folder in file.parents)
    marks = (
        mark
        for folder in folders
        for mark in (*folder.glob(".*"), *folder.glob("[!.]*/package.json"))
    )
    return [mark.stat().st_ctime_ns for mark in sorted(marks) if mark.is_file()]


def own_packages(adapter: Adapter, file: Path) -> dict[str, str]:
    """The adapter's packages that a project has itself."""
    own = installed_beside(file, sorted(pins.package_names(adapter) - _OF_THE_WORKER))
    if adapter.package not in own:  # the rest are of no use without the framework
        return {name: own[name] for name in own if name == "zod"}
    return own


def why_too_old(adapter: Adapter, own: dict[str, str]) -> str | None:
    """Says so, if a project's release of the framework is of a line before all the pinned ones."""
    if adapter.package not in own:
        return None
    locks = adapter.folder.glob(f"*{_LOCK}")
    oldest = min((_major(pins.locked_by_npm(f).get(adapter.package, "")) for f in locks), default=0)
    if _major(own[adapter.package]) >= oldest:
        return None
    return (
        f"the project has {adapter.package} {own[adapter.package]}, and {adapter.id} needs "
        f"{oldest} or newer. Add --env pinned to check the pinned release in its place."
    )


def _major(version: str) -> int:
    first = version.partition(".")[0]
    return int(first) if first.isdecimal() else 0
