from typing import Any

import click

from arena.cli import FAILED, _options
from arena.cli._output import say, show
from arena.escaping import for_shell


@click.group()
def command() -> None:
    """Write, test and pin adapters."""


@command.command()
@click.argument("name")
@click.option("--package", help="The framework's name on PyPI, or on npm.")
@click.option(
    "--runtime",
    type=click.Choice(["python", "node"]),
    default="python",
    help="node for a JavaScript framework. Default: python.",
)
def new(name: str, package: str | None, runtime: str) -> None:
    """Write adapters/NAME, which already runs."""
    from arena.commands.scaffold import scaffold
    from arena.runtimes import RUNTIMES

    click.echo(scaffold(name, package, runtime))
    file = RUNTIMES[runtime].adapter_file
    say(f"Next: edit {file}, then `arena adapter test {name}` and `arena adapter pin {name}`.")


@command.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--all", "everything", is_flag=True, help="Every adapter.")
@_options.dialect
@_options.jobs
@_options.out
@_options.env
@_options.overrides
@_options.adapters
@_options.timeout
def test(names: tuple[str, ...], everything: bool, **options: Any) -> int:
    """Run the conformance suite.

    NAME is an adapter, its folder, or a glob of entries. Default: the core ones and your own.
    """
    from arena.cli._progress import Progress
    from arena.commands.conformance import conformance
    from arena.report.conformance import document
    from arena.run.options import RunOptions

    with Progress() as progress:
        settings = RunOptions.from_flags(**options, command=_options.command_line())
        result = conformance(["*"] if everything else names, settings, progress)
    show(document(result.findings))
    if not result.passed:
        folder = for_shell(result.run.folder)
        say(f"\nA failure's evidence: arena show {folder} ENTRY CASE --dialect D")
    return 0 if result.passed else FAILED


@command.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@_options.adapters
def pin(names: tuple[str, ...], adapters: tuple[str, ...]) -> None:
    """Pin adapters to their newest releases. Default: all of this project's."""
    from arena.commands.pin import pin as refresh
    from arena.report.document import Table

    rows = [
        (name, "\n".join(moved) or "nothing") for name, moved in refresh(names, adapters).items()
    ]
    show([Table(("adapter", "moved"), rows)])
