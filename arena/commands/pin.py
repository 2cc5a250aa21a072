"""`arena adapter pin`: move pins to the newest releases."""

import asyncio
import subprocess
from collections.abc import Sequence
from pathlib import Path

from arena.engines import PACKAGES
from arena.engines.process import as_adapter
from arena.errors import Problem, StoppedError, bad_input
from arena.load import find
from arena.load.adapters import load_adapters
from arena.load.gateways import gateway_names, load_gateway
from arena.model import Adapter
from arena.processes import Children
from arena.run import selection
from arena.runtimes import RUNTIMES, runtime_of
from arena.runtimes.requirements import with_layers


def pin(names: Sequence[str], paths: Sequence[str] = ()) -> dict[str, list[str]]:
    """Rewrites the named adapters' pins, or all of this project's. Returns what moved."""
    adapters = load_adapters(paths)
    adapters |= {each.adapter.id: each.adapter for each in map(load_gateway, gateway_names())}
    adapters |= {each.id: each for each in map(as_adapter, PACKAGES)}
    adapters |= {each.id: each for runtime in RUNTIMES.values() for each in runtime.helpers}
    in_checkout = Path.cwd().resolve() == find.BUNDLED.resolve()
    own = [name for name, adapter in adapters.items() if in_checkout or not adapter.bundled]
    chosen = selection.matching("adapter", list(adapters), names) if names else set(own)
    if foreign := sorted(chosen.difference(own)):
        fix = "run it `--with latest`, or copy its folder into ./adapters and pin the copy."
        raise bad_input(f'the adapter "{foreign[0]}" belongs to the installed arena', fix)
    pinnable = [
        a for a in adapters.values() if a.id in chosen and runtime_of(a).pins.package_names(a)
    ]
    if not pinnable:
        fix = "list an adapter's packages in adapters/NAME/requirements.in."
        raise bad_input("there is nothing to pin here", fix)
    return asyncio.run(_pin_all(pinnable))


async def _pin_all(adapters: Sequence[Adapter]) -> dict[str, list[str]]:
    moved, problems = {}, []
    async with Children() as children:
        for adapter in adapters:
            pins = runtime_of(adapter).pins
            before = pins.versions(with_layers(adapter))
            try:
                await pins.pin_newest(adapter, children)
            except (subprocess.CalledProcessError, OSError) as error:
                cause = getattr(error, "stderr", None) or str(error)
                fix = "check its requirements and the network. The other adapters were pinned."
                problems.append(Problem(cause.strip()[-1500:], fix, str(adapter.folder)))
            after = pins.versions(with_layers(adapter))
            moved[adapter.id] = [
                f"{name} {before.get(name, 'none')} → {after.get(name, 'none')}"
                for name in sorted(before.keys() | after.keys())
                if before.get(name) != after.get(name)
            ]
    if problems:
        raise StoppedError(*problems)
    return moved
