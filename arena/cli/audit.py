from typing import Any

import click

from arena.cli import _options, _output
from arena.cli._output import say, status_of
from arena.escaping import for_shell


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option(
    "--server", metavar="COMMAND",
    help="Start this service once. What follows -- is then the request to it.",
)  # fmt: skip
@click.option("--pytest", "is_pytest", is_flag=True, hidden=True)  # for `pytest --arena-audit`
@click.option(
    "--example", "examples", multiple=True, metavar="JSON|FILE",
    help="A valid reply, where your own checks refuse a derived one. The last stands for the "
    "schema of a request that has none. Default: `examples` of the project's settings.",
)  # fmt: skip
@click.option(
    "--call-tool", "call_tools", multiple=True, metavar="NAME",
    help="Let the model call this tool, with good and bad arguments. Its real code runs.",
)  # fmt: skip
@click.option(
    "--output-tool", "output_tools", multiple=True, metavar="NAME",
    help="This tool, or glob, has no code of its own and only takes the answer.",
)  # fmt: skip
@click.option(
    "--watch", multiple=True, metavar="PATH",
    help="Look for bad values in this file, folder or glob too.",
)  # fmt: skip
@click.option(
    "--allow-host", "allow_hosts", multiple=True, metavar="HOST",
    help="Let the command reach this HOST, HOST:PORT or HOST:*. Others are refused.",
)  # fmt: skip
@click.option("--stdin", metavar="FILE", help="What each run reads. Default: nothing.")
@click.option(
    "--fault", "faults", multiple=True, metavar="GLOB",
    help="Faults to try, such as cut-off or 'Order:missing-*'. Default: all.",
)  # fmt: skip
@click.option(
    "--replay", metavar="FAULT",
    help="Run the command once with this fault, in your terminal and with no time limit.",
)  # fmt: skip
@click.option(
    "--limit", type=click.IntRange(min=0), default=24, metavar="N",
    help="The most runs with a fault, for each place. Each sort comes once first. Default: 24.",
)  # fmt: skip
@click.option(
    "--jobs", type=click.IntRange(min=1), default=1, metavar="N",
    help="Runs of a command at once. Default: 1.",
)  # fmt: skip
@click.option(
    "--timeout", type=click.FloatRange(min=0, min_open=True), default=60.0, metavar="SECONDS",
    help="For one run of the command. Default: 60.",
)  # fmt: skip
@_options.fail_on
@_options.baseline
@_output.full
@_output.formats(*_output.FORMATS, *_output.OF_FINDINGS)
@_options.out
def command(
    replay: str | None,
    fail_on: tuple[str, ...],
    baseline: str | None,
    write_baseline: str | None,
    full: bool,
    name: str,
    output: str | None,
    **options: Any,
) -> int:
    """Show what your application does when the model gets it wrong.

    COMMAND runs unmodified against a simulated model: first with valid replies, and then again for
    each bad one. It needs no key. Exits with 1 on an error, and with 3 if nothing could be told.
    """
    from dataclasses import fields

    from arena.commands import audit
    from arena.commands.gate import Gatekeeper
    from arena.files import shown
    from arena.findings.gate import exit_status
    from arena.findings.of_run import findings_of
    from arena.processes.command import words_of
    from arena.project.layout import find_project
    from arena.run.application import Application

    project, server = find_project(), options["server"]
    options["hosts"] = project.settings.hosts
    options["server"] = () if server is None else words_of(server, "--server")
    options["project_examples"] = [shown(str(project.root / f)) for f in project.settings.examples]
    app = Application(**{field.name: options.pop(field.name) for field in fields(Application)})
    own = audit.AuditOptions(**options, command_line=_options.command_line())
    if replay:
        return audit.replay(app, own, replay, say)
    keeper = Gatekeeper(project, fail_on, baseline, write_baseline, say)
    stored = keeper.on_run(audit.audit(app, own, say))
    _output.report(stored, name, output, full=full)
    if output:
        _output.report(stored, "table", None, full=full)
    folder, found = for_shell(stored.folder), findings_of(stored)
    places = found.audit.places if found.audit else []
    tried = [each.case.id for place in places for each in (*place.faults, place.sent)]
    say(f"\nOne run's requests and output:  arena show {folder} {audit.ENTRY} {tried[0]}")
    say(f"As a page:                      arena report {folder} -o audit.html")
    # From outside, the fate of some faults cannot be told. Only a gate that was asked for minds.
    gated = [each for each in found.findings if fail_on or not each.unmeasured]
    is_incomplete = found.is_incomplete or bool(status_of(stored))
    return exit_status(gated, fail_on or ["error"], is_incomplete=is_incomplete)
