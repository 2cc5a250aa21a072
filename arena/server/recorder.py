"""The one front end of the provider: it reads a request, has it answered, and records both.

A trial, an audit, `arena serve` and the pytest fixture differ only in what they hand to it.
"""

import json
import re
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from arena.bodies import Body
from arena.dialects.common.side_routes import SideRequest
from arena.dialects.dialect import Dialect
from arena.dialects.neutral import CannotCarryError, MalformedError, Request, Response
from arena.model import Exchange, Finish
from arena.providers import PROVIDERS
from arena.server.callers import lines_of
from arena.server.http import HttpRequest

UNSERVED_KEPT = 20

_KEY_IN_QUERY = re.compile(r"(?<=[?&]key=)[^&]*")  # where Gemini's clients may put theirs


@dataclass(frozen=True)
class Incoming:
    """A model call that has been read."""

    path: str
    body: Body
    headers: Mapping[str, str]  # never recorded: they may hold a key
    dialect: Dialect
    request: Request  # under the rules of its host, if it has one
    host: str = ""  # that the client meant


@dataclass(frozen=True)
class Served:
    """A response, and what `Exchange` records about it."""

    response: Response
    answer: str | None = None
    finish: Finish = "stop"
    irregular: bool = False
    constrained: bool = False
    local: bool = False
    seconds: float | None = None  # the endpoint's own time, without waits and retries
    instead: Response | None = None  # what the client gets, when `response` is only for the record


# May raise `CannotCarryError`, set the recorder's `error`, or record retries of its own.
Responder = Callable[[Incoming, "Recorder"], Awaitable[Served]]


@dataclass(frozen=True)
class CallCap:
    calls: int
    message: str  # of the 400 that later calls get


@dataclass
class Recorder:
    """Reads each request in its dialect, has a responder answer it, and records the exchange."""

    responder: Responder
    dialects: Sequence[Dialect]  # those that it answers in
    record: Callable[[Exchange, Request | None], None]  # with the request, if it could be read
    cap: CallCap | None = None
    rewrite: Callable[[Request, Body], Body] | None = None  # before it is answered and recorded
    is_scripted: bool = True  # if not, the recorder's own refusals are marked as no model's

    calls: int = 0
    error: str | None = None  # the provider's own failure, which must never pass for the client's
    unsupported: str | None = None  # why a reply could not be put in the form that was asked for
    gave_up: bool = False  # the client hung up while a live endpoint still owed it a reply
    tool_has_run: bool = False  # known for an MCP tool, even if its result never reaches the model
    # Each route that was asked for in vain, as in "POST api.openai.com/v1/audio/speech".
    unserved: deque[str] = field(default_factory=lambda: deque(maxlen=UNSERVED_KEPT))

    async def respond(self, http: HttpRequest) -> Response:
        if http.unreadable:
            self.error = _unreadable(http.unreadable)
            return self.dialects[0].write_error(400, self.error)
        dialect = next((each for each in self.dialects if each.handles(http.path)), None)
        if dialect is None or http.method != "POST":
            return self._side_route(http)
        self.calls += 1
        started, path = time.monotonic(), _KEY_IN_QUERY.sub("***", http.path)
        body, request = http.body, None
        try:
            body, request = self._read(dialect, path, dialect.with_headers(body, http.headers))
            request = _as_its_host_takes(request, http)
            incoming = Incoming(path, body, http.headers, dialect, request, http.host)
            served = await self._answer(incoming)
        except Exception as error:
            served = self._refusal(dialect, self._note(error))
        exchange = Exchange(
            path,
            body,
            served.response.status,
            served.response.body,
            served.answer,
            served.finish,
            served.irregular,
            served.constrained,
            seconds=round(served.seconds or time.monotonic() - started, 4),
            local=served.local,
            host=http.host,
            provider=http.provider,
            sent_from=next(iter(lines_of(http.headers)), None),
        )
        self.record(exchange, request)
        return served.instead or served.response

    def _side_route(self, http: HttpRequest) -> Response:
        """A request such as a count of tokens is no model call, and is not recorded."""
        if response := side_response(http, self.dialects):
            return response
        route = f"{http.method} {http.host}{http.path.partition('?')[0]}"
        if route not in self.unserved:
            self.unserved.append(route)
        return _not_found(route)

    def _read(self, dialect: Dialect, path: str, body: Body) -> tuple[Body, Request]:
        request = dialect.read_request(path, body)
        if self.rewrite and (rewritten := self.rewrite(request, body)) != body:
            return rewritten, dialect.read_request(path, rewritten)
        return body, request

    async def _answer(self, incoming: Incoming) -> Served:
        if self.cap and self.calls > self.cap.calls:
            return self._refusal(incoming.dialect, self.cap.message)
        return await self.responder(incoming, self)

    def _note(self, error: Exception) -> str:
        """Keeps why a call could not be answered, and returns what the client is told."""
        if isinstance(error, CannotCarryError):
            self.unsupported = self.unsupported or str(error)
            return f"This case cannot be expressed here: {error}"
        if isinstance(error, MalformedError):  # which the real API might have taken
            self.error = _unreadable(str(error))
        else:
            self.error = f"the provider failed: {error!r}"
        return self.error

    def _refusal(self, dialect: Dialect, message: str) -> Served:
        """A 400 with this message. No SDK retries that status."""
        return Served(dialect.write_error(400, message), local=not self.is_scripted)


def side_response(http: HttpRequest, dialects: Iterable[Dialect]) -> Response | None:
    """The answer to a request that is no model call, if one of these dialects has its route."""
    model = PROVIDERS[http.provider].model if http.provider else ""
    request = SideRequest(http.method, http.path, http.body, http.headers, http.provider, model)
    return next(filter(None, (dialect.side_route(request) for dialect in dialects)), None)


def _not_found(route: str) -> Response:
    """A 404, which no SDK retries. AWS's SDKs look for the message at the top."""
    message = f"arena: {not_served(route)}"
    return Response(404, json.dumps({"error": {"message": message}, "message": message}))


def not_served(route: str) -> str:
    return f"the local provider does not serve {route}"


def _as_its_host_takes(request: Request, http: HttpRequest) -> Request:
    """With no host and no provider, the request keeps the rules of its dialect's maker."""
    if not (http.host or http.provider):
        return request
    from arena.schema.rules.requests import under_rules_of  # which most trials never load

    if http.provider:
        request = replace(request, reply_form=PROVIDERS[http.provider].reply)
    return under_rules_of(http.provider or None, request)


def _unreadable(why: str) -> str:
    return f"the local provider could not read the request: {why}"
