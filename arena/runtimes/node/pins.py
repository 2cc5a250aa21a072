"""A Node adapter's package.json and its lock, and the same with some versions moved."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.errors import bad_input
from arena.files import shown, write_atomically
from arena.load.text import parse_json, read_text
from arena.model import Adapter
from arena.processes import Children
from arena.runtimes.node.npm import node_version, npm
from arena.runtimes.requirements import LATEST, package_name, with_layers

PACKAGE, LOCK = "package.json", "package-lock.json"


@dataclass(frozen=True)
class NpmFiles:
    package: Path
    lock: Path
    is_older: bool = False  # they stand in for pins that this Node cannot run


def npm_files(adapter: Adapter) -> NpmFiles:
    """The pins for this Node: a `nodeN.package.json` that fits it, or else package.json."""
    folder, major = adapter.folder, node_version().partition(".")[0]
    found = (re.fullmatch(r"node(\d+)\.package\.json", file.name) for file in folder.iterdir())
    fitting = [int(match[1]) for match in found if match and major and int(match[1]) >= int(major)]
    prefix = f"node{min(fitting)}." if fitting else ""
    package, lock = folder / f"{prefix}package.json", folder / f"{prefix}package-lock.json"
    return NpmFiles(package, lock, is_older=bool(fitting))


def check(adapter: Adapter) -> None:
    if missing := sorted({"tsx", "zod"} - package_names(adapter)):
        what = "lacks a dependency that the worker needs"
        fix = f"run `npm install {' '.join(missing)}` in that folder."
        raise bad_input(what, fix, file=shown(str(adapter.folder / PACKAGE)))


def package_names(adapter: Adapter) -> set[str]:
    file = npm_files(adapter).package
    listed = parse_json(read_text(file), file) if file.is_file() else {}
    if not isinstance(listed, dict):
        return set()
    names = list(listed.get("dependencies", {}))
    if adapter.layers:  # whose packages are the devDependencies
        names += listed.get("devDependencies", {})
    return set(map(package_name, names)) - {""}


def direct_names(adapter: Adapter) -> set[str]:
    return package_names(adapter)


def versions(adapter: Adapter) -> dict[str, str]:
    return locked(npm_files(adapter).lock)


def locked(file: Path) -> dict[str, str]:
    """The version of each package in a lock file."""
    packages = parse_json(read_text(file), file)["packages"] if file.exists() else {}
    return {
        path.removeprefix("node_modules/"): package.get("version", "")
        for path, package in packages.items()
        if path
    }


async def pin_newest(adapter: Adapter, children: Children) -> None:
    """Rewrites the pins that this Node uses."""
    folder, own = Path(tempfile.mkdtemp(dir=children.scratch)), npm_files(adapter)
    copy_pins(adapter, folder)
    newest = await exact_overrides(with_layers(adapter), [LATEST], children)
    await npm(children, folder, "install", "--package-lock-only", *newest)
    write_atomically(own.package, read_text(folder / PACKAGE))
    write_atomically(own.lock, read_text(folder / LOCK))


def copy_pins(adapter: Adapter, folder: Path) -> None:
    own = npm_files(adapter)
    shutil.copyfile(own.package, folder / PACKAGE)
    (folder / LOCK).unlink(missing_ok=True)
    if own.lock.exists():
        shutil.copyfile(own.lock, folder / LOCK)


async def exact_overrides(
    adapter: Adapter, overrides: Sequence[str], children: Children
) -> list[str]:
    """The values of `--with` as npm spells them. "latest" is the newest that this Node runs."""
    exact = {}
    if LATEST in overrides:
        folder = Path(tempfile.mkdtemp(dir=children.scratch))
        names = sorted(package_names(adapter))
        (folder / PACKAGE).write_text("{}", encoding="utf-8")
        await npm(children, folder, "install", "--package-lock-only", *names)
        exact = {name: locked(folder / LOCK)[name] for name in names}
    for override in overrides:
        if override != LATEST:
            name = package_name(override)
            exact[name] = override.strip()[len(name) :].lstrip("=@")
    return [f"{name}@{version}" for name, version in exact.items()]
