"""The routes under /arena/, by which a test in any language scripts and reads a provider."""

import json
from dataclasses import asdict
from typing import Annotated

import msgspec

from arena.dialects.neutral import Response
from arena.findings.requests import schema_problems
from arena.generate.faults import valid_and_faults
from arena.model import Finish, Json, Schema, Turn
from arena.schema.values.search import NOTHING
from arena.server.http import HttpRequest
from arena.server.local import LocalProvider
from arena.server.steps import VALID, BrokenStream, HttpError, Said, Scriptable, tool_call

PREFIX = "/arena/"
MOST_KEPT = 200  # requests, since a server may run for days


class _Reply(msgspec.Struct, forbid_unknown_fields=True):
    """One scripted reply. With no `text`, `json`, `tool` or `status`, it is a valid answer."""

    text: str | None = None
    json: Json = msgspec.UNSET
    tool: str | None = None
    arguments: str | dict[str, Json] = "{}"
    status: Annotated[int, msgspec.Meta(ge=400, le=599)] | None = None
    retry_after: float | None = None
    finish: Finish = "stop"
    plain: bool = False
    broken: bool = False


class _Script(msgspec.Struct, forbid_unknown_fields=True):
    replies: list[str | _Reply]


class _Wanted(msgspec.Struct, forbid_unknown_fields=True):
    schema: Schema
    examples: list[Json] = []


class ControlledProvider(LocalProvider):
    """A local provider that also takes its script over HTTP."""

    async def _handle(self, http: HttpRequest) -> Response:
        if not http.path.startswith(PREFIX):
            response = await super()._handle(http)
            del self.requests[:-MOST_KEPT], self.exchanges[:-MOST_KEPT]
            self._by_schemas.clear()
            return response
        routes = {
            "POST script": self._set_script,
            "POST reset": self._reset,
            "POST faults": _faults,
            "GET requests": self._read,
        }
        route = routes.get(f"{http.method} {http.path.removeprefix(PREFIX).partition('?')[0]}")
        if route is None:
            known = ", ".join(name.replace(" ", f" {PREFIX}") for name in routes)
            return Response(404, json.dumps({"error": f"The routes are {known}."}))
        try:
            return Response(200, json.dumps(route(http)))
        except (ValueError, RecursionError, msgspec.MsgspecError) as error:
            return Response(400, json.dumps({"error": str(error)}))

    def _set_script(self, http: HttpRequest) -> Json:
        self.script(*map(_step, msgspec.json.decode(http.body, type=_Script).replies))
        return {}

    def _reset(self, http: HttpRequest) -> Json:
        self.script()
        return {}

    def _read(self, http: HttpRequest) -> Json:
        requests = [asdict(request) for request in self.requests]
        return {"requests": requests, "schema_problems": schema_problems(self.requests)}


def _step(reply: str | _Reply) -> Scriptable:
    if isinstance(reply, str):
        return reply
    if reply.status:
        return HttpError(reply.status, retry_after=reply.retry_after)
    said: Said = VALID
    if reply.tool:
        said = tool_call(reply.tool, reply.arguments)
    elif reply.json is not msgspec.UNSET:
        said = Turn(json.dumps(reply.json, ensure_ascii=False), (), reply.plain, reply.finish)
    elif reply.text is not None or reply.finish != "stop":
        said = Turn(reply.text or "", (), reply.plain, reply.finish)
    return BrokenStream(said) if reply.broken else said


def _faults(http: HttpRequest) -> Json:
    wanted = msgspec.json.decode(http.body, type=_Wanted)
    valid, found = valid_and_faults(wanted.schema, examples=wanted.examples)
    if valid is NOTHING:
        raise ValueError("No valid value of this schema was found. Give one in `examples`.")
    faults = [
        {"id": f.id, "reply": {"text": f.answer, "finish": f.finish, "plain": f.plain}}
        for f in found
    ]
    return {"valid": valid, "faults": faults}
