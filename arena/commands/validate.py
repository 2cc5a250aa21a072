"""`arena validate`: read users' files as a run would, and run nothing."""

from pathlib import Path

from arena.errors import InputError, Problem
from arena.load.adapters import check_manifest, load_adapters
from arena.load.arenas import load_arena
from arena.load.gateways import read_gateway
from arena.load.text import parse_toml, read_text
from arena.runtimes import check_folder


def validate(source: str) -> list[str]:
    """A line for each arena, adapter and gateway at `source`. Raises with all their problems."""
    path = Path(source)
    folders = ("", "*/", "arenas/*/", "adapters/*/", "gateways/*/")
    names = ("arena.toml", "adapter.toml", "gateway.toml")
    found = {file for folder in folders for name in names for file in path.glob(folder + name)}
    lines: list[str] = []
    problems: list[Problem] = []
    for file in sorted(found) or [path]:
        try:
            lines.append(_read(file))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return lines


def _read(file: Path) -> str:
    if file.name == "gateway.toml":
        dialects = ", ".join(read_gateway(file).dialects)
        return f"{file}: the gateway is valid, with the dialects {dialects}"
    return _adapter(file) if _is_adapter(file) else _arena(file)


def _is_adapter(file: Path) -> bool:
    if file.suffix.lower() != ".toml" or file.name == "arena.toml":
        return False
    entries = parse_toml(read_text(file), file).get("entries")
    return file.name == "adapter.toml" or isinstance(entries, dict)


def _arena(file: Path) -> str:
    arena = load_arena(file)
    return f'{file}: the arena "{arena.id}" is valid, with {len(arena.cases)} cases'


def _adapter(file: Path) -> str:
    table = parse_toml(read_text(file), file)
    check_manifest(table, file)
    adapter = load_adapters([file])[file.resolve().parent.name]
    if adapter.entries:  # an entry that extends another is not among them
        check_folder(adapter)
    return f"{file}: the adapter is valid, with the entries {', '.join(table['entries'])}"
