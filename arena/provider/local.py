"""The scripted provider, for an application's own tests."""

import asyncio
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace

from arena import dialects
from arena.dialects.neutral import CannotCarryError, MalformedError, Reply, Request, Response
from arena.model import CALL_CAP, Call, Case, Entry, Envelope, Exchange, Json, Tool, Turn
from arena.provider import enforce
from arena.provider.counting import token_count
from arena.provider.script import Script
from arena.provider.server import NOT_FOUND, HttpRequest, serving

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
        self._asked = self._served = 0
        self.requests: list[Request] = []  # in one shape for all dialects; `body` has the raw one
        self.exchanges: list[Exchange] = []

    def base_url(self, dialect: str = "openai-chat") -> str:
        """As that vendor's SDK takes it."""
        return self._address + dialects.BY_NAME[dialect].BASE_PATH

    @property
    def environment(self) -> dict[str, str]:
        """Variables that point the vendors' SDKs here."""
        return {
            "OPENAI_BASE_URL": self.base_url(),
            "OPENAI_API_BASE": self.base_url(),  # the older name, which some frameworks still read
            "ANTHROPIC_BASE_URL": self.base_url("anthropic"),
            "GOOGLE_GEMINI_BASE_URL": self.base_url("gemini"),
            **{
                f"{name}_API_KEY": "local-key"
                for name in ("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI")
            },
        }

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
        path, body = http.path, http.body.decode(errors="replace")
        if http.unreadable:
            why_not = f"The local provider could not read this request: {http.unreadable}"
            return Response(400, json.dumps({"error": {"message": why_not}}))
        if http.method != "POST":
            return NOT_FOUND
        if (dialect := dialects.for_path(path)) is None:
            return token_count(path, body) or NOT_FOUND
        try:
            request = dialect.read_request(path, body)
            self._asked += 1
            if self._keeps_log:
                self.requests.append(request)
            why = self._why_not() or (self.enforcing and enforce.refusal(request, dialect))
            if why:
                response = dialect.write_error(400, why)
            else:
                response = dialect.write_reply(request, self._reply(request))
        except (MalformedError, CannotCarryError) as error:
            response = dialect.write_error(400, str(error))
        # Without the query, where Gemini's clients may put a key.
        exchange = Exchange(path.partition("?")[0], body, response.status, response.body)
        if self._keeps_log:
            self.exchanges.append(exchange)
        if self._on_exchange:
            self._on_exchange(exchange)
        return response

    def _why_not(self) -> str | None:
        if not self._turns:
            return "No reply is scripted: call script(...) first."
        if self.max_calls is not None and self._asked > self.max_calls:
            return f"This script has used its {self.max_calls} calls."
        return None

    def _reply(self, request: Request) -> Reply:
        turn = self._turns[min(self._served, len(self._turns) - 1)]
        self._served += 1
        if turn.answer is None:
            reply = Reply(None, turn.calls, turn.finish)
        else:
            script = Script(self._case(turn), self._entry(request), enforcing=self.enforcing)
            reply = script.next(request).reply
        numbered = enumerate(reply.calls)
        calls = tuple(replace(call, id=f"call_{self._served}_{n}") for n, call in numbered)
        return replace(reply, calls=calls)

    def _case(self, turn: Turn) -> Case:
        called: Sequence[str] = [call.tool for one in self._turns for call in one.calls]
        return Case("", "", {}, (turn,), tools=tuple(Tool(name, "", {}) for name in called))

    def _entry(self, request: Request) -> Entry:
        envelopes = (Envelope(tool=self.output_tool),) if self.output_tool else ()
        forced = request.tool_choice == "required"
        return Entry("", "", "", "", takes="schema" if forced else "prompt", envelopes=envelopes)
