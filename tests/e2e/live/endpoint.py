"""A stand-in for a real endpoint, on loopback. Each test says how it answers."""

import asyncio
import inspect
import json
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass

from aiohttp import web

from arena import dialects
from arena.bodies import as_bytes
from arena.dialects.neutral import Reply


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    request: object  # in the neutral form
    at: float
    http: web.BaseRequest
    text: str

    @property
    def prompt(self):
        return next(m.text for m in self.request.messages if m.role == "user")

    def written(self, reply):
        return dialects.for_path(self.path).write_reply(self.request, reply)


def error(status, message, headers=None, **fields):
    return web.json_response(
        {"error": {"message": message, **fields}}, status=status, headers=headers
    )


class Endpoint:
    """`answer(seen)` returns a `Reply`, its text, or an aiohttp response. It may be async."""

    def __init__(self, answer):
        self.answer, self.seen = answer, []
        self.in_flight = self.most_in_flight = 0

    def __enter__(self):
        started, self._stop = Future(), Future()

        async def serve():
            server = web.Server(self._handle, handler_cancellation=True)
            runner = web.ServerRunner(server, shutdown_timeout=0.01)
            await runner.setup()
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            started.set_result(runner.addresses[0][1])
            await asyncio.wrap_future(self._stop)
            await runner.cleanup()

        self._thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
        self._thread.start()
        self.root = f"http://127.0.0.1:{started.result()}"
        self.url = f"{self.root}/v1"
        return self

    def __exit__(self, *_):
        self._stop.set_result(None)
        self._thread.join()

    async def _handle(self, http):
        path, text = http.raw_path, await http.text()
        request = dialects.for_path(path).read_request(path, text)
        headers = {name.lower(): value for name, value in http.headers.items()}
        self.seen.append(
            seen := Seen(path, headers, json.loads(text), request, time.time(), http, text)
        )
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.answer(seen)
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self.in_flight -= 1
        if isinstance(answer, web.StreamResponse):
            return answer
        response = seen.written(Reply(answer) if isinstance(answer, str) else answer)
        return web.Response(body=as_bytes(response.body), content_type=response.content_type)
