"""The packages that a script asks for, at the versions that the trial ran with."""

import re
from collections.abc import Collection, Iterable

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
_FOR_ONE_PLATFORM = re.compile(r"^@esbuild/|^fsevents$|-(x64|arm64)\b")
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
        parts -= words | ({"mcp"} if cell.task["mcp"] else set())
        is_foreign = any(dialect not in _ONLY_FOR[part] for part in parts)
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


def for_node(cell: Cell, imported: Iterable[str] | None) -> list[str]:
    """`imported` has the script's sources, such as `zod/v4`. None stands for any."""
    names = pins.package_names(cell.adapter)
    if cell.exact:
        names = {name for name in cell.packages if "node_modules" not in name}
        names = {name for name in names if not _FOR_ONE_PLATFORM.search(name)}
    elif imported is not None:
        used = {"/".join(each.split("/")[: 2 if each[0] == "@" else 1]) for each in imported}
        names = used | (names & {"tsx", "zod"})  # which frameworks leave to the user to install
    return [f"{name}@{cell.packages[name]}" for name in sorted(names) if name in cell.packages]
