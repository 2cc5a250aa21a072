"""`arena cache`: what is stored between runs."""

import shutil
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from arena import cache
from arena.commands.engines import chosen as chosen_engines
from arena.dialects import DEFAULT_DIALECTS, DIALECTS
from arena.engines import PACKAGES
from arena.engines.process import as_adapter
from arena.load.adapters import load_adapters
from arena.load.gateways import gateway_names, load_gateway
from arena.model import Adapter
from arena.project.layout import find_project
from arena.run import selection
from arena.run.options import Observer, RunOptions
from arena.runtimes import RUNTIMES, prepare_and_wait, runtime_of
from arena.runtimes.environment import PINNED, READY, EnvironmentOptions, InstallError
from arena.runtimes.requirements import with_layers


@dataclass(frozen=True)
class Stored:
    """One environment in the cache."""

    folder: Path
    state: str  # "pinned" by an adapter that can be found from here, "other", or "half built"
    days_unused: float

    @property
    def megabytes(self) -> float:
        files = (path for path in self.folder.rglob("*") if not path.is_symlink())
        return sum(path.stat().st_size for path in files if path.is_file()) / 1e6


def stored() -> list[Stored]:
    adapters = [variant for each in load_adapters().values() for variant in _variants(each)]
    adapters += map(as_adapter, PACKAGES)
    adapters += (load_gateway(name).adapter for name in gateway_names())
    adapters += (each for runtime in RUNTIMES.values() for each in runtime.helpers)
    pinned = {runtime_of(each).installer.pinned_folder(each) for each in adapters}
    found = []
    for folder in sorted(
        path for path in (cache.root() / "environments").glob("*") if path.is_dir()
    ):
        marker = folder / READY
        state = ("pinned" if folder in pinned else "other") if marker.exists() else "half built"
        used = (marker if marker.exists() else folder).stat().st_mtime
        found.append(Stored(folder, state, (time.time() - used) / 86_400))
    return found


def _variants(adapter: Adapter, dialects: Collection[str] = DIALECTS) -> Iterator[Adapter]:
    """The adapter with each choice of the dialects that have packages of their own."""
    layers = with_layers(adapter, dialects).layers
    for count in range(len(layers) + 1):
        for chosen in combinations(layers, count):
            yield with_layers(adapter, chosen)


def fetch(
    options: RunOptions, engines: Sequence[str], python: str | None, observer: Observer
) -> bool:
    """Builds the environments that a command with these flags needs. Returns whether all were."""
    adapters = load_adapters(options.selection.adapters)
    dialects = selection.select_dialects(options.targets.dialects) or DEFAULT_DIALECTS
    entries = selection.select_entries(adapters, options.selection.entries)
    used = dict.fromkeys(entry.adapter for entry in entries)
    frameworks = [variant for name in used for variant in _variants(adapters[name], dialects)]
    others = [as_adapter(name) for name in chosen_engines(engines)]
    if options.targets.gateway:
        others.append(load_gateway(options.targets.gateway).adapter)
    for runtime in dict.fromkeys(map(runtime_of, frameworks)):
        others += runtime.helpers
    project = find_project(python=python)
    # A project on another Python gets environments of its own, beside the usual ones.
    variants = [PINNED, EnvironmentOptions(project=project)] if project.interpreter else [PINNED]

    def is_built(adapter: Adapter, variants: Sequence[EnvironmentOptions]) -> bool:
        try:
            for each in variants:
                prepare_and_wait(adapter, each)
        except InstallError as error:
            observer.installed(adapter.id, str(error))
            return False
        observer.notice(f"Ready: {', with '.join((adapter.id, *adapter.layers))}")
        return True

    built = [is_built(each, variants) for each in frameworks]
    built += [is_built(each, [PINNED]) for each in others]
    return all(built)


def prune(*, everything: bool) -> list[Stored]:
    """Removes what no adapter pins, or all. What a command is building or running in stays."""
    commands = [" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])]
    if everything:
        cache.results_file().unlink(missing_ok=True)
    removed = []
    for item in stored():
        in_use = any(str(item.folder) in command for command in commands)
        if in_use or (item.state == "pinned" and not everything):
            continue
        try:
            with FileLock(f"{item.folder}.lock", timeout=0):
                (item.folder / READY).unlink(missing_ok=True)  # first, in case we die
                shutil.rmtree(item.folder)
                removed.append(item)
        except Timeout:
            continue
    shutil.rmtree(cache.root() / "classes", ignore_errors=True)
    return removed
