"""What the user's code talks to, as its provider and as its proxy. It forwards nothing."""

import json
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlsplit

from arena.dialects.neutral import Response
from arena.providers.lookup import OwnHosts, serves_models, without_usual_port
from arena.server.addressing import addressed
from arena.server.agents import StoredAgents
from arena.server.guard import DUMMY_KEY
from arena.server.http import Handler, HttpRequest, Tunnel

_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")


class Gate:
    """Has the provider answer for each model's host, and refuses every other host."""

    def __init__(self, provider: Handler, hosts: OwnHosts, agents: StoredAgents) -> None:
        self._provider, self._hosts, self._agents = provider, hosts, agents
        self._has_asked: dict[str, bool] = {}  # for each host to which a tunnel was opened
        self._distrusted: dict[str, None] = {}
        self.address = ""  # its own, once it listens
        self.is_allowed: Callable[[str], bool] = lambda host: False  # by --allow-host
        self.refused: dict[str, None] = {}  # in order, with no query and no password
        self.keys: set[str] = set()  # that clients sent, to be masked if they print them too

    @property
    def unheard(self) -> list[str]:
        """The hosts whose tunnels carried no request, as when a client distrusts arena."""
        silent = (host for host, has_asked in self._has_asked.items() if not has_asked)
        return list(self._distrusted | dict.fromkeys(silent))

    async def __call__(self, http: HttpRequest) -> Response:
        sent = (http.headers.get(name, "").rpartition(" ")[2] for name in _KEY_HEADERS)
        self.keys.update(key for key in sent if key != DUMMY_KEY)
        if http.path.startswith(f"{self.address}/"):  # from a client that ignores NO_PROXY
            http = replace(http, path=http.path.removeprefix(self.address))
        if http.method == "CONNECT":
            return self._tunnel(http.path.rpartition("@")[2])
        if not (http.path.startswith("/") or http.unreadable):
            url = urlsplit(http.path)
            host, path = url.netloc.rpartition("@")[2], url._replace(scheme="", netloc="").geturl()
            if not self._answers_for(host):
                return self._refuse(host, path)
            http = replace(http, host=without_usual_port(host), path=path)
        return await self._answer(addressed(http, self._hosts))

    async def _answer(self, http: HttpRequest) -> Response:
        if http.host in self._has_asked:
            self._has_asked[http.host] = True
        if response := self._agents.answer(http):
            return response
        return await self._provider(self._agents.written_out(http))

    def _tunnel(self, address: str) -> Response:
        if not self._answers_for(address):
            return self._refuse(address)
        host = without_usual_port(address)
        self._has_asked.setdefault(host, False)
        return Tunnel(200, "", host=host, on_distrust=lambda: self._distrusted.setdefault(host))

    def _answers_for(self, host: str) -> bool:
        return serves_models(host, self._hosts) and not self.is_allowed(host)

    def _refuse(self, host: str, path: str = "") -> Response:
        self.refused[host + path.partition("?")[0]] = None
        message = f"arena audit refused this request to {host}. See --allow-host."
        return Response(403, json.dumps({"error": {"message": message}}))
