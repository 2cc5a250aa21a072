"""Azure AI's stored agents, whose model, tools and output format come before any request."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from arena.dialects.common.reading import Fields, endpoint
from arena.dialects.common.writing import CREATED
from arena.dialects.neutral import Response
from arena.server.http import HttpRequest

_VERSIONS = re.compile(r"/agents/(?P<name>[^/]+)/versions(?:/(?P<version>[^/]+))?$")
_REFERENCES = ("agent_reference", "agent")  # the second is the name in the first previews


class StoredAgents:
    """Keeps each definition, and writes it into the requests that name its agent."""

    def __init__(self) -> None:
        self._versions: dict[str, list[Fields]] = {}  # by the agent's name, with the latest last

    def answer(self, http: HttpRequest) -> Response | None:
        """The response, if this request stores or deletes a version of an agent."""
        if http.provider != "azure" or not (route := _VERSIONS.search(endpoint(http.path))):
            return None
        name = unquote(route["name"])
        if http.method == "DELETE" and route["version"]:
            return Response(200, json.dumps({**route.groupdict(), "deleted": True}))
        definition = _fields(http).get("definition")
        if http.method != "POST" or not isinstance(definition, dict):
            return None
        self._versions.setdefault(name, []).append(definition)
        version = str(len(self._versions[name]))
        stored = {"id": f"{name}:{version}", "name": name, "version": version}
        rest = {"object": "agent.version", "created_at": CREATED, "definition": definition}
        return Response(200, json.dumps(stored | rest))

    def written_out(self, http: HttpRequest) -> HttpRequest:
        """The request as the model gets it, so that its evidence can be judged alone."""
        fields = _fields(http) if http.provider == "azure" else {}
        for key in _REFERENCES:
            with suppress(LookupError, TypeError, ValueError):  # it names no agent that is stored
                versions = self._versions[fields[key]["name"]]
                definition = versions[int(fields[key].get("version") or len(versions)) - 1]
                rest = {name: value for name, value in fields.items() if name != key}
                return replace(http, body=json.dumps(definition | rest))
        return http


def _fields(http: HttpRequest) -> Fields:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(http.body), dict):
            return fields
    return {}
