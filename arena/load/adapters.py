"""Finds and reads adapter.toml."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from string import Template

from arena.errors import bad_input, suggest
from arena.load import find
from arena.load.structure import check_structure, format_schema
from arena.load.text import parse_toml, read_text
from arena.model import Adapter, Api, Entry, Envelope, Json, McpClient, Note

_PLACEHOLDERS = dict.fromkeys(("payload", "python", "keywords", "tool"), "")
_ADAPTER_KEYS = ("package", "runtime", "python", "command", "env", "only_if_installed")
_ENTRY_KEYS = {field.name for field in fields(Entry)}
_NAMES_OF_OBJECTS = (
    *("tool_decorators", "supplied_types", "body_attributes", "body_methods"),
    *("name_attributes", "arguments_attributes", "type_attributes"),
)
_MERGED = ("options", "model_options", "settings")
_NOT_INHERITED = ("recommended", "companions", "spotted_by")


def load_adapters(
    paths: Iterable[str | Path] = (), *, check_bundled: bool = False
) -> dict[str, Adapter]:
    """The bundled adapters, the working directory's, and those at `paths`, by id.

    An entry that extends another runs that one's code, so it is listed under that one's adapter.
    """
    named = [file for path in paths for file in _manifests_at(Path(path))]
    files = {
        f.resolve().parent.name: f for f in [*find.manifests("adapters", "adapter.toml"), *named]
    }
    tables = {name: _read(file, check_bundled) for name, file in files.items()}
    declared: dict[str, tuple[str, Json]] = {}
    for name, table in tables.items():
        for entry, own in table["entries"].items():
            if entry in declared:
                what = f'the adapter "{declared[entry][0]}" has an entry of this name too'
                raise bad_input(what, "rename it.", file=files[name], place=f"entries, {entry}")
            defaults = {key: value for key, value in table.items() if key in _ENTRY_KEYS}
            settings = table.get("settings", {}) | own.get("settings", {})
            declared[entry] = name, defaults | own | {"settings": settings}
    entries = [_entry(_settings(entry, declared, files) | {"id": entry}) for entry in declared]
    _check_references(entries, {entry: files[name] for entry, (name, _) in declared.items()})
    adapters = {name: _adapter(name, files[name], tables[name]) for name in files}
    return {
        name: replace(adapter, entries=tuple(e for e in entries if e.adapter == name))
        for name, adapter in adapters.items()
    }


def answer_tools() -> list[str]:
    """The globs for the tools that frameworks offer only to take the answer."""
    tables = (_read(file, False) for file in find.manifests("adapters", "adapter.toml"))
    return sorted({glob for table in tables for glob in table.get("answer_tools", ())})


def api_names(adapters: Mapping[str, Adapter], runtime: str = "python") -> dict[str, list[str]]:
    """All the frameworks' names for the parts of tools and wrappers, by their key under `[api]`.

    They are pooled, since a tool that one framework made is also checked through the others.
    """
    apis = [adapter.api for adapter in adapters.values() if adapter.runtime == runtime]
    return {
        key: list(dict.fromkeys(name for api in apis for name in getattr(api, key)))
        for key in _NAMES_OF_OBJECTS
    }


def _entry(table: Mapping[str, Json]) -> Entry:
    control = table.get("takes", "prompt") == "prompt"
    defaults = {"schema_in_prompt": control, "returns": "text" if control else "object"}
    values = _frozen({key: v for key, v in (defaults | dict(table)).items() if key in _ENTRY_KEYS})
    values["envelopes"] = tuple(Envelope(**_frozen(e)) for e in values.get("envelopes", ()))
    values["notes"] = tuple(Note(**_frozen(note)) for note in values.get("notes", ()))
    if "mcp" in values:
        values["mcp"] = McpClient(**_frozen(values["mcp"]))
    return Entry(**values)


def _check_references(entries: Sequence[Entry], files: Mapping[str, Path]) -> None:
    recommended: dict[str, str] = {}
    for entry in entries:
        file, place = files[entry.id], f"entries, {entry.id}"
        for name in entry.companions:
            if name not in files:
                what = f'unknown entry "{name}"'
                raise bad_input(what, suggest(name, files), file=file, place=place)
        if not entry.recommended:
            continue
        if other := recommended.get(entry.framework):
            what = f'the entry "{other}" is already the recommended one of {entry.framework}'
            fix = 'keep "recommended" on one entry, or give this one another "framework".'
            raise bad_input(what, fix, file=file, place=place)
        recommended[entry.framework] = entry.id


def _manifests_at(path: Path) -> list[Path]:
    found = [path] if path.is_file() else [*path.glob("adapter.toml"), *path.glob("*/adapter.toml")]
    if not found:
        raise bad_input("has no adapter.toml", "name an adapter's folder.", file=path)
    return sorted(found)


def _read(file: Path, check_bundled: bool) -> dict[str, Json]:
    table = parse_toml(read_text(file), file)
    if check_bundled or not find.is_bundled(file):  # skipping those keeps every command quick
        check_manifest(table, file)
    return table


def check_python(table: Json, file: Path) -> None:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        SpecifierSet(table.get("python", ""))
    except InvalidSpecifier:
        fix = 'write a range, such as ">=3.11".'
        raise bad_input("not a range of versions", fix, file=file, place="python") from None


def check_manifest(table: Json, file: Path) -> None:
    check_structure(table, format_schema("adapter"), file)
    check_python(table, file)
    for name, own in table["entries"].items():
        if not re.fullmatch(r"\w[\w.-]*", name):
            fix = "use letters, digits, underscores, dots and hyphens."
            raise bad_input(f'"{name}" cannot name an entry', fix, file=file, place="entries")
        try:
            json.dumps(own, allow_nan=False)
        except (TypeError, ValueError):
            what = "an option is a date, a time, nan or inf, which JSON lacks"
            raise bad_input(
                what, "put it in quotes.", file=file, place=f"entries, {name}"
            ) from None
        for envelope in own.get("envelopes", table.get("envelopes", [])):
            try:
                for key in ("text", "call"):
                    Template(envelope.get(key, "")).substitute(_PLACEHOLDERS)
            except (KeyError, ValueError) as error:
                fix = "use $payload, $python, $keywords or $tool, and $$ for a dollar sign."
                place = f"entries, {name}, envelopes"
                raise bad_input(f"bad placeholder {error}", fix, file=file, place=place) from None
    runs_own_code = any("extends" not in own for own in table["entries"].values())
    if not runs_own_code and (idle := sorted(table.keys() & _ADAPTER_KEYS)):
        what = "has no effect, since each entry here runs in the environment of the one it extends"
        fix = "remove it. To change a version, use --with; for more, copy that adapter's folder."
        raise bad_input(what, fix, file=file, place=idle[0])


def _settings(
    entry: str,
    declared: Mapping[str, tuple[str, Json]],
    files: Mapping[str, Path],
    children: tuple[str, ...] = (),
) -> dict[str, Json]:
    adapter, own = declared[entry]
    file, place = files[adapter], f"entries, {entry}"
    core = own.get("core", not find.is_bundled(file))
    if "extends" not in own:
        if "call" not in own:
            fix = "add it. It names the function in adapter.py."
            raise bad_input('the key "call" is missing', fix, file=file, place=place)
        return {"adapter": adapter, "framework": adapter, **own, "core": core}
    parent = own["extends"]
    if parent not in declared:
        raise bad_input(
            f'unknown entry "{parent}"', suggest(parent, declared), file=file, place=place
        )
    if parent in (entry, *children):
        raise bad_input("the entry extends itself", "break the circle.", file=file, place=place)
    base = _settings(parent, declared, files, (entry, *children))
    base = {key: value for key, value in base.items() if key not in _NOT_INHERITED}
    merged = {key: base.get(key, {}) | own.get(key, {}) for key in _MERGED}
    changed = (*own.get("options", {}).items(), *own.get("model_options", {}).items())
    words = [base.get("description"), *(f"{key}={json.dumps(value)}" for key, value in changed)]
    return {**base, "description": ", ".join(filter(None, words)), **own, **merged, "core": core}


def _adapter(name: str, file: Path, table: Json) -> Adapter:
    own = _frozen({key: table[key] for key in _ADAPTER_KEYS if key in table})
    own["api"] = Api(**_frozen({"imports": table.get("imports", [])} | table.get("api", {})))
    declares = tuple(table["entries"])
    return Adapter(name, file.parent.resolve(), (), declares, bundled=find.is_bundled(file), **own)


def _frozen(table: Mapping[str, Json]) -> dict[str, Json]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in table.items()}
