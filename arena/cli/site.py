from pathlib import Path

import click

from arena.cli._output import say


@click.command()
@click.argument("folder", metavar="RUN")
@click.option("-o", "--out", required=True, metavar="FOLDER", help="Write the site here.")
def command(folder: str, out: str) -> None:
    """Write a static site from a run of the matrix.

    RUN is a folder that `arena matrix --out` or `arena merge` wrote. The site has a page for each
    schema feature, fault and framework, and the evidence for each cell.
    """
    from arena.commands.matrix import _check_whole
    from arena.report.site.folder import write_site
    from arena.store.reader import Run

    _check_whole(run := Run(folder))
    count = write_site(run, Path(out))
    say(f"Wrote {count:,} files. Open {Path(out) / 'index.html'}")
