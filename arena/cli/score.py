import click

from arena.cli import _options, _output
from arena.cli._output import say, show, status_of


@click.command()
@click.argument("folder", metavar="RUN")
@_options.brief
@_output.full
def command(folder: str, brief: bool, full: bool) -> int:
    """Judge a run's stored evidence again."""
    from arena.commands.score import score
    from arena.report.summary import for_a_terminal

    run, changed = score(folder)
    show(for_a_terminal(run, brief=brief, full=full))
    say(f"\n{changed} rows changed.")
    return status_of(run)
