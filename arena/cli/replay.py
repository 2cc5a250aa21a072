from typing import Any

import click

from arena.cli import _options, _output
from arena.cli._output import say, show, status_of
from arena.escaping import for_shell


@click.command()
@click.argument("source", metavar="RUN")
@_options.entry
@_options.case
@_options.dialect
@_options.stream
@_options.jobs
@_options.out
@_options.resume
@_options.env
@_options.overrides
@_options.adapters
@_options.timeout
@_options.brief
@_output.full
def command(source: str, brief: bool, full: bool, **options: Any) -> int:
    """Replay a live run's replies through any entry, offline.

    It needs no key and costs nothing. The dialect is the recorded one unless --dialect names some.
    """
    from arena.cli._progress import Progress
    from arena.commands.replay import replay
    from arena.report.summary import for_a_terminal
    from arena.run.options import RunOptions

    with Progress() as progress:
        stored = replay(
            source, RunOptions.from_flags(**options, command=_options.command_line()), progress
        )
    show(for_a_terminal(stored, brief=brief, full=full))
    say(f"\nA cell's evidence:  arena show {for_shell(stored.folder)} ENTRY CASE")
    return status_of(stored)
