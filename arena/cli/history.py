import click

from arena.cli import TRIALS_IN_ERROR
from arena.cli._output import show


@click.command()
@click.option(
    "--entry", "globs", multiple=True, metavar="GLOB",
    help="Default: the entry that each framework recommends.",
)  # fmt: skip
@click.option(
    "--measure", is_flag=True,
    help="First add the releases that ./history lacks. This downloads and runs each of them.",
)  # fmt: skip
@click.option(
    "--months", type=click.IntRange(0, 120), default=12, metavar="N",
    help="How far back to measure. Default: 12.",
)  # fmt: skip
@click.option("--retry-gaps", is_flag=True, help="Measure, and try again where there is a gap.")
@click.option("--full", is_flag=True, help="Name every case that changed.")
def command(
    globs: tuple[str, ...], measure: bool, months: int, retry_gaps: bool, full: bool
) -> int:
    """See what changed in each framework's past releases."""
    from arena.cli._progress import Progress
    from arena.commands import history
    from arena.report.history import document

    entries, is_complete = history.chosen_entries(globs), True
    if measure or retry_gaps:
        is_complete = history.measure(entries, months, Progress(), retry=retry_gaps)
    show(document(entries, history.arenas(), full=full))
    return 0 if is_complete else TRIALS_IN_ERROR
