import threading
from contextlib import suppress

import click

from arena.cli._output import say


@click.command()
@click.argument("arena", default="schema_violation")
@click.option("--case", help="Serve this case's replies. Default: the arena's first.")
@click.option("--reply", "replies", multiple=True, help="Serve these, in order, and no arena's.")
@click.option(
    "--valid", is_flag=True, help="Serve no script: answer each schema with a valid value."
)
@click.option(
    "--provider",
    type=click.Choice(["mock", "mock-enforcing"]),
    default="mock",
    help="mock-enforcing refuses what the real provider would. Default: mock.",
)
@click.option("--output-tool", metavar="NAME", help="Answer through this tool where it is offered.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: a free one."
)
def command(
    arena: str,
    case: str | None,
    replies: tuple[str, ...],
    valid: bool,
    provider: str,
    output_tool: str | None,
    port: int,
) -> None:
    """Serve the scripted provider to your own application.

    The last reply repeats. Each exchange goes to stdout as a line of JSON. A test can set the
    script, and read the requests, through the routes under /arena/.
    """
    from arena.commands.serve import serve, turns_of
    from arena.server.guard import stand_in_keys

    if valid and (replies or case):
        raise click.UsageError("--valid serves no script. Leave out --reply and --case.")
    script = () if valid else replies or turns_of(arena, case)
    server = serve(
        script, enforcing=provider != "mock", output_tool=output_tool, port=port, log=click.echo
    )
    with suppress(KeyboardInterrupt), server as local:
        if not (valid or replies or case):
            say(f"It serves a case of {arena}. For valid answers to your own schemas, add --valid.")
        say("A simulated model is listening. Ctrl-C stops it. To point the SDKs at it:")
        variables = stand_in_keys() | local.environment  # another shell may hold other keys
        say("\n".join(f"export {name}={value}" for name, value in variables.items()))
        threading.Event().wait()
