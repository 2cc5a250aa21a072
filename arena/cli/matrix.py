from typing import Any

import click

from arena.cli import FAILED, _options
from arena.cli._output import say, show, status_of
from arena.escaping import for_shell

MOST_CHANGES = 40  # shown for one file


@click.command()
@click.option("--check", is_flag=True, help="Write nothing. Exit with 1 if the files are stale.")
@click.option("--core", is_flag=True, help="Only the core entries and your own.")
@click.option("--entry", "entries", multiple=True, metavar="GLOB", help="Only these entries.")
@click.option("--engines", is_flag=True, help="Only the table of grammar engines.")
@click.option("--from", "source", metavar="RUN", help="Use a stored run of the matrix.")
@click.option("--shard", metavar="I/N", help="Only run one of N parts, for `arena merge`.")
@click.option("--shuffle", type=int, metavar="SEED", help="Run the trials in a random order.")
@click.option("--resume", is_flag=True, help="Run only what --out lacks, or has in error.")
@_options.out
@_options.no_cache
@_options.jobs
@_options.timeout
def command(check: bool, core: bool, engines: bool, source: str | None, **options: Any) -> int:
    """Regenerate the feature matrix from a keyless run.

    Writes docs/feature-matrix.md, its JSON and its picture, and the marked table of README.md.
    Rows of entries that were not run are kept.
    """
    from arena.cli._progress import Progress
    from arena.commands import matrix
    from arena.report.document import CodeBlock, Document, Heading, Paragraph
    from arena.run.options import RunOptions
    from arena.store.reader import Run

    if engines:
        if core or source or any(options[name] for name in ("entries", "shard", "out", "resume")):
            raise click.UsageError("--engines runs no framework, so it goes with --check alone.")
        return _engine_table(check)
    if source and (core or any(options[name] for name in ("entries", "shard", "out", "resume"))):
        raise click.UsageError("--from runs nothing, so it goes with --check alone.")
    if options["shard"] and check:
        raise click.UsageError("a shard cannot be checked. Merge them, then use --check --from.")
    if core and options["entries"]:
        raise click.UsageError("give --core or --entry, not both.")
    matrix.read_records()  # a damaged file is refused before minutes are spent
    if source:
        run = Run(source)
    else:
        options["entries"] = options["entries"] or (() if core else ("*",))
        with Progress() as progress:
            settings = RunOptions.from_flags(**options, command=_options.command_line())
            run = matrix.run_matrix(settings, progress)
        say(f"The run is in {run.folder}.")
        if options["shard"]:
            return status_of(run)
    files = matrix.files_from(run)
    stale = matrix.stale(files)
    if not check:
        matrix.write({path: files[path] for path in stale})
    document: Document = [] if stale else [Paragraph("The feature matrix is current.")]
    for path, changes in stale.items():
        more = [f"and {len(changes) - MOST_CHANGES} more"] if changes[MOST_CHANGES:] else []
        title = f"{path} is stale" if check else f"Wrote {path}"
        document += [Heading(title), CodeBlock("\n".join(changes[:MOST_CHANGES] + more))]
    show(document)
    if check and stale:
        say(f"To update it: arena matrix --from {for_shell(run.folder)}")
    return FAILED if check and stale else 0


def _engine_table(check: bool) -> int:
    from arena.commands import engine_table, matrix

    files = {engine_table.PAGE: engine_table.page()}
    if not (stale := matrix.stale(files)):
        say(f"{engine_table.PAGE} is current.")
    elif check:
        say("\n".join(stale[engine_table.PAGE][:MOST_CHANGES]))
        say(f"{engine_table.PAGE} is stale. To update it: arena matrix --engines")
        return FAILED
    else:
        matrix.write(files)
        say(f"Wrote {engine_table.PAGE}")
    return 0
