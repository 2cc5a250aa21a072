"""The hop between a framework and a gateway, which the harness passes on and records."""

import json
from collections.abc import Awaitable, Callable

from arena import dialects
from arena.dialects.neutral import Response
from arena.model import Exchange, Hop, Target
from arena.server.http import Handler, HttpRequest
from arena.server.recorder import CallCap, Incoming, Recorder, Served

# Sends a request to the gateway, and has the handler answer what the gateway then asks.
Forward = Callable[[HttpRequest, Handler], Awaitable[Response]]


class GatewayError(Exception):
    """The gateway did not install, did not start, or gave no reply."""


def route_name(target: Target) -> str:
    """One gateway serves a whole run, in which two providers' models may share a name."""
    return f"{target.dialect}--{target.model}"


class Relay:
    """Records a framework's requests, and passes each on to the gateway."""

    def __init__(self, target: Target, forward: Forward, provider: Recorder, cap: CallCap) -> None:
        self._target, self._forward, self._provider = target, forward, provider
        self._asked = 0
        self.hops: list[Hop] = []
        client = dialects.BY_NAME[target.client_dialect]
        self.recorder = Recorder(self._pass_on, [client], self._record, cap)

    async def _pass_on(self, incoming: Incoming, recorder: Recorder) -> Served:
        body = json.dumps(incoming.request.body | {"model": route_name(self._target)})
        try:
            response = await self._forward(
                HttpRequest("POST", incoming.path, body), self._provider.respond
            )
        except GatewayError as error:
            recorder.error = str(error)
            response = incoming.dialect.write_error(400, recorder.error)
        return Served(response)

    def _record(self, exchange: Exchange, _: object) -> None:
        self.hops.append(Hop(exchange, self._provider.calls - self._asked))
        self._asked = self._provider.calls
