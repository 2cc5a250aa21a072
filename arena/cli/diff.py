import click

from arena.cli import FAILED, TRIALS_IN_ERROR
from arena.cli._output import FORMATS, deliver, formats, full, show


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--cells", is_flag=True, help="Compare two checks or audits cell by cell.")
@full
@formats(*FORMATS)
def command(old: str, new: str, cells: bool, full: bool, name: str, output: str | None) -> int:
    """List the findings or the cells that changed, worst first. Exits with 1 on a regression.

    OLD and NEW are run folders or baselines. Checks and audits are compared by their findings, and
    other runs by their cells. With no regression, it exits with 3 if a side is unfinished or has
    errors, or if something could not be compared.
    """
    from arena.commands.diff import compare, compare_findings, runs_among
    from arena.report import export, findings_diff
    from arena.report.diff import document

    if found := None if cells else compare_findings(old, new):
        if name != "table" or output:
            deliver(findings_diff.render(found, name, full=full), output)
        if name == "table" or output:
            show(findings_diff.document(found, full=full))
        return found.status
    result, runs = compare(old, new), runs_among(old, new)
    if name != "table" or output:
        deliver(export.of_diff(result, name, runs), output)
    if name == "table" or output:
        show(document(result, runs))
    if result.regressions:
        return FAILED
    return TRIALS_IN_ERROR if result.unmeasured else 0
