from typing import TYPE_CHECKING

import click

from arena.cli import _options, _output
from arena.engines import ENGINES, SERVERS
from arena.providers import BOOKS, DEFAULT_BOOKS

if TYPE_CHECKING:
    from arena.model import Slot


@click.command("lint")
@click.argument("sources", metavar="[SCHEMA]...", nargs=-1)
@_options.mcp
@click.option(
    "--provider",
    "providers",
    metavar="P",
    multiple=True,
    help=f"{', '.join(BOOKS)}, or all. May be repeated. "
    f"Default: those up to {DEFAULT_BOOKS[-1]}. "
    f"A real grammar engine runs only when named: {', '.join(ENGINES)}; "
    f"or for an output format, {' or '.join(SERVERS)}.",
)
@click.option(
    "--model",
    default="",
    help="For the rules that hold for some models only. Default: the provider's usual model.",
)
@click.option(
    "--strict",
    is_flag=True,
    help="Judge it as sent with strict: true. A definition that says so needs no flag.",
)
@click.option(
    "--slot",
    type=click.Choice(["tool", "output"]),
    help="Sent as a tool's input, or as the output format. Default: what the definition is, "
    "and tool for a bare schema.",
)
@_options.python
@click.option("--fix", is_flag=True, help="Print a schema that the providers accept.")
@click.option("--full", is_flag=True, help="Show every note, place and schema.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@_output.formats("table", "markdown", "json", "junit", *_output.OF_FINDINGS)
@_options.fail_on
@_options.baseline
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
    name: str,
    output: str | None,
    fail_on: tuple[str, ...],
    baseline: str | None,
    write_baseline: str | None,
) -> int:
    """Would a provider accept this schema?

    SCHEMA is a JSON Schema, a tool definition, an MCP tools/list result, a request body, an OpenAPI
    document or a list of those, in JSON, YAML or Markdown; FILE#/pointer for a part of one;
    a folder, module.py:Name, package.module:Name or schema.ts:Name for your own code; or - for
    standard input.
    Exits with 1 if a provider refuses it, unless --fail-on names something else.
    """
    from arena.commands.gate import Gatekeeper
    from arena.commands.lint import lint
    from arena.findings import gate
    from arena.project.sources import project_for
    from arena.report.formats import terminal
    from arena.report.lint import document, fixed

    if not (sources or mcp):
        raise click.UsageError("Missing argument 'SCHEMA...', or --mcp.")
    if fix and (baseline or write_baseline):
        raise click.UsageError("A baseline is of the schemas as they are: leave out --fix.")
    keeper = Gatekeeper(
        project_for(sources, python), fail_on, "" if fix else baseline, write_baseline, _output.say
    )
    results = lint(
        sources, providers, strict=strict, slot=slot, fix=fix, python=python, model=model, mcp=mcp
    )
    found, changes = keeper.on_lint(results)
    status = gate.exit_status([*found.findings, *changes.unused], fail_on or ["error"])
    name = "json" if as_json else name
    source = click.get_current_context().get_parameter_source("name")
    if fix and not as_json and source is click.core.ParameterSource.DEFAULT:
        _output.deliver(fixed.schemas(found), output)  # alone, so that they can be redirected
        _output.say(terminal.render(fixed.document(found, full=full)).rstrip())
        return status
    if output or name != "table":
        from arena.report.export import of_lint

        failed, line = status == gate.FAILED, _options.command_line()
        _output.deliver(of_lint(found, changes, name, line, full=full, failed=failed), output)
    if output or name == "table":
        _output.show(document(found, changes, full=full))
    return status
