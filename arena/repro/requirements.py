"""The packages that a script asks for, at the versions that the trial ran with."""

import re
from collections.abc import Collection

from packaging.requirements import InvalidRequirement, Requirement

from arena.repro.cell import Cell
from arena.run import pins

# A word in the name of a package or an extra, and the dialects that have a use for it.
_ONLY_FOR = {
    "anthropic": ("anthropic", "bedrock"),
    "google": ("gemini",),
    "gemini": ("gemini",),
    "mcp": (),
}
_NEEDED_BY = {"EmailStr": "email-validator", "NameEmail": "email-validator"}


def for_python(cell: Cell, imported: Collection[str] = (), *, trimmed: bool = False) -> list[str]:
    """`imported` has the script's dotted names. `trimmed` leaves other providers' packages out."""
    packages = cell.packages
    words = {word for name in imported for word in name.split(".")}
    named = {pins.package_name(name.partition(".")[0]) for name in imported}
    named |= {package for name, package in _NEEDED_BY.items() if name in words}
    if cell.exact:
        named |= pins.package_names(cell.adapter)  # `--env current` lists others too
        return [f"{name}=={version}" for name, version in packages.items() if name in named]

    def is_needed(name: str) -> bool:
        dialect = cell.task["endpoint"]["dialect"]
        parts = set(re.split("[-_]", name)) & _ONLY_FOR.keys()
        is_foreign = any(dialect not in _ONLY_FOR[part] and part not in words for part in parts)
        return not (trimmed and is_foreign) or name == cell.adapter.package

    extras = dict.fromkeys(sorted(named & packages.keys()), "")
    for line in pins.direct(cell.adapter).splitlines():
        try:
            wanted = Requirement(line.partition(" #")[0])
        except InvalidRequirement:  # a comment, or one of pip's options
            continue
        name = pins.package_name(wanted.name)
        if name in packages and (name in named or is_needed(name)):
            listed = ",".join(sorted(filter(is_needed, wanted.extras)))
            extras[name] = f"[{listed}]" if listed else extras.get(name, "")
    return [f"{name}{extras[name]}=={packages[name]}" for name in sorted(extras)]
