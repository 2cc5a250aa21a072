"""`arena adapter pin`: move pins to the newest releases."""

import asyncio
import subprocess
from collections.abc import Sequence
from pathlib import Path

from arena.engines import ENGINES
from arena.engines.process import as_adapter
from arena.errors import Problem, StoppedError, bad_input
from arena.files import write_atomically
from arena.load import find
from arena.load.adapters import load_adapters
from arena.load.gateways import gateway_names, load_gateway
from arena.model import Adapter
from arena.run import node, pins, selection
from arena.run.processes import Children


def pin(names: Sequence[str], paths: Sequence[str] = ()) -> dict[str, list[str]]:
    """Rewrites the named adapters' pins, or all of this project's. Returns what moved."""
    adapters = load_adapters(paths)
    adapters |= {each.adapter.id: each.adapter for each in map(load_gateway, gateway_names())}
    adapters |= {each.id: each for each in map(as_adapter, ENGINES)}
    in_checkout = Path.cwd().resolve() == find.BUNDLED.resolve()
    own = [name for name, adapter in adapters.items() if in_checkout or not adapter.bundled]
    chosen = selection.matching("adapter", list(adapters), names) if names else set(own)
    if foreign := sorted(chosen.difference(own)):
        fix = "run it `--with latest`, or copy its folder into ./adapters and pin the copy."
        raise bad_input(f'the adapter "{foreign[0]}" belongs to the installed arena', fix)
    pinnable = [a for a in adapters.values() if a.id in chosen and pins.package_names(a)]
    if not pinnable:
        fix = "list an adapter's packages in adapters/NAME/requirements.in."
        raise bad_input("there is nothing to pin here", fix)
    return asyncio.run(_pin_all(pinnable))


async def _pin_all(adapters: Sequence[Adapter]) -> dict[str, list[str]]:
    moved, problems = {}, []
    async with Children() as children:
        for adapter in adapters:
            before = pins.versions(pins.with_layers(adapter))
            try:
                await _pin(adapter, children)
            except (subprocess.CalledProcessError, OSError) as error:
                cause = getattr(error, "stderr", None) or str(error)
                fix = "check its requirements and the network. The other adapters were pinned."
                problems.append(Problem(cause.strip()[-1500:], fix, str(adapter.folder)))
            after = pins.versions(pins.with_layers(adapter))
            moved[adapter.id] = [
                f"{name} {before.get(name, 'none')} → {after.get(name, 'none')}"
                for name in sorted(before.keys() | after.keys())
                if before.get(name) != after.get(name)
            ]
    if problems:
        raise StoppedError(*problems)
    return moved


async def _pin(adapter: Adapter, children: Children) -> None:
    if adapter.runtime == "node":
        await node.pin_newest(adapter, children)
    else:
        pinned = await pins.resolve(adapter, [pins.LATEST], children)
        write_atomically(adapter.folder / "requirements.txt", pinned)
        await pin_layers(adapter, children)


async def pin_layers(adapter: Adapter, children: Children) -> None:
    """Each on top of those before it, so that a run may ask for any of them together."""
    layers = pins.with_layers(adapter).layers
    for count, layer in enumerate(layers, 1):
        added = await pins.resolve_last_layer(pins.with_layers(adapter, layers[:count]), children)
        write_atomically(adapter.folder / f"requirements.{layer}.txt", added)
