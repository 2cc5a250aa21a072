import json
from typing import TYPE_CHECKING

import click

from arena.cli import FAILED
from arena.dialects import RULE_BOOKS

if TYPE_CHECKING:
    from arena.model import Slot
    from arena.report.lint import Linted


@click.command("lint")
@click.argument("sources", metavar="SCHEMA...", nargs=-1, required=True)
@click.option(
    "--provider",
    "providers",
    metavar="P",
    multiple=True,
    help=f"{', '.join(RULE_BOOKS)}, moonshot or compatible. May be repeated. Default: all.",
)
@click.option("--strict", is_flag=True, help="As sent with strict: true.")
@click.option(
    "--slot",
    type=click.Choice(["tool", "output"]),
    help="Sent as a tool's input (the default), or as the output format.",
)
@click.option("--fix", is_flag=True, help="Print a schema that the providers accept.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(
    sources: tuple[str, ...],
    providers: tuple[str, ...],
    strict: bool,
    slot: "Slot | None",
    fix: bool,
    as_json: bool,
) -> int:
    """Would a provider accept this schema?

    SCHEMA is a JSON Schema, a tool definition, an MCP tools/list result, a request body, an OpenAPI
    document or a list of those, in JSON, YAML or Markdown; FILE#/pointer for a part of one;
    module.py:Class for a Pydantic model; or - for standard input.
    Exits with 1 if a provider refuses it.
    """
    from arena.cli._output import show, show_json
    from arena.commands.lint import lint
    from arena.report import lint as report

    results = lint(sources, providers, strict=strict, slot=slot, fix=fix)
    if as_json:
        show_json(report.as_json(results))
    elif fix:
        _show_fixed(results)
    else:
        show(report.document(results))
    return FAILED if any(result.failed for result in results) else 0


def _show_fixed(results: "list[Linted]") -> None:
    """The schemas alone go to stdout, so that they can be redirected to a file."""
    from arena.cli._output import say, show_json
    from arena.report import lint as report
    from arena.report.formats.terminal import render

    if len(results) == 1:
        show_json(results[0].named.schema)
    else:
        for result in results:
            click.echo(json.dumps(report.fixed_definition(result)))
    say(render(report.fix_document(results)).rstrip())
