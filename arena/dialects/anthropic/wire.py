"""The Messages API's requests, replies and errors."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal
from urllib.parse import unquote

from arena.bodies import Body, as_text
from arena.dialects.bedrock import event_stream
from arena.dialects.common import reading, writing
from arena.dialects.common.history import rounds
from arena.dialects.common.reading import Fields, get, need
from arena.dialects.neutral import Message, Reply, Request, Response, WireSchema
from arena.model import Call, Finish

RULE_BOOK = "anthropic"

_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "system": "system",
    "user": "user",
    "assistant": "assistant",
}
_CHOICES: dict[str, Literal["auto", "required", "none"]] = {
    "auto": "auto",
    "any": "required",
    "tool": "required",
    "none": "none",
}
_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}
_ERRORS = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
# The last number of claude-sonnet-4-20250514 is a date.
_GENERATION = re.compile(r"claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d{1,2}))?(?!\d)")
_ON_VERTEX = re.compile(r"/publishers/anthropic/models/([^/]+):(?:rawPredict|streamRawPredict)$")
_ON_BEDROCK = re.compile(r"/model/(.*anthropic\..+)/invoke(-with-response-stream)?$")
_FIRST_WITHOUT_PREFILL = (4, 6)
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def handles(path: str) -> bool:
    is_hosted = _model_on_vertex(path) or _on_bedrock(path)
    return reading.endpoint(path).endswith("/messages") or bool(is_hosted)


def _on_bedrock(path: str) -> re.Match[str] | None:
    """InvokeModel takes the same body for Claude. Its path has the model, and whether to stream."""
    return _ON_BEDROCK.search(unquote(reading.endpoint(path)))


def _model_on_vertex(path: str) -> str | None:
    """Vertex AI takes the same body, with the model in the path."""
    found = _ON_VERTEX.search(unquote(reading.endpoint(path)))
    return found[1] if found and found[1] != "count-tokens" else None


@reading.reader
def read_request(path: str, body: Body) -> Request:
    fields = reading.parse_object(body)
    system = reading.text_of(fields.get("system"))
    messages = [Message("system", system)] if system else []
    for message in need(fields, "messages", list):
        messages += _messages(message)
    choice = get(fields, "tool_choice", dict)
    wanted = get(get(fields, "output_config", dict), "format", dict)
    wanted = wanted or get(fields, "output_format", dict)  # the spelling of the beta
    schema = need(wanted, "schema", dict) if wanted else None
    invoked = _on_bedrock(path)
    request = Request(
        model=invoked[1] if invoked else _model_on_vertex(path) or need(fields, "model", str),
        messages=tuple(messages),
        tools=tuple(
            _tool(tool)
            for tool in get(fields, "tools", list)
            if tool.get("type") in (None, "custom")  # the others are Anthropic's own
        ),
        tool_choice=_CHOICES[choice.get("type", "auto")],
        named_tool=need(choice, "name", str) if choice.get("type") == "tool" else None,
        output=None if schema is None else WireSchema(schema, schema, RULE_BOOK, strict=True),
        stream=bool(invoked[2]) if invoked else get(fields, "stream", bool),
        sse=not invoked,
        body=fields,
        thinking=reading.thinking(fields),
        rule_book=RULE_BOOK,
    )
    return replace(request, thinking_switch="thinking" if thinks(request, fields) else "")


def thinks(request: Request, settings: Fields) -> bool:
    """Whether Claude opens this reply with thinking. On a budget, it thinks once in a tool loop."""
    wanted = settings.get("thinking")
    kind = wanted.get("type") if isinstance(wanted, dict) else None
    follows_a_result = bool(request.messages) and request.messages[-1].role == "tool"
    is_on = kind == "adaptive" or (kind == "enabled" and not follows_a_result)
    return is_on and request.tool_choice != "required"


def as_displayed(reply: Reply, settings: Fields) -> Reply:
    """The reply, less the words of its thinking if the request has them omitted."""
    wanted = settings.get("thinking")
    is_omitted = isinstance(wanted, dict) and wanted.get("display") == "omitted"
    return replace(reply, thinking="") if is_omitted and reply.thinking else reply


def history_refusal(request: Request) -> str | None:
    if get(request.body or {}, "thread", dict).get("type") == "continue":
        return None  # the provider holds the earlier messages
    for turn in rounds(request.messages, merge_turns=True):
        if turn.unanswered:
            return (
                "messages: `tool_use` ids were found without `tool_result` blocks immediately "
                f"after: {turn.unanswered}. Each `tool_use` block must have a corresponding "
                "`tool_result` block in the next message."
            )
        if turn.unasked:
            return (
                "messages: unexpected `tool_use_id` found in `tool_result` blocks: "
                f"{turn.unasked[0]}. Each `tool_result` block must have a corresponding "
                "`tool_use` block in the previous message."
            )
        if len(set(turn.calls)) < len(turn.calls):
            return "messages: `tool_use` ids must be unique"
        if len(set(turn.results)) < len(turn.results):
            return "messages: each tool_use must have a single result."
    ends_in_prefill = bool(request.messages) and request.messages[-1].role == "assistant"
    if ends_in_prefill and _generation(request.model) >= _FIRST_WITHOUT_PREFILL:
        return (
            "This model does not support assistant message prefill. "
            "The conversation must end with a user message."
        )
    return None


def _generation(model: str) -> tuple[int, int]:
    """(4, 6) for claude-sonnet-4-6, and (0, 0) for a name that gives none."""
    found = _GENERATION.search(model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def write_reply(request: Request, reply: Reply) -> Response:
    turn = writing.turn_id(request, reply)
    reply = as_displayed(writing.completed(request, reply, turn), request.body or {})
    reasons = {"length": "max_tokens", "refusal": "refusal"}
    refusal = {"type": "refusal", "category": None, "explanation": None}
    ending = {
        "stop_reason": reasons.get(reply.finish, "tool_use" if reply.calls else "end_turn"),
        "stop_sequence": None,
        "stop_details": refusal if reply.finish == "refusal" else None,
    }
    usage = dict.fromkeys(_INPUT_TOKENS, 0)
    usage |= {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    head = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": request.model}
    if request.stream:
        _check_streamable(request, reply)
        events = _events(reply, head, ending, usage)
        if request.sse:
            return writing.event_stream(map(writing.named_event, events))
        chunks = ({"bytes": b64encode(writing.compact(each).encode()).decode()} for each in events)
        frames = b"".join(event_stream.frame("chunk", chunk) for chunk in chunks)
        return Response(200, frames, event_stream.CONTENT_TYPE)
    content: list[Fields] = []
    if reply.thinking is not None:
        content.append(_thinking(reply.thinking, writing.SIGNATURE))
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    content += (_tool_use(call, _input(call)) for call in reply.calls)
    return Response(200, writing.splice({**head, "content": content, **ending, "usage": usage}))


def write_error(status: int, message: str) -> Response:
    kind = _ERRORS.get(status, "api_error" if status >= 500 else "invalid_request_error")
    error = {"type": "error", "error": {"type": kind, "message": message}}
    return Response(status, writing.compact(error))


@reading.reader
def read_reply(received: Body) -> Reply:
    if isinstance(received, bytes):  # Bedrock's frames, each around one event
        chunks = (b64decode(each["bytes"]).decode() for _, each in event_stream.events(received))
        received = "".join(f"data: {chunk}\n\n" for chunk in chunks)
    body = as_text(received)
    message = _gather(body) if reading.is_stream(body) else reading.parse_reply(body)
    blocks, usage = need(message, "content", list), get(message, "usage", dict)
    texts = [need(block, "text", str) for block in blocks if block["type"] == "text"]
    thoughts = (block for block in blocks if block["type"] in ("thinking", "redacted_thinking"))
    return Reply(
        text="".join(texts) if texts else None,
        calls=tuple(
            replace(_call(block), arguments=_arguments(block, body))
            for block in blocks
            if block["type"] == "tool_use"
        ),
        finish=_FINISHES.get(get(message, "stop_reason", str), "stop"),
        input_tokens=sum(get(usage, key, int) for key in _INPUT_TOKENS),
        output_tokens=get(usage, "output_tokens", int),
        withheld=message.get("stop_reason") == "schema_enforcement_failed",
        thinking=reading.joined(get(block, "thinking", str) for block in thoughts),
    )


def _messages(fields: Fields) -> Iterator[Message]:
    """A turn's messages in the order sent, since a result after text does not count as one."""
    role = _ROLES[need(fields, "role", str)]
    if isinstance(fields.get("content"), str):
        yield Message(role, fields["content"])
        return
    blocks = need(fields, "content", list)
    for are_results, group in groupby(blocks, lambda block: block["type"] == "tool_result"):
        run = list(group)
        if are_results:
            for result in run:
                text = reading.text_of(result.get("content"))
                yield Message("tool", text, call_id=need(result, "tool_use_id", str))
        else:
            calls = tuple(_call(block) for block in run if block["type"] == "tool_use")
            yield Message(role, reading.text_of(run), calls)


def _call(block: Fields) -> Call:
    arguments = reading.json_text(need(block, "input", dict))
    return Call(need(block, "name", str), arguments, need(block, "id", str))


def _arguments(block: Fields, body: str) -> str:
    return get(block, "partial_json", str) or reading.as_written(block["input"], "input", body)


def _tool(fields: Fields) -> WireSchema:
    schema, strict = need(fields, "input_schema", dict), get(fields, "strict", bool)
    name, description = need(fields, "name", str), get(fields, "description", str)
    return WireSchema(schema, schema, RULE_BOOK, strict, name, description)


def _thinking(words: str, signature: str) -> Fields:
    return {"type": "thinking", "thinking": words, "signature": signature}


def _tool_use(call: Call, arguments: object) -> Fields:
    return {"type": "tool_use", "id": call.id, "name": call.tool, "input": arguments}


def _input(call: Call) -> writing.Verbatim:
    return writing.as_object(call.arguments, "Anthropic's tool input")


def _check_streamable(request: Request, reply: Reply) -> None:
    """Streamed input is checked JSON too, unless it is cut off or its tool streams eagerly."""
    tools = get(request.body or {}, "tools", list)
    eager = [tool.get("name") for tool in tools if tool.get("eager_input_streaming")]
    for call in reply.calls:
        unchecked = call.tool in eager or (reply.finish == "length" and call is reply.calls[-1])
        if not (unchecked and call.arguments.lstrip()[:1] in ("{", "")):
            _input(call)


def _events(reply: Reply, head: Fields, ending: Fields, usage: Fields) -> Iterator[Fields]:
    begun = {**head, "content": [], **dict.fromkeys(ending), "usage": {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": begun}
    yield {"type": "ping"}
    for index, (block, deltas) in enumerate(_blocks(reply)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def _blocks(reply: Reply) -> Iterator[tuple[Fields, list[Fields]]]:
    if reply.thinking is not None:
        deltas = [{"type": "thinking_delta", "thinking": p} for p in writing.deltas(reply.thinking)]
        signed = {"type": "signature_delta", "signature": writing.SIGNATURE}
        yield _thinking("", ""), [*deltas, signed]
    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in writing.deltas(reply.text)]
        yield {"type": "text", "text": ""}, deltas
    for call in reply.calls:
        pieces = ["", *writing.deltas(call.arguments)]
        yield _tool_use(call, {}), [{"type": "input_json_delta", "partial_json": p} for p in pieces]


def _gather(body: str) -> Fields:
    """A stream's message. A tool's block keeps its joined deltas in `partial_json`."""
    message: Fields = {}
    blocks: dict[int, Fields] = {}
    usage: Fields = {}
    for event in map(reading.parse_reply, reading.event_data(body)):
        kind = event.get("type")
        if kind == "message_start":
            usage = get(event["message"], "usage", dict)
        elif kind == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif kind == "content_block_delta":
            block = blocks[event["index"]]
            for field in event["delta"].keys() & {"text", "partial_json", "thinking"}:
                block[field] = block.get(field, "") + event["delta"][field]
        elif kind == "message_delta":
            message |= event["delta"]
            usage |= {key: n for key, n in get(event, "usage", dict).items() if n is not None}
        elif kind == "message_stop":
            return {**message, "content": list(blocks.values()), "usage": usage}
    raise reading.cut_short()
