from typing import TYPE_CHECKING

import click

from arena.cli import _options
from arena.cli._output import show, show_json

if TYPE_CHECKING:
    from arena.model import Entry


@click.command()
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
@_options.adapters
def command(as_json: bool, adapters: tuple[str, ...]) -> None:
    """List the arenas and the entries."""
    from dataclasses import asdict

    from arena.load.adapters import load_adapters
    from arena.load.arenas import arena_headers
    from arena.report.document import Table

    arenas = [{k: a[k] for k in ("id", "kind", "title")} for a in arena_headers().values()]
    entries = [entry for adapter in load_adapters(adapters).values() for entry in adapter.entries]
    if as_json:
        listed = [asdict(entry) | {"control": entry.is_control} for entry in entries]
        show_json({"arenas": arenas, "entries": listed})
        return
    rows, last = [], ""
    for entry in entries:
        product = entry.product_name
        rows.append(("" if product == last else product, _call(entry), entry.id))
        last = product
    show(
        [
            Table(("arena", "kind", "title"), [list(arena.values()) for arena in arenas]),
            Table(("framework", "call", "id, for --entry"), rows, stacked=True),
        ]
    )


def _call(entry: "Entry") -> str:
    remarks = {
        "first in its docs": entry.recommended,
        "runs by default": entry.core,
        "deprecated": entry.deprecated,
        "it has no typed output": entry.no_typed_output and not entry.is_control,
    }
    said = "; ".join(remark for remark, applies in remarks.items() if applies)
    call = entry.description or entry.framework
    return f"{call} ({said})" if said else call
