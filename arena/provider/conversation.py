"""One trial's traffic: who answers it, and the record of what passed."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from arena import dialects
from arena.dialects.neutral import CannotCarryError, Dialect, MalformedError, Request, Response
from arena.model import CALL_CAP, Exchange, Finish, Trial
from arena.provider.counting import token_count
from arena.provider.server import NOT_FOUND, HttpRequest


@dataclass(frozen=True)
class Incoming:
    path: str
    body: str
    headers: Mapping[str, str]
    dialect: Dialect
    request: Request


@dataclass(frozen=True)
class Answered:
    """A response, and what `Exchange` records about it."""

    response: Response
    answer: str | None = None
    finish: Finish = "stop"
    irregular: bool = False
    constrained: bool = False
    local: bool = False
    seconds: float | None = None  # the endpoint's own time, without waits and retries
    instead: Response | None = None  # what the entry gets, when `response` is only for the record


class NotRunError(Exception):
    """The trial's target has been stopped, or the run has used its calls."""


class Responder(Protocol):
    async def __call__(self, incoming: Incoming, conversation: "Conversation") -> Answered:
        """May raise `CannotCarryError`, set `conversation.error`, or record retries of its own."""


@dataclass
class Conversation:
    trial: Trial
    responder: Responder
    exchanges: list[Exchange] = field(default_factory=list)
    error: str | None = None
    unsupported: str | None = None
    gave_up: bool = False  # the entry hung up while a live endpoint still owed it a reply
    calls: int = 0
    _owed: int = 0
    _asked_for_more: bool = False  # than the provider has, before any model call
    _last_heard: float = field(default_factory=time.monotonic)

    @property
    def quiet_seconds(self) -> float:
        """How long the framework has been silent while the provider owed it nothing."""
        return 0.0 if self._owed else time.monotonic() - self._last_heard

    def excuse(self, seconds: float) -> None:
        """That much of the silence was not the framework's doing."""
        self._last_heard = min(self._last_heard + seconds, time.monotonic())

    @property
    def will_not_stop(self) -> bool:
        """The framework keeps asking, although every request is refused."""
        return self.calls > 2 * CALL_CAP

    async def respond(self, http: HttpRequest) -> Response:
        target, path, headers = self.trial.target, http.path, http.headers
        if http.unreadable:
            self.error = _unreadable(http.unreadable)
            return dialects.BY_NAME[target.dialect].write_error(400, self.error)
        if http.method != "POST":
            if not (self.calls or self.error):
                self._asked_for_more = True
                self.error = f"the local provider does not serve {http.method} {path}"
            return NOT_FOUND
        body = http.body.decode(errors="replace")
        if counted := token_count(path, body):
            return counted
        if self._asked_for_more:  # and the entry did without it
            self._asked_for_more, self.error = False, None
        if target.is_live or target.parameters or self.trial.case.parameters:
            from arena.live.parameters import shaped

            has_replied = any(exchange.status == 200 for exchange in self.exchanges)
            body = shaped(self.trial, path, body, has_replied=has_replied)
        self.calls += 1
        if self.will_not_stop:
            await asyncio.Event().wait()  # until the worker is ended, so the record is the same
        started = time.monotonic()
        self._owed += 1
        try:
            answered = await self._answer(path, body, headers)
        finally:
            self._owed -= 1
            self._last_heard = time.monotonic()
        response = answered.response
        self.exchanges.append(
            Exchange(
                path,
                body,
                response.status,
                response.body,
                answered.answer,
                answered.finish,
                answered.irregular,
                answered.constrained,
                seconds=round(answered.seconds or self._last_heard - started, 4),
                local=answered.local,
            )
        )
        return answered.instead or response

    async def _answer(self, path: str, body: str, headers: Mapping[str, str]) -> Answered:
        target = self.trial.target
        dialect = dialects.BY_NAME[target.dialect]

        def refuse(message: str) -> Answered:
            # No SDK retries a 400.
            return Answered(dialect.write_error(400, message), local=not target.is_scripted)

        if not dialect.handles(path):
            self.error = f"the entry asked for {path}, which is not part of {dialect.NAME}"
            return refuse(self.error)
        if self.calls > CALL_CAP:
            return refuse(f"This trial has used its {CALL_CAP} calls.")
        try:
            incoming = Incoming(path, body, headers, dialect, dialect.read_request(path, body))
            return await self.responder(incoming, self)
        except MalformedError as error:  # which the real API might have taken
            self.error = _unreadable(error)
            return refuse(self.error)
        except CannotCarryError as error:
            self.unsupported = self.unsupported or str(error)
            return refuse(f"This case cannot be expressed here: {error}")
        except Exception as error:  # our own fault must never pass for the framework's
            self.error = f"the provider failed: {error!r}"
            return refuse(self.error)


def _unreadable(why: object) -> str:
    return f"the local provider could not read the entry's request: {why}"
