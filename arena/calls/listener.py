"""The provider's side of a check. It answers each request, and notes which site it is from."""

import json
import linecache
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from arena.bodies import as_bytes
from arena.calls import tying
from arena.calls.handed import Handed
from arena.calls.tying import Scene, Tie, Tying
from arena.dialects.neutral import Request, Response
from arena.generate.places import Place, Places
from arena.load.adapters import answer_tools
from arena.model import Adapter
from arena.project.sites import Site
from arena.providers.lookup import OwnHosts, serves_models
from arena.run.application import Session
from arena.server.agents import StoredAgents
from arena.server.audited import AuditedModel, Played
from arena.server.callers import Stack, lines_of
from arena.server.http import HttpRequest
from arena.server.recorder import Incoming
from arena.traffic.asks import RequestAsks

_QUOTED = re.compile(r"""(["'`])(?:\\.|(?!\1)[^\\{])*\1""")  # a string with no code in it


@dataclass(frozen=True)
class StepPlan:
    """What a step is for, and what the model does in it."""

    focus: int | None = None  # the site that it is meant to reach
    is_asked: bool = False  # it asks what that site has built
    case_id: str | None = None  # of a fault
    tool: str = ""  # the place of a disarmed tool, which the model calls
    host: str = ""  # that an adapter's requests stand for
    played: Played | None = None  # in place of a fault


@dataclass(frozen=True)
class SentSchema:
    """One schema of one request."""

    tie: Tie
    place: Place
    host: str
    stack: Stack
    request: Request


@dataclass
class StepTraffic:
    """All that the provider saw of one step."""

    plan: StepPlan
    session: Session
    sent: dict[str, SentSchema] = field(default_factory=dict)  # the first, by place
    handed: dict[int, list[Handed]] = field(default_factory=dict)  # in this step, by site
    # By site: the requests that are surely from it, each with its host and dialect.
    requests: dict[int, list[tuple[Request, str, str]]] = field(default_factory=dict)
    unknown_api: str = ""  # the address of a model call in no dialect of arena's


class Listener:
    """The local provider of a check. It collects the traffic between `begin` and `end`."""

    def __init__(
        self,
        sites: Sequence[Site],
        adapters: Mapping[str, Adapter],
        places: Places,
        root: Path,
        events: Path,
        hosts: OwnHosts,
    ) -> None:
        self.places = places
        self.handed: dict[int, list[Handed]] = {}  # the latest, by site
        self._sites, self._root, self._events = sites, root, events
        self._hosts = hosts
        self._agents = StoredAgents()  # one step may store an agent, and a later one ask it
        self._events_read = 0
        self._answer_tools = answer_tools()
        self._sections = [each.api.section for each in adapters.values() if each.api.section]
        self.begin(StepPlan())

    def begin(self, plan: StepPlan) -> None:
        model = AuditedModel(self.places, plan.case_id, self._read, plan.played)
        self._traffic = StepTraffic(plan, Session(model, {}, self._hosts, self._agents))

    def end(self) -> StepTraffic:
        self._read_events()
        traffic = self._traffic
        self.begin(StepPlan())  # for what a thread of the user's sends later
        return traffic

    async def respond(self, http: HttpRequest) -> Response:
        traffic = self._traffic
        host = traffic.plan.host or http.headers.get("host", "")
        response = await traffic.session.gate(replace(http, host=host))
        is_unserved = response.status == 404 and serves_models(host, self._hosts)
        if is_unserved and b'"messages"' in as_bytes(http.body):
            traffic.unknown_api = host + http.path.partition("?")[0]
        return response

    def _read(self, incoming: Incoming) -> RequestAsks:
        self._read_events()
        traffic, request, host = self._traffic, incoming.request, incoming.host
        stack = lines_of(incoming.headers)
        nearness = {site: self._nearness(self._sites[site], stack) for site in self.handed}
        focus = traffic.plan.focus
        scene = Scene(self._sites, self.handed, nearness, focus, self._answer_tools, self._sections)
        found = Tying(request, scene)
        asks, to_call = {}, []
        for tie in found.ties:
            ask = asks[id(tie.ask)] = replace(
                tie.ask,
                subject=tie.handed.names[0] if tie.handed else "",
                origin=f"{tie.site and tie.site.id} {host} {request.model}",
            )
            place = self.places.of(ask, request, incoming.dialect.name)
            traffic.sent.setdefault(place.name, SentSchema(tie, place, host, stack, request))
            if place.name == traffic.plan.tool and tie.handed and tie.handed.is_disarmed:
                to_call.append(ask)
        tied = {tie.site.id for tie in found.ties if tie.site}
        for site in tied | {site for site, near in nearness.items() if near >= tying.ASKED}:
            traffic.requests.setdefault(site, []).append((request, host, incoming.dialect.name))
        return RequestAsks(list(asks.values()), asks.get(id(found.answer)), to_call)

    def _nearness(self, site: Site, stack: Stack) -> int:
        first, last = site.span
        if any(file == site.file and first <= line <= last for file, line in stack):
            return tying.ON_THE_STACK
        plan = self._traffic.plan
        if plan.is_asked and site.id == plan.focus:
            return tying.ASKED
        lines = (linecache.getline(str(self._root / file), line) for file, line in stack)
        is_used = re.compile(rf"\b{re.escape(site.variable)}\b(?!\s*[=:])").search
        if site.variable and any(is_used(_QUOTED.sub("", line)) for line in lines):
            return tying.BY_ITS_VARIABLE
        if site.is_discarded and site.id in self._traffic.handed:
            return tying.ASKED  # or else it was meant for this request, and was lost
        return tying.JUST_HANDED if site.id in self._traffic.handed else tying.HANDED_EARLIER

    def _read_events(self) -> None:
        with self._events.open("rb") as events:
            events.seek(self._events_read)
            for line in (line for line in events if line.endswith(b"\n")):
                self._events_read += len(line)
                event = json.loads(line)
                site = event["site"]
                told = [t | {"site": site, "index": at} for at, t in enumerate(event["handed"])]
                self.handed[site] = self._traffic.handed[site] = msgspec.convert(told, list[Handed])
