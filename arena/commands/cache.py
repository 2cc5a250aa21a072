"""`arena cache`: what is stored between runs."""

import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from arena.engines import ENGINES
from arena.engines.process import as_adapter
from arena.load.adapters import load_adapters
from arena.load.gateways import gateway_names, load_gateway
from arena.model import Adapter
from arena.run import cache, environments, memory, pins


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
    pinned = {folder for adapter in adapters for folder in _pinned(adapter)}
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


def _pinned(adapter: Adapter) -> Iterator[Path]:
    """One environment for each choice of the dialects that have packages of their own."""
    layers = pins.with_layers(adapter).layers
    for count in range(len(layers) + 1):
        for chosen in combinations(layers, count):
            yield environments.pinned_folder(pins.with_layers(adapter, chosen))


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
