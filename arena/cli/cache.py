from typing import Any

import click

from arena.cli import TRIALS_IN_ERROR, _options
from arena.cli._output import say, show


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Show, fetch or prune the cached environments."""
    if context.invoked_subcommand:
        return
    from arena.cache import root
    from arena.commands.cache import stored
    from arena.report.document import Paragraph, Table

    rows = [
        (s.folder.name, s.state, f"{s.megabytes:.0f}", f"{s.days_unused:.0f}") for s in stored()
    ]
    header = ("environment", "state", "MB", "days unused")
    show([Table(header, rows), Paragraph(f"In {root()}. Set ARENA_CACHE to move it.", "muted")])


@command.command()
@_options.entry
@_options.dialect
@_options.gateway
@click.option("--engine", "engines", multiple=True, metavar="NAME", help="A grammar engine.")
@_options.python
@_options.adapters
def fetch(engines: tuple[str, ...], python: str | None, **flags: Any) -> int:
    """Download environments ahead of time, so that later commands need no network."""
    from arena.cli._progress import Progress
    from arena.commands.cache import fetch as build
    from arena.run.options import RunOptions

    return (
        0 if build(RunOptions.from_flags(**flags), engines, python, Progress()) else TRIALS_IN_ERROR
    )


@command.command()
@click.option("--all", "everything", is_flag=True, help="The pinned ones too.")
def prune(everything: bool) -> None:
    """Remove the environments that no adapter pins."""
    from arena.commands.cache import prune as remove

    removed = remove(everything=everything)
    say(f"Removed {len(removed)} environments. uv's downloads stay until `uv cache prune`.")
