import click

from arena.cli import _options, _output


@click.command()
@click.argument("folder", metavar="RUN")
@_output.formats(*_output.FORMATS, "svg", *_output.OF_FINDINGS)
@_options.brief
@_output.full
def command(folder: str, name: str, output: str | None, brief: bool, full: bool) -> None:
    """Print a stored run's report, or write it to a file."""
    from arena.store.reader import Run

    _output.report(Run(folder), name, output, brief=brief, full=full)
