"""`arena serve`: the scripted provider, for an application in any language."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from arena.bodies import Body, for_display
from arena.errors import bad_input, suggest
from arena.load.arenas import load_arena
from arena.model import CLOSING_ANSWER, Call, Exchange, Json, Turn
from arena.project.layout import find_project
from arena.server.control import ControlledProvider
from arena.server.local import LocalProvider


@contextmanager
def serve(
    replies: Sequence[str | Turn],
    *,
    enforcing: bool,
    output_tool: str | None,
    port: int,
    log: Callable[[str], None],
) -> Iterator[LocalProvider]:
    """Listens for as long as the block lasts. `log` gets each exchange as a line of JSON."""
    provider = ControlledProvider(
        *replies,
        enforcing=enforcing,
        output_tool=output_tool,
        max_calls=None,
        port=port,
        hosts=find_project().settings.hosts,
        on_exchange=lambda exchange: log(_log_line(exchange)),
    )
    with ExitStack() as stack:
        try:
            stack.enter_context(provider)
        except OSError as error:
            raise bad_input(f"cannot listen: {error.strerror}", "choose another --port.") from None
        yield provider


def turns_of(source: str, name: str | None) -> list[Turn]:
    """The turns of the arena's case with that name, or else of its first."""
    cases = {case.id: case for case in load_arena(source).cases}
    if name is not None and name not in cases:
        raise bad_input(f'unknown case "{name}"', suggest(name, cases))
    case = cases[name or next(iter(cases))]
    if case.slot == "output":
        return list(case.turns)
    return [*(_as_call(turn, case.tools[0].name) for turn in case.turns), Turn(CLOSING_ANSWER)]


def _as_call(turn: Turn, tool: str) -> Turn:
    """The turn with its answer as the arguments of a call to the tool under test."""
    if turn.answer is None:
        return turn
    return replace(turn, answer=None, calls=(*turn.calls, Call(tool, turn.answer)))


def _log_line(exchange: Exchange) -> str:
    request, reply = _parsed(exchange.request), _parsed(exchange.reply)
    line = {"path": exchange.path, "request": request, "status": exchange.status, "reply": reply}
    return json.dumps(line | ({"provider": exchange.provider} if exchange.provider else {}))


def _parsed(body: Body) -> Json:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return for_display(body)
