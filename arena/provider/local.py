"""The scripted provider, for an application's own tests."""

import asyncio
import json
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace

from arena import dialects
from arena.dialects.neutral import Reply, Request, Response
from arena.model import CALL_CAP, Call, Envelope, Exchange, Json, Turn
from arena.provider.recorder import CallCap, Incoming, Recorder, Served
from arena.provider.responders import refusing
from arena.provider.script import Script
from arena.provider.server import HttpRequest, serving
from arena.traffic.asker import Asker

DUMMY_KEY = "local-key"

Scriptable = str | Mapping[str, Json] | list[Json] | Turn


def tool_call(name: str, arguments: str | Mapping[str, Json]) -> Turn:
    """A reply that calls one of the application's tools. Text goes as it is, JSON or not."""
    return Turn(calls=(Call(name, _text(arguments)),))


def _text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class LocalProvider:
    """Speaks every dialect on one loopback port, from a thread. Use it in a `with` block.

    An answer travels as text, unless the request forces a tool call or `output_tool` is offered.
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
    ) -> None:
        self.enforcing, self.output_tool, self.max_calls = enforcing, output_tool, max_calls
        self._port, self._on_exchange = port, on_exchange
        self._keeps_log = keeps_log
        self.script(*replies)

    def script(self, *replies: Scriptable) -> None:
        """Sets what the model says, in order; the last reply repeats. Clears the log."""
        self._turns = [
            reply if isinstance(reply, Turn) else Turn(_text(reply)) for reply in replies
        ]
        self._served = 0
        self._recorder = Recorder(self._answer, list(dialects.BY_NAME.values()), self._record)
        self.requests: list[Request] = []  # in one shape for all dialects; `body` has the raw one
        self.exchanges: list[Exchange] = []

    def base_url(self, dialect: str = "openai-chat") -> str:
        """As that vendor's SDK takes it."""
        return self._address + dialects.BY_NAME[dialect].base_path

    @property
    def environment(self) -> dict[str, str]:
        """Variables that point the vendors' SDKs here."""
        variables: dict[str, str] = {}
        for name, dialect in dialects.BY_NAME.items():
            variables |= dialect.sdk_variables(self.base_url(name), DUMMY_KEY)
        return variables

    def __enter__(self) -> "LocalProvider":
        started: Future[str] = Future()
        self._stop: Future[None] = Future()

        async def serve() -> None:
            try:
                async with serving(self._handle, self._port) as address:
                    started.set_result(address)
                    await asyncio.wrap_future(self._stop)
            except OSError as error:
                started.set_exception(error)

        self._thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
        self._thread.start()
        self._address = started.result()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set_result(None)
        self._thread.join()

    async def _handle(self, http: HttpRequest) -> Response:
        self._recorder.cap = self._cap()  # a test may change `max_calls` at any time
        return await self._recorder.respond(http)

    def _cap(self) -> CallCap | None:
        if not self._turns:
            return CallCap(0, "No reply is scripted: call script(...) first.")
        if self.max_calls is None:
            return None
        return CallCap(self.max_calls, f"This script has used its {self.max_calls} calls.")

    def _record(self, exchange: Exchange, request: Request | None) -> None:
        exchange = replace(exchange, path=exchange.path.partition("?")[0])
        if self._keeps_log:
            self.exchanges.append(exchange)
            if request:
                self.requests.append(request)
        if self._on_exchange:
            self._on_exchange(exchange)

    async def _answer(self, incoming: Incoming, recorder: Recorder) -> Served:
        model = refusing(self._say_next_turn) if self.enforcing else self._say_next_turn
        return await model(incoming, recorder)

    async def _say_next_turn(self, incoming: Incoming, recorder: Recorder) -> Served:
        """A turn that calls a tool goes out as it is, whether or not that tool is offered."""
        request, turn = incoming.request, self._turns[min(self._served, len(self._turns) - 1)]
        self._served += 1
        if turn.answer is None:
            reply = Reply(None, turn.calls, turn.finish)
        else:
            reply = (
                Script([turn], self._asker(request), enforcing=self.enforcing).next(request).reply
            )
        numbered = enumerate(reply.calls)
        calls = tuple(replace(call, id=f"call_{self._served}_{n}") for n, call in numbered)
        return Served(incoming.dialect.write_reply(request, replace(reply, calls=calls)))

    def _asker(self, request: Request) -> Asker:
        return Asker(
            tools=tuple(call.tool for turn in self._turns for call in turn.calls),
            has_output_tools=request.tool_choice == "required",
            envelopes=(Envelope(tool=self.output_tool),) if self.output_tool else (),
        )
