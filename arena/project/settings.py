"""`[tool.arena]` in pyproject.toml. docs/checking-your-project.md describes each key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from arena.load.structure import check_structure, format_schema
from arena.load.text import parse_toml, read_text
from arena.model import Json

MANIFEST = "pyproject.toml"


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
    examples: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    project: Json = None  # the whole file, for what the project depends on


def read_settings(root: Path) -> Settings:
    if not (file := root / MANIFEST).is_file():
        return Settings()
    whole = parse_toml(read_text(file), file)
    tools = whole.get("tool")
    own = tools.get("arena", {}) if isinstance(tools, dict) else {}
    if isinstance(own, dict):
        own = {key: _as_a_list(key, value) for key, value in own.items()}
    check_structure(own, format_schema("project"), f"{file}, [tool.arena]")
    values: Json = {
        key.replace("-", "_"): tuple(value) if isinstance(value, list) else value
        for key, value in own.items()
    }
    ignore = ({"kind": each} if isinstance(each, str) else each for each in own.get("ignore", ()))
    return Settings(**values | {"ignore": tuple(ignore)}, project=whole)


def _as_a_list(key: str, value: Json) -> Json:
    return [value] if isinstance(value, str) and key != "python" else value
