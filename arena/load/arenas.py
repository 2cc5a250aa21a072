"""Finds and reads arena.toml. Each kind's own keys are read by its module in `kinds/`."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from arena.errors import bad_input, suggest
from arena.load import find
from arena.load.folder import ArenaFolder
from arena.load.kinds import kinds
from arena.load.structure import arena_schema, check_structure
from arena.load.text import parse_toml, read_text
from arena.model import Arena, Json

MAX_CASES = 20_000


def load_arena(source: str | Path) -> Arena:
    """Reads an arena, given its id, its folder or its TOML file."""
    path = Path(source)
    if path.is_dir() and (path / "arena.toml").exists():
        return _read(ArenaFolder(path / "arena.toml"))
    if path.suffix.lower() == ".toml":
        return _read(ArenaFolder(path))
    known = arena_headers()
    if str(source) in known:
        return _read(ArenaFolder(known[str(source)]["file"]))
    if path.is_dir():
        raise bad_input("has no arena.toml", "name the folder that holds one.", file=path)
    raise bad_input(f'unknown arena "{source}"', suggest(str(source), known))


def arena_from_files(files: Mapping[str, str]) -> Arena:
    """Reads an arena that exists only in memory. `files` includes "arena.toml"."""
    return _read(ArenaFolder(Path("arena.toml"), files))


def arena_headers() -> dict[str, dict[str, Json]]:
    """The id, kind, title and file of every arena that can be found, without reading its cases."""
    headers: dict[str, dict[str, Json]] = {}
    for file in find.manifests("arenas", "arena.toml"):
        table = parse_toml(read_text(file), file)
        name = str(table.get("id", file.parent.name))
        headers[name] = {key: str(table.get(key, "")) for key in ("kind", "title")}
        headers[name] = {"id": name, **headers[name], "file": file}
    return headers


def _read(folder: ArenaFolder) -> Arena:
    table: Json = parse_toml(folder.files["arena.toml"], folder.file)
    kind = table.get("kind")
    if not isinstance(kind, str) or kind not in kinds():
        what = 'the key "kind" is missing' if kind is None else f'unknown kind "{kind}"'
        raise folder.error(what, suggest(str(kind or "answer"), kinds()), "kind")
    if isinstance(table.get("cases"), list) and len(table["cases"]) > MAX_CASES:
        raise folder.error(f"has over {MAX_CASES:,} cases", "split it into several arenas.")
    check_structure(table, arena_schema(kind), folder.file)
    cases = tuple(kinds()[kind].cases(table, folder))
    for name, count in Counter(case.id for case in cases).items():
        if count > 1:
            raise folder.error(f"{count} cases have this id", "rename one.", f'case "{name}"')
    return Arena(
        id=table["id"],
        kind=kind,
        title=table.get("title", table["id"]),
        description=table.get("description", ""),
        cases=cases,
        files=folder.files,
        dialects=tuple(table.get("dialects", Arena.dialects)),
        entries=tuple(table.get("entries", ())),
        repeats=int(table.get("repeats", 1)),
    )
