from typing import Any

import click

from arena.cli import _options
from arena.cli._output import deliver, say, show


@click.command()
@click.argument("folder", metavar="RUN")
@click.argument("entry")
@click.argument("case")
@click.option(
    "--arena", help="This and the next five choose, where the run holds several such trials."
)
@click.option("--provider")
@click.option("--dialect")
@click.option("--model")
@click.option("--stream/--no-stream", default=None)
@click.option("--repeat", type=int)
@click.option("--full", is_flag=True, help="Add each request and reply, and the traceback.")
@click.option("--repro", is_flag=True, help="Print a script that needs the framework alone.")
@click.option("--exact", is_flag=True, help="With --repro: list every pin, and every reply.")
@click.option("-o", "--output", metavar="FILE", help="With --repro: write the script here.")
@_options.adapters
def command(
    folder: str,
    entry: str,
    case: str,
    full: bool,
    repro: bool,
    exact: bool,
    output: str | None,
    adapters: tuple[str, ...],
    **narrowed: Any,
) -> None:
    """Show what happened in one trial."""
    from arena.commands.show import field, find_rows
    from arena.report.show import at_a_glance
    from arena.report.show import show as evidence_of
    from arena.store.reader import Run

    if output and not repro:
        raise click.UsageError("--output takes the script of --repro. Add that, or use `>`.")
    if exact and not repro:
        raise click.UsageError("--exact is a setting of --repro. Add that.")
    whole = Run(folder)
    run = next((part for part in whole.parts if entry in part.entries), whole)
    rows = find_rows(run, entry=entry, case=case, **narrowed)
    if repro:
        from arena.commands.repro import repro_script

        deliver(repro_script(run, rows[0], adapters, exact=exact), output)
    else:
        show(evidence_of(run, rows[0], full=True) if full else at_a_glance(run, rows[0]))
    for name in narrowed:
        if len(others := sorted({str(field(row, name)) for row in rows})) > 1:
            say(f"This is the first of several. Choose with --{name}: {', '.join(others[:8])}")
