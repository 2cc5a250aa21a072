from typing import Any

import click

from arena.cli import _options
from arena.cli._output import show


@click.command()
@click.argument("entry")
@click.argument("case")
@click.option("--good", required=True, metavar="V1", help="A release with the cell as it was.")
@click.option("--bad", required=True, metavar="V2", help="A release where it differs.")
@click.option("--package", help="Move this dependency, not the framework.")
@click.option("--arena", help="The arena, by id or path. Default: the first that has CASE.")
@_options.provider
@_options.dialect
@_options.model
@_options.stream
@_options.overrides
@_options.adapters
def command(
    entry: str, case: str, good: str, bad: str, package: str | None, arena: str | None, **flags: Any
) -> None:
    """Name the release where a cell changed."""
    from arena.cli._progress import Progress
    from arena.commands.bisect import bisect
    from arena.report.diff import document
    from arena.report.document import Heading, Paragraph
    from arena.run.options import RunOptions

    options = RunOptions.from_flags(**flags)
    found = bisect(
        entry, case, good, bad, arena=arena, package=package, options=options, observer=Progress()
    )
    text = f"It was as before in {found.last_good}."
    if found.skipped:
        text += f" These would not run, and may hold the change: {', '.join(found.skipped)}."
    title = f"The cell changed in {found.package} {found.first_bad}"
    show([Heading(title), Paragraph(text), *document(found.change)[1:]])
