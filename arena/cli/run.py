from typing import Any

import click

from arena.cli import _options, _output
from arena.cli._output import say, show, status_of
from arena.escaping import for_shell


@click.command()
@click.argument("arenas", nargs=-1, metavar="[ARENA]...")
@_options.entry
@_options.case
@_options.provider
@_options.dialect
@_options.model
@_options.stream
@_options.gateway
@click.option(
    "--engine", "engines", multiple=True, metavar="NAME",
    help="Print what a real grammar engine does with each schema, in place of the scorecard.",
)  # fmt: skip
@click.option("--repeats", type=click.IntRange(min=1), metavar="N", help="Trials for each cell.")
@_options.jobs
@_options.out
@_options.resume
@click.option("--shard", metavar="I/N", help="Run one of N parts. `arena merge` joins them.")
@click.option("--shuffle", type=int, metavar="SEED", help="Run the trials in a random order.")
@_options.env
@_options.overrides
@_options.adapters
@_options.timeout
@click.option(
    "--max-memory", type=click.IntRange(min=1), default=2048, metavar="MB",
    help="A worker past this has hung. Default: 2048.",
)  # fmt: skip
@_options.live
@click.option("--dry-run", is_flag=True, help="Count the requests, and send none. It needs no key.")
@_options.brief
@_output.full
def command(arenas: tuple[str, ...], brief: bool, full: bool, dry_run: bool, **options: Any) -> int:
    """Run arenas, and print the scorecard.

    ARENA is an id from `arena list`, or a path. Default: schema_violation.
    """
    from arena.cli._progress import Progress
    from arena.run.engine import run
    from arena.run.options import RunOptions

    sources = arenas or ("schema_violation",)
    if engines := options.pop("engines"):
        from arena.commands.engines import check_has_schemas, chosen

        engines = chosen(engines)
        check_has_schemas(sources)
    settings = RunOptions.from_flags(**options, command=_options.command_line())
    with Progress() as progress:
        if dry_run:
            from arena.commands.dry_run import estimates
            from arena.report.dry_run import document

            show(document(estimates(sources, settings, progress), settings.live.max_calls))
            return 0
        stored = run(sources, settings, progress)
    if engines:
        from arena.commands.engines import verdicts

        show(verdicts(stored, engines))
        return status_of(stored)
    from arena.report.show import verdict  # late, so that the workers start sooner
    from arena.report.summary import for_a_terminal

    told = for_a_terminal(stored, brief=brief, full=full)
    if options["cases"] and stored.outcomes.total() == 1 and not brief:
        told += verdict(stored, next(stored.rows()))
    show(told)
    say(f"\nOne case's evidence:  arena show {for_shell(stored.folder)} ID CASE")
    if brief:
        say(f"What went wrong:      arena report {for_shell(stored.folder)}")
    else:
        say(f"The scorecard alone:  arena report {for_shell(stored.folder)} --brief")
    return status_of(stored)
