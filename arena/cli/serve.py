import json
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from arena.cli._output import say
from arena.errors import bad_input, suggest

if TYPE_CHECKING:
    from arena.model import Exchange, Turn


@click.command()
@click.argument("arena", default="schema_violation")
@click.option("--case", help="Serve this case's replies. Default: the arena's first.")
@click.option("--reply", "replies", multiple=True, help="Serve these, in order, and no arena's.")
@click.option("--provider", type=click.Choice(["mock", "mock-enforcing"]), default="mock")
@click.option("--output-tool", metavar="NAME", help="Answer through this tool where it is offered.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: a free one.")
def command(
    arena: str,
    case: str | None,
    replies: tuple[str, ...],
    provider: str,
    output_tool: str | None,
    port: int,
) -> None:
    """Serve the scripted provider to your own application.

    The last reply repeats. Each exchange goes to stdout as a line of JSON.
    """
    from arena.provider.local import LocalProvider

    local = LocalProvider(
        *(replies or _turns(arena, case)),
        enforcing=provider != "mock",
        output_tool=output_tool,
        max_calls=None,
        keeps_log=False,
        port=port,
        on_exchange=_log,
    )
    try:
        with suppress(KeyboardInterrupt), local:
            say("A simulated model is listening. Ctrl-C stops it. To point the SDKs at it:")
            say("\n".join(f"export {name}={value}" for name, value in local.environment.items()))
            threading.Event().wait()
    except OSError as error:
        raise bad_input(f"cannot listen: {error.strerror}", "choose another --port.") from None


def _turns(source: str, name: str | None) -> "tuple[Turn, ...]":
    from dataclasses import replace

    from arena.load.arenas import load_arena
    from arena.model import CLOSING_ANSWER, Call, Turn

    cases = {case.id: case for case in load_arena(source).cases}
    if name is not None and name not in cases:
        raise bad_input(f'unknown case "{name}"', suggest(name, cases))
    case = cases[name or next(iter(cases))]
    if case.slot == "output":
        return case.turns
    tool = case.tools[0].name
    calls = (
        replace(t, answer=None, calls=(*t.calls, Call(tool, t.answer)))
        if t.answer is not None
        else t
        for t in case.turns
    )
    return (*calls, Turn(CLOSING_ANSWER))


def _log(exchange: "Exchange") -> None:
    line = {name: getattr(exchange, name) for name in ("path", "request", "status", "reply")}
    for name in ("request", "reply"):
        with suppress(ValueError):
            line[name] = json.loads(line[name])
    click.echo(json.dumps(line))
