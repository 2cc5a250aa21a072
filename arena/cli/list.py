from typing import TYPE_CHECKING

import click

from arena.cli import _options
from arena.cli._output import show, show_json

if TYPE_CHECKING:
    from arena.model import Entry

_LEGEND = "• runs when there is no --entry. ★ the call that the framework's docs put first."


@click.command()
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
@_options.adapters
def command(as_json: bool, adapters: tuple[str, ...]) -> None:
    """List the arenas and the entries."""
    from dataclasses import asdict

    from arena.load.adapters import load_adapters
    from arena.load.arenas import arena_headers
    from arena.report.document import Paragraph, Table

    arenas = [{k: a[k] for k in ("id", "kind", "title")} for a in arena_headers().values()]
    entries = [entry for adapter in load_adapters(adapters).values() for entry in adapter.entries]
    if as_json:
        listed = [asdict(entry) | {"control": entry.is_control} for entry in entries]
        show_json({"arenas": arenas, "entries": listed})
        return
    rows = [(_marked(entry), _configuration(entry)) for entry in entries]
    show(
        [
            Table(("arena", "kind", "title"), [list(arena.values()) for arena in arenas]),
            Table(("entry", "configuration"), rows),
            Paragraph(_LEGEND, "muted"),
        ]
    )


def _marked(entry: "Entry") -> str:
    marks = {"•": entry.core, "★": entry.recommended}
    return " ".join([entry.id, *(mark for mark, applies in marks.items() if applies)])


def _configuration(entry: "Entry") -> str:
    said = [entry.description or entry.framework]
    if entry.deprecated:
        said.append("(deprecated)")
    if entry.no_typed_output and not entry.is_control:
        said.append(f"({entry.framework} has no typed output)")
    return " ".join(said)
