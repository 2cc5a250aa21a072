from typing import Any

import click

from arena.cli import _options, _output
from arena.cli._output import say, status_of
from arena.engines import ENGINES
from arena.escaping import for_shell


class _WithACommand(click.Command):
    """A command that takes what follows `--` as the user's own command."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        end = arguments.index("--") if "--" in arguments else len(arguments)
        rest = super().parse_args(context, arguments[:end])
        context.params["command"] = tuple(arguments[end + 1 :])
        return rest


@click.command(cls=_WithACommand)
@click.argument("sources", nargs=-1, metavar="[SOURCE]... [-- COMMAND...]")
@_options.mcp
@click.option("--tool", metavar="NAME", help="Which one, from a file of several.")
@click.option(
    "--slot", type=click.Choice(["output", "tool"]),
    help="Default: tool for a tool's definition, else output.",
)  # fmt: skip
@click.option(
    "--provider", default="", metavar="NAME",
    help="Show what changes if the project's calls move to this provider. See `arena rules`.",
)  # fmt: skip
@_options.entry
@_options.dialect
@_options.model
@_options.stream
@_options.gateway
@click.option(
    "--engine", "engines", multiple=True, metavar="NAME",
    help=f"Also judge what is sent in a real grammar engine: {', '.join(ENGINES)}. "
    "The default dialect is then openai-chat.",
)  # fmt: skip
@click.option(
    "--example", "examples", multiple=True, metavar="JSON|FILE",
    help="A valid value, for a schema where none can be derived.",
)  # fmt: skip
@click.option(
    "--reply", "replies", multiple=True, metavar="TEXT|FILE",
    help="A reply that you saw in production, to be replayed as it is.",
)  # fmt: skip
@click.option(
    "--intended", multiple=True, metavar="JSON|FILE",
    help="What a correct repair of --reply gives. Without it, a repair is shown and not judged.",
)  # fmt: skip
@click.option(
    "--limit", type=click.IntRange(min=0), metavar="N",
    help="The most bad values for each type. Default: 40, and 6 for a project's own call.",
)  # fmt: skip
@click.option(
    "--case", metavar="ID", help="Print what happened in this case, in place of the whole answer."
)
@click.option("--save", metavar="PATH", help="Keep the derived arena: a .toml file, or a folder.")
@_options.fail_on
@_options.baseline
@_output.full
@_output.formats(*_output.FORMATS, *_output.OF_FINDINGS)
@_options.jobs
@_options.out
@click.option("--resume", is_flag=True, help="Run only what --out lacks, or has in error.")
@_options.python
@click.option(
    "--unconfined", is_flag=True,
    help="Run the project's functions on a system where arena cannot confine them.",
)  # fmt: skip
@click.option(
    "--env", type=click.Choice(["project", "pinned", "current"]), default="project",
    help="Where frameworks run. Default: your project's environment if it has them, else pins.",
)  # fmt: skip
@_options.no_cache
@_options.overrides
@_options.adapters
@_options.timeout
def command(
    sources: tuple[str, ...],
    baseline: str | None,
    write_baseline: str | None,
    case: str | None,
    full: bool,
    name: str,
    output: str | None,
    **options: Any,
) -> int:
    """Show what frameworks and providers do to your types and tools, and what to change.

    With no SOURCE, it runs the calls of the project in this folder against a simulated model, and
    exits with 1 on an error. COMMAND adds the calls of your own script or tests.

    SOURCE is a folder, module.py:Name, package.module:Name, schema.ts:Name, or a file of schemas
    or tools. Checking code imports it.
    """
    from arena.cli._progress import Progress
    from arena.commands.check import check
    from arena.commands.check_options import CheckOptions
    from arena.commands.gate import Gatekeeper
    from arena.findings import gate
    from arena.findings.of_run import findings_of
    from arena.project.sources import project_for
    from arena.run.options import RunOptions, take

    options["output"] = output
    own = take(CheckOptions, options)
    if write_baseline and (own.provider or (options["overrides"] and not sources)):
        raise click.UsageError("A baseline is of today's calls: leave out --provider and --with.")
    project = project_for(sources, own.python)
    gated = own.fail_on or project.settings.fail_on
    keeper = Gatekeeper(project, gated, baseline, write_baseline, say)
    with Progress() as progress:
        stored = check(
            sources,
            own,
            RunOptions.from_flags(**options, command=_options.command_line()),
            progress,
        )
    stored = keeper.on_run(stored)
    if output or name != "table":
        _output.report(stored, name, output, full=full)
    has_the_terminal = output or name == "table"
    if has_the_terminal and case:
        from arena.commands.show import of_a_case

        _output.show(of_a_case(stored, case, options["entries"]))
    elif has_the_terminal:
        _output.report(stored, "table", None, full=full)
    if output and name == "html":
        say(f"The evidence is in {output}.")
    else:
        say(f"The evidence, as a page: arena report {for_shell(stored.folder)} -o check.html")
    fail_on, found = stored.header.get("fail_on", []), findings_of(stored)
    findings, falls_short = found.findings, found.is_incomplete or bool(status_of(stored))
    status = gate.exit_status(findings, fail_on, is_incomplete=falls_short)
    if status == gate.FAILED:
        kinds = dict.fromkeys(each.kind for each in gate.failing(findings, fail_on))
        say(f"The gate fails on: {', '.join(kinds)}. To choose what fails it, use --fail-on.")
    elif status == gate.UNMEASURED:
        say("Not everything that was asked could be tested, so this is no pass.")
    return status
