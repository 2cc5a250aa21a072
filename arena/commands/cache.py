"""`arena cache`: what is stored between runs."""

import asyncio
import shutil
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from arena.commands.engines import chosen as chosen_engines
from arena.dialects import DEFAULT_DIALECTS, DIALECTS
from arena.engines import ENGINES
from arena.engines.process import as_adapter
from arena.load.adapters import load_adapters
from arena.load.gateways import gateway_names, load_gateway
from arena.model import Adapter
from arena.project.layout import find_project
from arena.run import cache, environments, memory, pins, selection
from arena.run.environments import InstallError
from arena.run.interpreters import Interpreter
from arena.run.options import Observer, RunOptions
from arena.run.processes import Children


@dataclass(frozen=True)
class Stored:
    folder: Path
    state: str  # "pinned" by an adapter that can be found from here, "other", or "half built"
    days_unused: float

    @property
    def megabytes(self) -> float:
        files = (path for path in self.folder.rglob("*") if not path.is_symlink())
        return sum(path.stat().st_size for path in files if path.is_file()) / 1e6


def stored() -> list[Stored]:
    adapters = [*load_adapters().values(), *map(as_adapter, ENGINES)]
    pinned = {
        environments.pinned_folder(each) for adapter in adapters for each in _variants(adapter)
    }
    gateways = map(load_gateway, gateway_names())
    pinned |= {environments.pinned_folder(gateway.adapter) for gateway in gateways}
    found = []
    for folder in sorted(
        path for path in (cache.root() / "environments").glob("*") if path.is_dir()
    ):
        marker = folder / environments.READY
        state = ("pinned" if folder in pinned else "other") if marker.exists() else "half built"
        used = (marker if marker.exists() else folder).stat().st_mtime
        found.append(Stored(folder, state, (time.time() - used) / 86_400))
    return found


def _variants(adapter: Adapter, dialects: Collection[str] = DIALECTS) -> Iterator[Adapter]:
    """One for each choice of the dialects that have packages of their own."""
    layers = pins.with_layers(adapter, dialects).layers
    for count in range(len(layers) + 1):
        for chosen in combinations(layers, count):
            yield pins.with_layers(adapter, chosen)


def fetch(
    options: RunOptions, engines: Sequence[str], python: str | None, observer: Observer
) -> bool:
    """Builds the environments that a command with these flags needs. Returns whether all were."""
    adapters = load_adapters(options.adapters)
    dialects = selection.select_dialects(options.dialects) or DEFAULT_DIALECTS
    used = dict.fromkeys(
        each.adapter for each in selection.select_entries(adapters, options.entries)
    )
    frameworks = [variant for name in used for variant in _variants(adapters[name], dialects)]
    wanted: list[tuple[Adapter, Interpreter | None]] = [(each, None) for each in frameworks]
    wanted += [(as_adapter(name), None) for name in chosen_engines(engines)]
    if options.gateway:
        wanted.append((load_gateway(options.gateway).adapter, None))
    if project := find_project(python=python).interpreter:  # on another Python, it gets its own
        wanted += [(each, project) for each in frameworks if each.runtime == "python"]

    async def built(adapter: Adapter, project: Interpreter | None) -> bool:
        try:
            if why := environments.missing_runtime(adapter):
                raise InstallError(f"the environment of {adapter.id} did not install: {why}")
            async with Children() as children:
                await environments.prepare(
                    adapter, children, current=False, overrides=(), project=project
                )
        except InstallError as error:
            observer.installed(adapter.id, str(error))
            return False
        if project is None:
            observer.notice(f"Ready: {', with '.join((adapter.id, *adapter.layers))}")
        return True

    return all([asyncio.run(built(*each)) for each in wanted])  # noqa: C419 (each is tried)


def prune(*, everything: bool) -> list[Stored]:
    """Removes what no adapter pins, or all. What a command is building or running in stays."""
    commands = [" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])]
    if everything:
        memory.file().unlink(missing_ok=True)
    removed = []
    for item in stored():
        in_use = any(str(item.folder) in command for command in commands)
        if in_use or (item.state == "pinned" and not everything):
            continue
        try:
            with FileLock(f"{item.folder}.lock", timeout=0):
                (item.folder / environments.READY).unlink(missing_ok=True)  # first, in case we die
                shutil.rmtree(item.folder)
                removed.append(item)
        except Timeout:
            continue
    shutil.rmtree(cache.root() / "classes", ignore_errors=True)
    return removed
