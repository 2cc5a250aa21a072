"""Packages' names, and the layers and overrides of an adapter's pins, in any runtime."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from arena.dialects import DIALECTS
from arena.model import Adapter

LATEST = "latest"  # the override that moves every package

_NAME = re.compile(r"^(@?[A-Za-z0-9][\w./-]*)", re.MULTILINE)


def package_name(requirement: str) -> str:
    match = _NAME.match(requirement.strip())
    return re.sub(r"[_.]", "-", match[1]).lower() if match else ""


def with_layers(adapter: Adapter, dialects: Collection[str] = DIALECTS) -> Adapter:
    """The adapter with the packages of those dialects, each in its requirements.DIALECT.in."""
    files = {name: adapter.folder / f"requirements.{name}.in" for name in DIALECTS}
    layers = tuple(name for name, file in files.items() if name in dialects and file.exists())
    return replace(adapter, layers=layers)


def overrides_among(names: Collection[str], overrides: Sequence[str]) -> list[str]:
    """The values of `--with` that move one of these packages."""
    return [
        override
        for override in overrides
        if package_name(override) in names or (override == LATEST and names)
    ]
