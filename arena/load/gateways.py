"""Finds and reads gateway.toml."""

from pathlib import Path

from arena.errors import bad_input, suggest
from arena.load import find
from arena.load.adapters import check_python
from arena.load.structure import check_structure, format_schema
from arena.load.text import parse_toml, read_text
from arena.model import Adapter, Gateway


def gateway_names() -> list[str]:
    return list(_manifests())


def load_gateway(name: str) -> Gateway:
    """A bundled one, or one in the working directory's gateways/."""
    files = _manifests()
    if name not in files:
        raise bad_input(f'unknown gateway "{name}"', suggest(name, files))
    return read_gateway(files[name])


def read_gateway(file: Path) -> Gateway:
    table = parse_toml(read_text(file), file)
    check_structure(table, format_schema("gateway"), file)
    check_python(table, file)
    if not file.with_name("gateway.py").is_file():
        fix = "write one, with a function serve(listener, key, routes)."
        raise bad_input("there is no gateway.py beside it", fix, file=file)
    dialects = tuple(table.pop("dialects"))
    folder, bundled = file.parent.resolve(), find.is_bundled(file)
    name = file.absolute().parent.name
    return Gateway(
        name, dialects, Adapter(Gateway.id_of(name), folder, (), bundled=bundled, **table)
    )


def _manifests() -> dict[str, Path]:
    return {file.parent.name: file for file in find.manifests("gateways", "gateway.toml")}
