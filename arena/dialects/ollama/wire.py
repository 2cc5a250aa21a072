"""Ollama's requests, replies and errors, on each of its three routes.

On all of them a format is enforced and a tool's input is not, whatever `strict` says.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from arena.bodies import Body, as_text
from arena.dialects.common import openai, reading, writing
from arena.dialects.common.reading import Fields, get, need
from arena.dialects.neutral import (
    MalformedError,
    Message,
    Reply,
    ReplyForm,
    Request,
    Response,
    WireSchema,
)
from arena.dialects.openai_chat import wire as openai_chat
from arena.model import Call

RULE_BOOK = "ollama"
CHAT, GENERATE, COMPATIBLE = "/api/chat", "/api/generate", "/v1/chat/completions"
CREATED_AT = "2025-06-15T15:06:40Z"

_DURATIONS = ("total_duration", "load_duration", "prompt_eval_duration", "eval_duration")


def handles(path: str) -> bool:
    return reading.endpoint(path).endswith((CHAT, GENERATE, openai.OLLAMA_BASE_PATH + COMPATIBLE))


@reading.reader
def read_request(path: str, body: Body) -> Request:
    if reading.endpoint(path).endswith(COMPATIBLE):
        return _as_ollama_takes(openai_chat.read_request(path, body))
    fields = reading.parse_object(body)
    route = GENERATE if reading.endpoint(path).endswith(GENERATE) else CHAT
    wanted = fields.get("format")
    if not (isinstance(wanted, dict) or wanted in (None, "", "json")):
        raise MalformedError("""'format' must be "json" or a JSON Schema object""")
    return Request(
        model=need(fields, "model", str),
        messages=tuple(_prompt(fields) if route == GENERATE else _messages(fields)),
        tools=tuple(_tool(need(tool, "function", dict)) for tool in get(fields, "tools", list)),
        output=WireSchema(wanted, wanted, RULE_BOOK, True) if isinstance(wanted, dict) else None,
        json_object=wanted == "json",
        stream=fields.get("stream") is not False,
        body=fields,
        route=route,
        thinking_switch="think" if fields.get("think") else "",
        rule_book=RULE_BOOK,
    )


def write_reply(request: Request, reply: Reply) -> Response:
    """Ollama parses a tool call before it sends it, and has no way to mark a refusal."""
    reply = replace(reply, finish="stop") if reply.finish == "refusal" else reply
    reply = writing.completed(request, reply, writing.turn_id(request, reply))
    calls = [_tool_call(index, call) for index, call in enumerate(reply.calls)]
    if request.route == COMPATIBLE:
        unforced = replace(request, named_tool=None, reply_form=ReplyForm(thinking_in="reasoning"))
        return openai_chat.write_reply(unforced, replace(reply, text=reply.text or ""))
    ending = {"done": True, "done_reason": reply.finish, **dict.fromkeys(_DURATIONS, 1)}
    ending |= {"prompt_eval_count": reply.input_tokens, "eval_count": reply.output_tokens}
    if not request.stream:
        whole = _chunk(request, reply.text or "", calls, reply.thinking)
        return Response(200, writing.splice(whole | ending))
    chunks = [_chunk(request, "", [], piece) for piece in writing.deltas(reply.thinking or "")]
    chunks += [_chunk(request, piece, []) for piece in writing.deltas(reply.text or "")]
    chunks += [_chunk(request, "", [call]) for call in calls]
    chunks.append(_chunk(request, "", []) | ending)
    lines = (writing.on_one_line(writing.splice(chunk)) + "\n" for chunk in chunks)
    return Response(200, "".join(lines), "application/x-ndjson")


def write_error(status: int, message: str) -> Response:
    return Response(status, writing.compact({"error": message}))


@reading.reader
def read_reply(received: Body) -> Reply:
    body = as_text(received)
    if reading.is_stream(body):
        return openai_chat.read_reply(body)
    chunks = [reading.parse_reply(text) for text in re.split(r"(?<=\})\r?\n(?=\{)", body)]
    if "choices" in (last := chunks[-1]):
        return openai_chat.read_reply(body)
    if not last.get("done"):
        raise reading.cut_short()
    messages = [get(c, "message", dict) or {**c, "content": c.get("response")} for c in chunks]
    calls = tuple(call for message in messages for call in _calls(message, body))
    text = "".join(get(message, "content", str) for message in messages)
    return Reply(
        text=None if calls and not text else text,
        calls=calls,
        finish="length" if last.get("done_reason") == "length" else "stop",
        input_tokens=get(last, "prompt_eval_count", int),
        output_tokens=get(last, "eval_count", int),
        thinking="".join(get(message, "thinking", str) for message in messages) or None,
    )


def _as_ollama_takes(request: Request) -> Request:
    return replace(
        request,
        tools=tuple(replace(tool, rule_book=RULE_BOOK, strict=False) for tool in request.tools),
        output=request.output and replace(request.output, rule_book=RULE_BOOK, strict=True),
        route=COMPATIBLE,
        rule_book=RULE_BOOK,
    )


def _prompt(fields: Fields) -> Iterator[Message]:
    if system := get(fields, "system", str):
        yield Message("system", system)
    yield Message("user", get(fields, "prompt", str))


def _messages(fields: Fields) -> Iterator[Message]:
    for message in need(fields, "messages", list):
        role = openai.ROLES[need(message, "role", str).lower()]
        call_id = get(message, "tool_call_id", str) or get(message, "tool_name", str)
        yield Message(role, get(message, "content", str), _calls(message), call_id)


def _calls(message: Fields, body: str = "") -> tuple[Call, ...]:
    """Ids are optional here. A call without one goes by its function's name."""
    return tuple(
        Call(
            need(function, "name", str),
            reading.as_written(get(function, "arguments", dict), "arguments", body),
            get(call, "id", str) or function["name"],
        )
        for call in get(message, "tool_calls", list)
        for function in [need(call, "function", dict)]
    )


def _tool(function: Fields) -> WireSchema:
    schema = reading.parameters(function, "parameters")
    name, description = need(function, "name", str), get(function, "description", str)
    return WireSchema(schema, schema, RULE_BOOK, False, name, description)


def _tool_call(index: int, call: Call) -> Fields:
    arguments = writing.as_object(call.arguments, "Ollama's tool call")
    return {"id": call.id, "function": {"index": index, "name": call.tool, "arguments": arguments}}


def _chunk(request: Request, text: str, calls: list[Fields], thinking: str | None = None) -> Fields:
    head = {"model": request.model, "created_at": CREATED_AT}
    thought = {"thinking": thinking} if thinking else {}
    if request.route == GENERATE:
        return {**head, "response": text, **thought, "done": False}
    message: Fields = {"role": "assistant", "content": text, **thought}
    if calls:
        message["tool_calls"] = calls
    return {**head, "message": message, "done": False}
