import click

from arena.cli._output import deliver, say


@click.command()
@click.argument("folder", metavar="RUN")
@click.option("-o", "--output", metavar="FILE", help="Write here, not to stdout.")
def command(folder: str, output: str | None) -> None:
    """Boil a run down to a file for `arena diff`."""
    from arena.analysis.baseline import baseline_of
    from arena.store.reader import Run

    baseline = baseline_of(Run(folder))
    deliver(baseline.text(), output)
    for gap in baseline.gaps:
        say(f"Only a part of a run, as each diff with it will say. {gap.text}")
