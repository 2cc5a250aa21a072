"""One trial's traffic: its recorder, what that recorded, and how long the entry has been silent."""

import asyncio
import time

from arena import dialects
from arena.bodies import Body
from arena.dialects.neutral import Request, Response
from arena.model import CALL_CAP, Exchange, Hop, Trial
from arena.server import mcp
from arena.server.http import HttpRequest
from arena.server.parameters import with_parameters
from arena.server.recorder import CallCap, Recorder, Responder, not_served
from arena.server.relay import Forward, Relay

_CAP = CallCap(CALL_CAP, f"This trial has used its {CALL_CAP} calls.")


class NotRunError(Exception):
    """The trial's target has been stopped, or the run has used its calls."""


class Conversation:
    """Answers and records the requests of one trial, through a gateway if it has one."""

    def __init__(self, trial: Trial, responder: Responder, gateway: Forward | None = None) -> None:
        self._trial, target = trial, trial.target
        has_parameters = target.is_live or target.parameters or trial.case.parameters
        self.exchanges: list[Exchange] = []
        self.recorder = Recorder(
            responder,
            [dialects.BY_NAME[target.dialect]],
            record=lambda exchange, _: self.exchanges.append(exchange),
            cap=_CAP,
            rewrite=self._with_parameters if has_parameters else None,
            is_scripted=target.is_scripted,
        )
        self._relay = Relay(target, gateway, self.recorder, _CAP) if gateway else None
        self._entry_recorder = self._relay.recorder if self._relay else self.recorder
        uses_mcp = trial.case.tools and trial.entry.tools_in(trial.case) == "mcp"
        self.mcp = mcp.McpStandIn(trial.case.tools) if uses_mcp else None
        self.will_not_stop = False  # the entry keeps asking, although every request is refused
        self._in_flight = 0
        self._last_heard = time.monotonic()

    @property
    def error(self) -> str | None:
        """Why the server failed the trial. An unserved GET counts only if no call was made."""
        for recorder in (self._entry_recorder, self.recorder):
            if recorder.error:
                return recorder.error
            for route in reversed(recorder.unserved):
                if route.startswith("POST") or not recorder.calls:  # perhaps in another dialect
                    return not_served(route)
        return None

    @property
    def hops(self) -> tuple[Hop, ...]:
        return tuple(self._relay.hops) if self._relay else ()

    @property
    def quiet_seconds(self) -> float:
        """The seconds since the entry's last model call, or 0 while it waits for a reply."""
        return 0.0 if self._in_flight else time.monotonic() - self._last_heard

    def discount_silence(self, seconds: float) -> None:
        """Takes time that was not the entry's doing off how long it has been silent."""
        self._last_heard = min(self._last_heard + seconds, time.monotonic())

    async def respond(self, http: HttpRequest) -> Response:
        if self.mcp and http.path == mcp.PATH:
            response = self.mcp.respond(http)
            self.recorder.tool_has_run = bool(self.mcp.runs)
            return response
        calls_before = self._entry_recorder.calls
        if calls_before >= 2 * CALL_CAP:
            self.will_not_stop = True
            await asyncio.Event().wait()  # until the worker is ended, so the record is the same
        self._in_flight += 1
        try:
            return await self._entry_recorder.respond(http)
        finally:
            self._in_flight -= 1
            if self._entry_recorder.calls > calls_before:
                self._last_heard = time.monotonic()

    def _with_parameters(self, request: Request, body: Body) -> Body:
        has_replied = any(exchange.status == 200 for exchange in self.exchanges)
        return with_parameters(self._trial, request, body, has_replied=has_replied)
