"""A Node adapter's environment: a copy of its folder in the cache, with its packages installed."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from arena import cache, worker
from arena.model import Adapter
from arena.processes import Children
from arena.runtimes.environment import READY, Environment, EnvironmentOptions, cached, folder_for
from arena.runtimes.node import own_packages, pins
from arena.runtimes.node.npm import node_program, node_version, npm
from arena.runtimes.node.pins import LOCK, PACKAGE
from arena.runtimes.requirements import overrides_among, with_layers

WORKER = Path(worker.__file__).with_name("node")
# The process that reads the user's Zod objects has packages of its own, and no framework.
DESCRIBER = Adapter(
    "zod_describer",
    Path(__file__).resolve().with_name("describer"),
    (),
    runtime="node",
    bundled=True,
)

_WORKERS_COPY = "arena"  # the folder in an environment from which an adapter imports task.ts


def why_missing() -> str | None:
    if shutil.which("node") and shutil.which("npm"):
        return None
    return "it needs Node.js and npm, which are not on the PATH"


def pinned_folder(adapter: Adapter) -> Path:
    return folder_for(adapter, _recipe(adapter))


def needs_download(adapter: Adapter, options: EnvironmentOptions) -> bool:
    if not _has_pins(adapter):
        return False
    return bool(_overrides(adapter, options)) or not (pinned_folder(adapter) / READY).exists()


def project_lacks(adapter: Adapter, options: EnvironmentOptions) -> bool:
    if not (file := _users_file(options)) or not adapter.package:
        return False
    own = own_packages.installed_beside(file, ["zod", adapter.package])
    return bool(own) and adapter.package not in own


async def prepare(adapter: Adapter, options: EnvironmentOptions, children: Children) -> Environment:
    if not _has_pins(adapter):
        return environment_in(None, {})
    overrides = await pins.exact_overrides(adapter, _overrides(adapter, options), children)
    recipe = _recipe(adapter) + " ".join(overrides)
    pinned = await cached(
        adapter, recipe, overrides, lambda folder: _build(adapter, folder, overrides, children)
    )
    file = _users_file(options)
    return own_packages.with_own_packages(adapter, pinned, file) if file else pinned


def install_id(
    adapter: Adapter, environment: Environment, options: EnvironmentOptions
) -> str | None:
    file = _users_file(options)
    return f"{environment.folder} {file and own_packages.stamp_beside(file)}"


def environment_in(
    folder: Path | None, packages: dict[str, str], caveat: str | None = None
) -> Environment:
    runtime = f"node {node_version()}"
    return Environment(node_program(), runtime, packages, str(folder) if folder else None, caveat)


def script_in(environment: Environment, name: str) -> str:
    """The path of one of the worker's scripts, as it was installed there."""
    return str(Path(environment.folder or "", _WORKERS_COPY, name))


def copy_sources(adapter: Adapter, folder: Path) -> None:
    # Node looks for packages beside the file that imports them, so the files go there too.
    shutil.copytree(adapter.folder, folder, ignore=shutil.ignore_patterns("node_modules"))
    if not adapter.command:
        shutil.copytree(WORKER, folder / _WORKERS_COPY, dirs_exist_ok=True)


def older_release(adapter: Adapter, packages: dict[str, str]) -> str | None:
    """A caveat, if this Node is too old for a release in the adapter's package.json."""
    if not pins.npm_files(adapter).is_older or adapter.package not in packages:
        return None
    current = pins.locked(adapter.folder / LOCK)
    # The framework itself may run here, and only a provider's package be held back.
    for name in (adapter.package, *sorted(pins.package_names(adapter) & packages.keys())):
        if packages[name] != current.get(name):
            return (
                f"{adapter.id} runs {name} {packages[name]} here, since "
                f"{name} {current.get(name)} needs a newer Node.js than {node_version()}."
            )
    return None


async def _build(
    adapter: Adapter, folder: Path, overrides: Sequence[str], children: Children
) -> Environment:
    copy_sources(adapter, folder)
    pins.copy_pins(adapter, folder)
    verb = "ci" if (folder / LOCK).exists() and not overrides else "install"
    # An adapter with layers keeps their packages in its devDependencies.
    omitted = ["--omit=dev"] if with_layers(adapter).layers and not adapter.layers else []
    await npm(children, folder, verb, *omitted, *overrides)
    packages = {
        name: version
        for name, version in pins.locked(folder / LOCK).items()
        if (folder / "node_modules" / name).exists()
    }
    return environment_in(folder, packages, older_release(adapter, packages))


def _users_file(options: EnvironmentOptions) -> Path | None:
    """The file of the first Zod object under check, if the packages beside it are wanted."""
    files = (Path(each.file) for each in options.code if each.language == "zod")
    return next(files, None) if options.env == "project" else None


def _overrides(adapter: Adapter, options: EnvironmentOptions) -> list[str]:
    return overrides_among(pins.package_names(adapter), options.overrides)


def _has_pins(adapter: Adapter) -> bool:
    return (adapter.folder / PACKAGE).exists()


def _recipe(adapter: Adapter) -> str:
    files = [cache.folder_digest(adapter.folder), *cache.tree_digests(WORKER)]
    return " ".join([*files, node_version(), *adapter.layers])
