from pathlib import Path

import click

from arena.cli import _options
from arena.cli._output import say


@click.command()
@click.argument("source", metavar="[RUN]", required=False)
@click.option("-o", "--out", required=True, metavar="FOLDER", help="Write the site here.")
@click.option("--entry", "entries", multiple=True, metavar="GLOB", help="Measure only these.")
@click.option(
    "--no-engines", is_flag=True, help="Leave out the grammar engines, and their download."
)
@click.option(
    "--repository", default="", metavar="URL", help="Tell readers to install arena from here."
)
def command(
    source: str | None, out: str, entries: tuple[str, ...], no_engines: bool, repository: str
) -> None:
    """Write a static site from a run of the matrix.

    RUN is a folder that `arena matrix --out` or `arena merge` wrote. With no RUN, every framework
    is measured first, which is a large download. The site has a page for each schema feature,
    fault, framework, provider and engine, and the evidence for each cell.
    """
    from arena.cli._progress import Progress
    from arena.commands import matrix, site
    from arena.report.site.folder import check_may_fill
    from arena.run.options import RunOptions
    from arena.store.reader import Run

    if source and entries:
        raise click.UsageError("give RUN or --entry, not both.")
    check_may_fill(Path(out))  # before minutes are spent
    if source:
        run = Run(source)
    else:
        with Progress() as progress:
            options = RunOptions.from_flags(
                entries=entries or ("*",), command=_options.command_line()
            )
            run = matrix.run_matrix(options, progress)
        say(f"The run is in {run.folder}.")
    count = site.build(run, Path(out), with_engines=not no_engines, repository=repository)
    say(f"Wrote {count:,} files. Open {Path(out) / 'index.html'}")
