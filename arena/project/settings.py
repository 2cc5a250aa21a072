"""`[tool.arena]` in pyproject.toml, or `arena` in package.json. The manual describes each key."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from arena.errors import InputError, Problem, suggest
from arena.load.structure import check_structure, format_schema
from arena.load.text import parse_json, parse_toml, read_text
from arena.model import Json
from arena.providers import WITH_RULES

MANIFEST = "pyproject.toml"

_ADDRESS = re.compile(r"(?=.*\w)[^\s/@]+")  # a bare * would take every host for a model's


@dataclass(frozen=True)
class Settings:
    sources: tuple[str, ...] = ()
    mcp: tuple[str, ...] = ()
    entries: tuple[str, ...] = ()
    dialects: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    python: str | None = None
    fail_on: tuple[str, ...] = ()
    ignore: tuple[Mapping[str, str], ...] = ()
    baseline: str | None = None
    examples: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    hosts: Mapping[str, str] = field(default_factory=dict)
    project: Json = None  # the whole file, for what the project depends on


def read_settings(root: Path) -> Settings:
    whole, own, where = _tables(root)
    if isinstance(own, dict):
        own = {key: _as_a_list(key, value) for key, value in own.items()}
    check_structure(own, format_schema("project"), where)
    if problems := list(_host_problems(own.get("hosts", {}), where)):
        raise InputError(*problems)
    values: Json = {
        key.replace("-", "_"): tuple(value) if isinstance(value, list) else value
        for key, value in own.items()
    }
    ignore = ({"kind": each} if isinstance(each, str) else each for each in own.get("ignore", ()))
    return Settings(**values | {"ignore": tuple(ignore)}, project=whole)


def _tables(root: Path) -> tuple[Json, Json, str]:
    """All of pyproject.toml, arena's own table, and the place of that. Its table comes first."""
    whole = parse_toml(read_text(file), file) if (file := root / MANIFEST).is_file() else None
    if isinstance(tools := (whole or {}).get("tool"), dict) and "arena" in tools:
        return whole, tools["arena"], f"{file}, [tool.arena]"
    text = read_text(file) if (file := root / "package.json").is_file() else ""
    package = parse_json(text, file) if '"arena"' in text else {}
    return whole, package.get("arena", {}) if isinstance(package, dict) else {}, f'{file}, "arena"'


def _host_problems(hosts: Mapping[str, str], file: str) -> Iterator[Problem]:
    for host, name in hosts.items():
        place = f'hosts, "{host.rpartition("@")[2]}"'  # with no password
        if not _ADDRESS.fullmatch(host):
            fix = 'write the host and the port alone, as in "localhost:8000".'
            yield Problem("is not a host", fix, file, place)
        if name not in WITH_RULES:
            what = f'no provider with rules is called "{name}"'
            yield Problem(what, suggest(name.lower(), WITH_RULES), file, place)


def _as_a_list(key: str, value: Json) -> Json:
    return (
        [value] if isinstance(value, str) and key not in ("python", "baseline", "hosts") else value
    )
