import click

from arena.cli import FAILED, TRIALS_IN_ERROR
from arena.cli._output import FORMATS, deliver, formats, show


@click.command()
@click.argument("old")
@click.argument("new")
@formats(*FORMATS)
def command(old: str, new: str, name: str, output: str | None) -> int:
    """List the cells that changed, worst first. Exits with 1 on a regression.

    OLD and NEW are run folders, or files from `arena baseline`. With no regression, it exits
    with 3 if a side is unfinished or has errors, or if nothing could be compared.
    """
    from arena.commands.diff import compare, runs_among
    from arena.report import export
    from arena.report.diff import document

    result, runs = compare(old, new), runs_among(old, new)
    if name != "table" or output:
        deliver(export.of_diff(result, name, runs), output)
    if name == "table" or output:
        show(document(result, runs))
    if result.regressions:
        return FAILED
    return TRIALS_IN_ERROR if result.unmeasured else 0
