"""A process of the user's that lives through many runs of an audit: a service, or pytest."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from typing import Any

from arena import processes
from arena.errors import Problem, StoppedError
from arena.generate.places import Places
from arena.model import Json
from arena.run import watch
from arena.run.application import (
    Application,
    Ending,
    Ran,
    Scenario,
    Session,
    Switchboard,
    observed,
)
from arena.run.egress import Egress
from arena.server.guard import secrets_of

LINES_SHOWN = 12


class Resident(ABC):
    """Starts the process at the first run, and again whenever it cannot serve the next."""

    def __init__(
        self, app: Application, board: Switchboard, way_out: Egress, examples: Sequence[Json]
    ) -> None:
        self.app, self.board, self._way_out, self._examples = app, board, way_out, examples
        self.starts = 0
        self.exits = AsyncExitStack()  # of all that belongs to the present process
        self._is_fit = False

    @abstractmethod
    async def scenarios(self) -> Sequence[Scenario]: ...

    @abstractmethod
    async def _start(self) -> None:
        """Calls `launch`, and returns once the process is ready."""

    async def launch(
        self, command: Sequence[str], variables: Mapping[str, str], **pipes: Any
    ) -> None:
        self.children = await self.exits.enter_async_context(processes.Children())
        self.log = self.children.scratch / "log"
        with self.log.open("ab") as log:
            streams = {"stdin": asyncio.subprocess.DEVNULL, "stdout": log, "stderr": log} | pipes
            try:
                self.process = await self.children.start(
                    *self._way_out.wrap(command),
                    env={**self._way_out.variables, **processes.UNBUFFERED, **variables},
                    **streams,
                )
            except OSError as error:
                raise self.app.users_command.cannot_start(error) from None
        # While it lives, a worker that has left the group is still known as its descendant.
        self.exits.push_async_callback(processes.end, self.process)

    async def ready(self) -> bool:
        """Sees that a process is ready, and returns whether it is a new one."""
        if self._is_fit and self.process.returncode is None:
            return False
        await self.exits.aclose()
        self.board.begin(Places(self._examples))  # for what it asks as it starts
        await self._start()
        self.starts, self._is_fit = self.starts + 1, True
        return True

    def scenario(self, once: Callable[[Session], Awaitable[Ending]], test: str = "") -> Scenario:
        async def run(places: Places, case_id: str | None, caps: Mapping[str, int]) -> Ran:
            is_new = await self.ready()
            watch.taken(self.log)
            session = self.board.begin(places, case_id, caps)
            ran = await observed(self.app, session, once(session))
            # An old process may have answered from its cache. One that was cut short is still busy.
            was_cached = bool(case_id and not is_new and not session.model.served_the_fault)
            self._is_fit = not (was_cached or ran.whole.capped or ran.whole.hung)
            return await run(places, case_id, caps) if was_cached else ran

        return Scenario(run, test)

    def cannot_start(self, what: str, fix: str) -> StoppedError:
        if refused := ", ".join(self.board.session.gate.refused):
            fix += f" It was refused {refused}: see --allow-host."
        return stopped(what, fix, secrets_of().out_of_text(watch.text_of(self.log)))


def stopped(what: str, fix: str, output: str = "") -> StoppedError:
    """The error for an audit that cannot go on, with the end of the application's output."""
    if lines := output.splitlines()[-LINES_SHOWN:]:
        fix += "".join(["\n  Its last output:", *(f"\n    {line[:200]}" for line in lines)])
    return StoppedError(Problem(what, fix))
