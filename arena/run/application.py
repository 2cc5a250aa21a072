"""Runs the user's application once, against a provider of its own, and keeps what can be seen."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena import dialects, processes
from arena.dialects.neutral import Request, Response
from arena.generate.places import Places
from arena.load.adapters import answer_tools
from arena.model import STDERR, STDOUT, Evidence, Exchange
from arena.processes.command import UsersCommand
from arena.providers.lookup import OwnHosts
from arena.run import watch
from arena.run.egress import Egress, egress, is_allowed
from arena.server import guard
from arena.server.agents import StoredAgents
from arena.server.audited import AuditedModel
from arena.server.gate import Gate
from arena.server.http import HttpRequest, serving
from arena.server.recorder import Recorder
from arena.traffic.asks import asked

MOST_CALLS = 1_000  # of one run, where no other cap applies


@dataclass(frozen=True)
class Application:
    """The audited command, with the flags that say how to run and watch it."""

    command: Sequence[str]
    server: Sequence[str] = ()  # the service that the command calls
    is_pytest: bool = False  # each test that the command collects is run by itself
    call_tools: Sequence[str] = ()
    output_tools: Sequence[str] = ()
    watch: Sequence[str] = ()  # files, folders or globs
    allow_hosts: Sequence[str] = ()
    stdin: str | None = None  # a file
    timeout: float = 60.0
    hosts: OwnHosts = field(default_factory=dict)

    @property
    def users_command(self) -> UsersCommand:
        return UsersCommand(self.command[0], after="audit")


@dataclass
class Session:
    """The provider's side of one run."""

    model: AuditedModel
    caps: Mapping[str, int]  # by place: the answers after which the application is stopped
    hosts: OwnHosts
    agents: StoredAgents = field(default_factory=StoredAgents)
    exchanges: list[Exchange] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # for each exchange, where it was answered
    over_cap: asyncio.Event = field(default_factory=asyncio.Event)

    def __post_init__(self) -> None:
        self.recorder = Recorder(self.model, list(dialects.BY_NAME.values()), self._record)
        self.gate = Gate(self.recorder.respond, self.hosts, self.agents)

    def evidence(self, outputs: Mapping[str, str]) -> Evidence:
        """What the provider saw and what the application wrote, with no key in either."""
        secrets = guard.secrets_of(self.gate.keys)
        return Evidence(
            exchanges=tuple(
                replace(each, request=secrets.out_of_reply(each.request)) for each in self.exchanges
            ),
            blocked=tuple(map(secrets.out_of_text, self.gate.refused)),
            unsupported=self.recorder.unsupported,
            outputs={name: secrets.out_of_text(text) for name, text in outputs.items()},
            capped=self.over_cap.is_set(),
        )

    def _record(self, exchange: Exchange, request: Request | None) -> None:
        if self.over_cap.is_set():
            return
        place = "" if exchange.answer is None else self.model.last_place
        self.exchanges.append(exchange)
        self.places.append(place)
        is_over_here = self.model.answered[place] > self.caps.get(place, MOST_CALLS)
        if is_over_here or len(self.exchanges) > MOST_CALLS + sum(self.caps.values()):
            self.over_cap.set()


@dataclass(frozen=True)
class Ran:
    """One finished run of the user's code: the provider's session, and all its evidence."""

    session: Session
    whole: Evidence

    def seen_at(self, place: str) -> Evidence:
        """The evidence, in which only the exchanges answered at this place keep an `answer`."""
        exchanges = tuple(
            exchange if where == place else replace(exchange, answer=None)
            for exchange, where in zip(self.whole.exchanges, self.session.places, strict=False)
        )
        return replace(self.whole, exchanges=exchanges)

    def carrying(self, place: str) -> Evidence:
        """The run, cut down to the first request that carried this schema."""
        first = self.session.model.first_sent[place]
        return replace(self.whole, exchanges=self.whole.exchanges[first : first + 1])


@dataclass(frozen=True)
class Ending:
    """How one run ended, and what it wrote."""

    status: int
    has_hung: bool
    outputs: Mapping[str, str]


@dataclass(frozen=True)
class Scenario:
    """One way to make the application ask: a command, a request to a service, or a test."""

    run: Callable[[Places, str | None, Mapping[str, int]], Awaitable[Ran]]  # as `run_once`
    test: str = ""  # its id


class Switchboard:
    """One address, which a new session answers at in each run."""

    def __init__(self, app: Application) -> None:
        self.address = ""  # once it listens
        self.on_request: Callable[[], None] = lambda: None  # called before each is answered
        self._app, self._agents = app, StoredAgents()
        self._refused: dict[str, None] = {}
        self._output_tools = [*app.output_tools, *answer_tools()]

    def begin(
        self, places: Places, case_id: str | None = None, caps: Mapping[str, int] = {}
    ) -> Session:
        app, output_tools = self._app, self._output_tools
        model = AuditedModel(
            places, case_id, lambda incoming: asked(incoming.request, output_tools, app.call_tools)
        )
        self.session = session = Session(model, caps, app.hosts, self._agents)
        session.gate.address, session.gate.refused = self.address, self._refused
        session.gate.is_allowed = lambda host: is_allowed(host, app.allow_hosts)
        return session

    async def __call__(self, http: HttpRequest) -> Response:
        self.on_request()
        return await self.session.gate(http)


@asynccontextmanager
async def switchboard(app: Application) -> AsyncIterator[tuple[Switchboard, Egress]]:
    """Yields the provider of an audit, and the way out for the processes that ask it."""
    app.users_command.check_exists()
    board = Switchboard(app)
    async with (
        serving(board) as board.address,
        egress(board.address, app.allow_hosts, app.hosts) as way_out,
    ):
        yield board, way_out


async def run_once(
    app: Application, places: Places, case_id: str | None = None, caps: Mapping[str, int] = {}
) -> Ran:
    # A group of children for each run, so that what one leaves behind never meets the next.
    async with switchboard(app) as (board, way_out), processes.Children() as children:
        session = board.begin(places, case_id, caps)
        return await observed(app, session, run_command(app, session, way_out, children))


async def run_command(
    app: Application, session: Session, way_out: Egress, children: processes.Children
) -> Ending:
    files = {STDOUT: children.scratch / "stdout", STDERR: children.scratch / "stderr"}
    status, has_hung = await app.users_command.run(
        children,
        way_out.wrap(app.command),
        way_out.variables,
        app.timeout,
        stdout=files[STDOUT],
        stderr=files[STDERR],
        stdin=app.stdin,
        stop=session.over_cap,
    )
    return Ending(status, has_hung, {name: watch.taken(file) for name, file in files.items()})


async def observed(app: Application, session: Session, run: Awaitable[Ending]) -> Ran:
    """Awaits one run, and gathers its evidence."""
    before, started = watch.snapshot(app.watch), time.monotonic()
    ending = await run
    whole = replace(
        session.evidence({**ending.outputs, **watch.written(app.watch, before)}),
        error=session.recorder.error,
        unserved=tuple(dict.fromkeys(session.recorder.unserved)),
        hung=f"it was still running after {app.timeout:g} seconds" if ending.has_hung else None,
        seconds=round(time.monotonic() - started, 3),
        status=ending.status,
    )
    return Ran(session, whole)


async def run_attached(app: Application, places: Places, case_id: str) -> tuple[Session, int]:
    """Runs it in the user's terminal and with no limit, so that a debugger can take its time."""
    async with switchboard(app) as (board, way_out):
        session = board.begin(places, case_id)
        with Path(app.stdin).open("rb") if app.stdin else open(0, closefd=False) as stdin:
            try:
                process = await asyncio.create_subprocess_exec(
                    *way_out.wrap(app.command), env=way_out.variables, stdin=stdin
                )
            except OSError as error:
                raise app.users_command.cannot_start(error) from None
        try:
            return session, await process.wait()
        finally:
            await processes.end(process)
