"""The scripted provider, for an application's own tests."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from arena import dialects
from arena.bodies import as_bytes
from arena.dialects.neutral import Reply, Request, Response
from arena.findings.requests import schema_problems
from arena.load.adapters import answer_tools
from arena.model import CALL_CAP, Envelope, Exchange, Json, Turn
from arena.providers import NO_RULES
from arena.providers.lookup import NO_HOSTS, OwnHosts, serves_models
from arena.server import guard, unscripted
from arena.server.addressing import addressed
from arena.server.http import HttpRequest, RoughResponse, serving_in_a_thread
from arena.server.recorder import CallCap, Incoming, Recorder, Served
from arena.server.responders import refusing
from arena.server.script import Script
from arena.server.steps import VALID, BrokenStream, HttpError, Said, Scriptable, Valid, as_turn
from arena.traffic.asker import Asker


class LocalProvider:
    """Speaks every dialect on one loopback port, from a thread. Use it in a `with` block.

    An answer travels as text, unless the request forces a tool call or `output_tool` is offered.
    With no script, each answer is a valid value of the schema in its request.
    """

    def __init__(
        self,
        *replies: Scriptable,
        enforcing: bool = False,
        output_tool: str | None = None,
        max_calls: int | None = CALL_CAP,
        port: int = 0,
        on_exchange: Callable[[Exchange], None] | None = None,
        keeps_log: bool = True,  # False leaves `requests` and `exchanges` empty
        hosts: OwnHosts = NO_HOSTS,  # as `hosts` in [tool.arena]
    ) -> None:
        self._settings = enforcing, output_tool, max_calls
        self._port, self._on_exchange = port, on_exchange
        self._keeps_log, self._hosts = keeps_log, hosts
        self.reset()
        self.script(*replies)

    def reset(self) -> None:
        """Back to the settings that it was made with, and to no script."""
        self.enforcing, self.output_tool, self.max_calls = self._settings
        self.examples: list[Json] = []  # valid answers, used in place of derived ones that they fit
        self.requests: list[Request] = []  # in one shape for all dialects; `body` has the raw one
        self._by_schemas: dict[str, Request] = {}  # outlasts a script
        self.script()

    def script(self, *replies: Scriptable) -> None:
        """Sets what the model says, in order; the last reply repeats. Clears the log."""
        self._steps = replies
        self._served = 0
        self._recorder = Recorder(self._answer, list(dialects.BY_NAME.values()), self._record)
        self.requests = []
        self.exchanges: list[Exchange] = []

    @property
    def has_unused_script(self) -> bool:
        return bool(self._steps) and not self._recorder.calls

    def assert_schemas_work(self, *, ignored: bool = False) -> None:
        """Fails if a schema is refused or emptied, or with `ignored`, applied only in part."""
        __tracebackhide__ = True
        if not self._by_schemas:
            raise AssertionError("No request carried a schema, so none was checked.")
        if all(each.rule_book == NO_RULES for each in self._by_schemas.values()):
            raise AssertionError("arena has no rules for the host, so no schema was checked.")
        if problems := schema_problems(self._by_schemas.values(), ignored=ignored):
            raise AssertionError("\n".join(problems))

    def base_url(self, dialect: str = "openai-chat", *, host: str = "") -> str:
        """The address, as the dialect's own SDK takes it. With `host`, that host's rules apply."""
        if host and not serves_models(host, self._hosts):
            raise ValueError(f"No provider is known at {host}. Add it to `hosts` in [tool.arena].")
        address = f"{self._address}/{host}" if host else self._address
        return address + dialects.BY_NAME[dialect].base_path

    @property
    def environment(self) -> dict[str, str]:
        """Variables that point the vendors' SDKs here, and replace the providers' keys."""
        return guard.simulated(os.environ, self._address, self._hosts)

    def __enter__(self) -> "LocalProvider":
        self._serving = serving_in_a_thread(self._handle, self._port)
        self._address = self._serving.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._serving.__exit__(None, None, None)

    async def _handle(self, http: HttpRequest) -> Response:
        self._recorder.cap = self._cap()  # a test may change `max_calls` at any time
        http, host = addressed(http, self._hosts), http.headers.get("host", "")
        if self._port and not http.host and serves_models(host, self._hosts):
            http = addressed(replace(http, host=host), self._hosts)  # it has that server's port
        return await self._recorder.respond(http)

    def _cap(self) -> CallCap | None:
        if self.max_calls is None:
            return None
        return CallCap(self.max_calls, f"This script has used its {self.max_calls} calls.")

    def _record(self, exchange: Exchange, request: Request | None) -> None:
        exchange = replace(exchange, path=exchange.path.partition("?")[0])
        if self._keeps_log:
            self.exchanges.append(exchange)
            if request:
                self.requests.append(request)
            if request and request.schemas:
                self._by_schemas.setdefault(repr(replace(request, messages=())), request)
        if self._on_exchange:
            self._on_exchange(exchange)

    async def _answer(self, incoming: Incoming, recorder: Recorder) -> Served:
        model = refusing(self._take_next_step) if self.enforcing else self._take_next_step
        return await model(incoming, recorder)

    async def _take_next_step(self, incoming: Incoming, recorder: Recorder) -> Served:
        step = self._steps[min(self._served, len(self._steps) - 1)] if self._steps else VALID
        self._served += 1
        if isinstance(step, HttpError):
            return _failing(incoming, step)
        try:
            reply = self._reply(incoming, step.reply if isinstance(step, BrokenStream) else step)
        except unscripted.NoValidReplyError as error:
            advice = "Script a reply, or set `output_tool` or `examples`"
            return unscripted.refused(incoming, f"{error}. {advice}")
        reply = unscripted.with_thinking(incoming.request, reply)
        numbered = enumerate(reply.calls)
        calls = tuple(replace(call, id=f"call_{self._served}_{n}") for n, call in numbered)
        response = incoming.dialect.write_reply(incoming.request, replace(reply, calls=calls))
        return _broken(response) if isinstance(step, BrokenStream) else Served(response)

    def _reply(self, incoming: Incoming, said: Said) -> Reply:
        """A turn that calls a tool goes out as it is, whether or not that tool is offered."""
        request, turn = incoming.request, as_turn(said)
        if isinstance(turn, Valid):
            named = [self.output_tool] if self.output_tool else []
            return unscripted.valid_reply(incoming, [*named, *self._answer_tools], self.examples)
        if turn.answer is None:
            return Reply(None, turn.calls, turn.finish)
        return Script([turn], self._asker(request), enforcing=self.enforcing).next(request).reply

    @cached_property
    def _answer_tools(self) -> list[str]:
        return answer_tools()

    def _asker(self, request: Request) -> Asker:
        turns = (step for step in self._steps if isinstance(step, Turn))
        return Asker(
            tools=tuple(call.tool for turn in turns for call in turn.calls),
            has_output_tools=request.tool_choice == "required",
            envelopes=(Envelope(tool=self.output_tool),) if self.output_tool else (),
        )


def _failing(incoming: Incoming, error: HttpError) -> Served:
    response = incoming.dialect.write_error(error.status, error.message)
    headers = {} if error.retry_after is None else {"Retry-After": f"{error.retry_after:g}"}
    return Served(RoughResponse(response.status, response.body, response.content_type, headers))


def _broken(whole: Response) -> Served:
    """The log gets what the client got, under status 0."""
    half = len(as_bytes(whole.body)) // 2
    sent = RoughResponse(whole.status, whole.body, whole.content_type, breaks_at=half)
    return Served(Response(0, whole.body[:half]), instead=sent)
