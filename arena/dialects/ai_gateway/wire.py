"""The requests, replies and errors of /language-model, in versions 2 to 4 of its specification."""

from collections.abc import Iterator, Mapping

from arena.bodies import Body, as_text
from arena.dialects.common import reading, writing
from arena.dialects.common.reading import Fields, get, need
from arena.dialects.neutral import Message, Reply, Request, Response, WireSchema
from arena.model import Call, Finish

RULE_BOOK = "ai-gateway"
PATH = "/language-model"

_MODEL = "ai-language-model-id"
_STREAMING = "ai-language-model-streaming"
_VERSION = "ai-language-model-specification-version"
_REASONS = {"length": "length", "refusal": "content-filter"}
_FINISHES: dict[str, Finish] = {"length": "length", "content-filter": "refusal"}
_ERRORS = {
    401: "authentication_error",
    403: "forbidden",
    404: "model_not_found",
    429: "rate_limit_exceeded",
}


def handles(path: str) -> bool:
    return reading.endpoint(path).endswith(PATH)


@reading.reader
def with_headers(body: Body, headers: Mapping[str, str]) -> Body:
    """The body, with the protocol's headers in place of the caller's own, which may hold a key."""
    kept = {name: headers[name] for name in (_MODEL, _STREAMING, _VERSION) if name in headers}
    return writing.compact(reading.parse_object(body) | {"headers": kept})


@reading.reader
def read_request(path: str, body: Body) -> Request:
    fields = reading.parse_object(body)
    headers, choice = need(fields, "headers", dict), get(fields, "toolChoice", dict)
    tools = (tool for tool in get(fields, "tools", list) if tool["type"] == "function")
    named_tool = need(choice, "toolName", str) if choice.get("type") == "tool" else None
    wanted = get(fields, "responseFormat", dict)
    return Request(
        model=need(headers, _MODEL, str),
        messages=tuple(each for turn in need(fields, "prompt", list) for each in _messages(turn)),
        tools=tuple(_schema(tool, "inputSchema", get(tool, "strict", bool)) for tool in tools),
        tool_choice="required" if named_tool else choice.get("type", "auto"),
        named_tool=named_tool,
        # A format has no flag for this, and some hosts behind the gateway enforce it.
        output=_schema(wanted, "schema", strict=True) if "schema" in wanted else None,
        json_object=wanted.get("type") == "json" and "schema" not in wanted,
        stream=headers.get(_STREAMING) == "true",
        body=fields,
        # The first clients of version 3 still say 2 in the header.
        route="3" if "/v3/ai/" in path else need(headers, _VERSION, str),
        rule_book=RULE_BOOK,
    )


def write_reply(request: Request, reply: Reply) -> Response:
    turn = writing.turn_id(request, reply)
    reply = writing.completed(request, reply, turn)
    ending = _ending(reply, version=request.route)
    if request.stream:
        parts = [*_streamed(reply, turn), {"type": "finish", **ending}]
        return writing.event_stream(f"data: {writing.compact(part)}\n\n" for part in parts)
    content = [{"type": "text", "text": reply.text}] if reply.text else []
    content += map(_call_part, reply.calls)
    return Response(200, writing.compact({"content": content, **ending, "warnings": []}))


def write_error(status: int, message: str) -> Response:
    usual = "internal_server_error" if status >= 500 else "invalid_request_error"
    error = {"message": message, "type": _ERRORS.get(status, usual)}
    return Response(status, writing.compact({"error": error}))


@reading.reader
def read_reply(body: Body) -> Reply:
    text = as_text(body)
    fields = _gather(text) if reading.is_stream(text) else reading.parse_reply(text)
    parts, reason, usage = need(fields, "content", list), fields["finishReason"], fields["usage"]
    tokens = usage["inputTokens"], usage["outputTokens"]
    if isinstance(reason, dict):  # since version 3
        reason, tokens = reason["unified"], (tokens[0]["total"], tokens[1]["total"])
    texts = [part["text"] for part in _of_type("text", parts)]
    calls = (Call(p["toolName"], p["input"], p["toolCallId"]) for p in _of_type("tool-call", parts))
    finish = _FINISHES.get(reason, "stop")
    return Reply("".join(texts) if texts else None, tuple(calls), finish, *tokens)


def _of_type(kind: str, parts: list[Fields]) -> list[Fields]:
    return [part for part in parts if part["type"] == kind]


def _messages(turn: Fields) -> Iterator[Message]:
    role, content = turn["role"], turn["content"]
    if role == "system":
        yield Message(role, reading.text_of(content))
    elif role == "tool":
        for part in _of_type("tool-result", content):
            yield Message(role, _result(part["output"]), call_id=need(part, "toolCallId", str))
    else:
        calls = (
            Call(part["toolName"], reading.json_text(part.get("input")), part["toolCallId"])
            for part in _of_type("tool-call", content)
        )
        yield Message(role, reading.text_of(_of_type("text", content)), tuple(calls))


def _result(output: Fields) -> str:
    if output["type"] in ("json", "error-json"):
        return reading.json_text(output.get("value"))
    return reading.text_of(output.get("value", output.get("reason")))  # a denial has a reason


def _schema(holder: Fields, key: str, strict: bool) -> WireSchema:
    schema = reading.parameters(holder, key)
    name, description = get(holder, "name", str), get(holder, "description", str)
    return WireSchema(schema, schema, RULE_BOOK, strict, name, description)


def _ending(reply: Reply, version: str) -> Fields:
    reason = _REASONS.get(reply.finish, "tool-calls" if reply.calls else "stop")
    asked, said = reply.input_tokens, reply.output_tokens
    if version == "2":
        usage = {"inputTokens": asked, "outputTokens": said, "totalTokens": asked + said}
        return {"finishReason": reason, "usage": usage}
    totals = {"inputTokens": {"total": asked}, "outputTokens": {"total": said}}
    return {"finishReason": {"unified": reason, "raw": reason}, "usage": totals}


def _call_part(call: Call) -> Fields:
    named = {"toolCallId": call.id, "toolName": call.tool}
    return {"type": "tool-call", **named, "input": call.arguments}


def _streamed(reply: Reply, turn: str) -> Iterator[Fields]:
    yield {"type": "stream-start", "warnings": []}
    if reply.text:
        yield from _in_pieces("text", turn, reply.text)
    for call in reply.calls:
        yield from _in_pieces("tool-input", call.id, call.arguments, toolName=call.tool)
        yield _call_part(call)


def _in_pieces(kind: str, part_id: str, text: str, **at_the_start: str) -> Iterator[Fields]:
    yield {"type": f"{kind}-start", "id": part_id, **at_the_start}
    for piece in writing.deltas(text):
        yield {"type": f"{kind}-delta", "id": part_id, "delta": piece}
    yield {"type": f"{kind}-end", "id": part_id}


def _gather(stream: str) -> Fields:
    """A stream as a whole reply."""
    parts = [reading.parse_reply(data) for data in reading.event_data(stream)]
    if not (endings := _of_type("finish", parts)):
        raise reading.cut_short()
    texts = [{"type": "text", "text": part["delta"]} for part in _of_type("text-delta", parts)]
    return {**endings[0], "content": [*texts, *_of_type("tool-call", parts)]}
