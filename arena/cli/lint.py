import json
from typing import TYPE_CHECKING

import click

from arena.cli import FAILED, _options
from arena.dialects import DEFAULT_PROVIDERS, PROVIDERS
from arena.engines import ENGINES

if TYPE_CHECKING:
    from arena.analysis.lint import Linted
    from arena.model import Slot


@click.command("lint")
@click.argument("sources", metavar="[SCHEMA]...", nargs=-1)
@_options.mcp
@click.option(
    "--provider",
    "providers",
    metavar="P",
    multiple=True,
    help=f"{', '.join(PROVIDERS)}, or all. May be repeated. "
    f"Default: those up to {DEFAULT_PROVIDERS[-1]}. "
    f"A real grammar engine runs only when named: {', '.join(ENGINES)}.",
)
@click.option("--model", default="", help="For the rules that hold for some models only.")
@click.option("--strict", is_flag=True, help="As sent with strict: true.")
@click.option(
    "--slot",
    type=click.Choice(["tool", "output"]),
    help="Sent as a tool's input (the default), or as the output format.",
)
@_options.python
@click.option("--fix", is_flag=True, help="Print a schema that the providers accept.")
@click.option("--full", is_flag=True, help="Show every note, place and schema.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(
    sources: tuple[str, ...],
    mcp: tuple[str, ...],
    providers: tuple[str, ...],
    model: str,
    strict: bool,
    slot: "Slot | None",
    python: str | None,
    fix: bool,
    full: bool,
    as_json: bool,
) -> int:
    """Would a provider accept this schema?

    SCHEMA is a JSON Schema, a tool definition, an MCP tools/list result, a request body, an OpenAPI
    document or a list of those, in JSON, YAML or Markdown; FILE#/pointer for a part of one;
    a folder, module.py:Name, package.module:Name or schema.ts:Name for your own code; or - for
    standard input.
    Exits with 1 if a provider refuses it.
    """
    from arena.cli._output import show, show_json
    from arena.commands.lint import lint
    from arena.report.lint import data, document

    if not (sources or mcp):
        raise click.UsageError("Missing argument 'SCHEMA...', or --mcp.")
    results = lint(
        sources, providers, strict=strict, slot=slot, fix=fix, python=python, model=model, mcp=mcp
    )
    if as_json:
        show_json(data.as_json(results))
    elif fix:
        _show_fixed(results, full)
    else:
        show(document(results, full=full))
    return FAILED if any(result.failed for result in results) else 0


def _show_fixed(results: "list[Linted]", full: bool) -> None:
    """The schemas alone go to stdout, so that they can be redirected to a file."""
    from arena.cli._output import say, show_json
    from arena.report.formats.terminal import render
    from arena.report.lint import fixed

    if len(results) == 1:
        show_json(results[0].named.schema)
    else:
        for result in results:
            click.echo(json.dumps(fixed.definition(result)))
    say(render(fixed.document(results, full=full)).rstrip())
