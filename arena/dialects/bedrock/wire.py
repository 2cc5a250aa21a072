"""The requests, replies and errors of Converse and ConverseStream."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal
from urllib.parse import unquote

from arena.bodies import Body
from arena.dialects.anthropic import wire as anthropic
from arena.dialects.bedrock import event_stream
from arena.dialects.common import reading, writing
from arena.dialects.common.reading import Fields, get, need
from arena.dialects.neutral import MalformedError, Message, Reply, Request, Response, WireSchema
from arena.model import Call, Finish

RULE_BOOK = "bedrock"

_PATH = re.compile(r"/model/(.+)/(converse|converse-stream)$")
_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "system": "system",
    "user": "user",
    "assistant": "assistant",
}
_REASONS = {"length": "max_tokens", "refusal": "content_filtered"}
_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filtered": "refusal",
    "guardrail_intervened": "refusal",
}
_WITHHELD = ("malformed_model_output", "malformed_tool_use")
_ERRORS = {
    401: "UnrecognizedClientException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}
_METRICS = {"latencyMs": 1}


def handles(path: str) -> bool:
    return _PATH.search(reading.endpoint(path)) is not None


@reading.reader
def read_request(path: str, body: Body) -> Request:
    if not (route := _PATH.search(reading.endpoint(path))):
        raise MalformedError("the path does not end in /model/MODEL/converse")
    fields = reading.parse_object(body)
    system = reading.text_of(get(fields, "system", list))
    messages = [Message("system", system)] if system else []
    for message in need(fields, "messages", list):
        messages += _messages(message)
    config = get(fields, "toolConfig", dict)
    choice = get(config, "toolChoice", dict)
    tools = (tool["toolSpec"] for tool in get(config, "tools", list) if "toolSpec" in tool)
    passed = get(fields, "additionalModelRequestFields", dict)
    request = Request(
        model=unquote(route[1]),
        messages=tuple(messages),
        tools=tuple(map(_tool, tools)),
        tool_choice="required" if choice.keys() & {"any", "tool"} else "auto",
        named_tool=need(choice["tool"], "name", str) if "tool" in choice else None,
        output=_output(fields),
        stream=route[2] == "converse-stream",
        body=fields,
        thinking=reading.thinking(passed),
        rule_book=RULE_BOOK,
    )
    switch = "additionalModelRequestFields.thinking" if anthropic.thinks(request, passed) else ""
    return replace(request, thinking_switch=switch)


def history_refusal(request: Request) -> str | None:
    """Calls pair with results as in Anthropic's API, whose rule on prefill holds for Claude."""
    has_used_tools = any(message.calls or message.role == "tool" for message in request.messages)
    if has_used_tools and not (request.body or {}).get("toolConfig"):
        return (
            "The toolConfig field must be defined when using toolUse and toolResult content blocks."
        )
    return anthropic.history_refusal(request)


def write_reply(request: Request, reply: Reply) -> Response:
    reply = writing.completed(request, reply, writing.turn_id(request, reply))
    passed = get(request.body or {}, "additionalModelRequestFields", dict)
    reply = anthropic.as_displayed(reply, passed)
    reason = _REASONS.get(reply.finish, "tool_use" if reply.calls else "end_turn")
    usage = {"inputTokens": reply.input_tokens, "outputTokens": reply.output_tokens}
    usage["totalTokens"] = reply.input_tokens + reply.output_tokens
    if request.stream:
        frames = (event_stream.frame(*event) for event in _events(reply, reason, usage))
        return Response(200, b"".join(frames), event_stream.CONTENT_TYPE)
    content: list[Fields] = []
    if reply.thinking is not None:
        signed = {"text": reply.thinking, "signature": writing.SIGNATURE}
        content.append({"reasoningContent": {"reasoningText": signed}})
    if reply.text:
        content.append({"text": reply.text})
    content += ({"toolUse": {**_named(call), "input": _input(call)}} for call in reply.calls)
    output = {"message": {"role": "assistant", "content": content}}
    whole = {"output": output, "stopReason": reason, "usage": usage, "metrics": _METRICS}
    return Response(200, writing.splice(whole))


def write_error(status: int, message: str) -> Response:
    """AWS names the error in a header. Its SDKs also read the name from the body."""
    usual = "InternalServerException" if status >= 500 else "ValidationException"
    error = {"__type": _ERRORS.get(status, usual), "message": message}
    return Response(status, writing.compact(error))


@reading.reader
def read_reply(body: Body) -> Reply:
    fields = _gather(body) if isinstance(body, bytes) else reading.parse_reply(body)
    blocks = need(need(need(fields, "output", dict), "message", dict), "content", list)
    texts = [need(block, "text", str) for block in blocks if "text" in block]
    uses = (block["toolUse"] for block in blocks if "toolUse" in block)
    thoughts = (block["reasoningContent"] for block in blocks if "reasoningContent" in block)
    reason, usage = need(fields, "stopReason", str), get(fields, "usage", dict)
    cached = get(usage, "cacheReadInputTokens", int) + get(usage, "cacheWriteInputTokens", int)
    return Reply(
        text="".join(texts) if texts else None,
        calls=tuple(replace(_call(use), arguments=_arguments(use, body)) for use in uses),
        finish=_FINISHES.get(reason, "stop"),
        input_tokens=get(usage, "inputTokens", int) + cached,
        output_tokens=get(usage, "outputTokens", int),
        withheld=reason in _WITHHELD,
        thinking=reading.joined(get(get(t, "reasoningText", dict), "text", str) for t in thoughts),
    )


def _messages(fields: Fields) -> Iterator[Message]:
    role, blocks = _ROLES[need(fields, "role", str)], need(fields, "content", list)
    for are_results, group in groupby(blocks, lambda block: "toolResult" in block):
        run = list(group)
        if are_results:
            yield from (_result(block["toolResult"]) for block in run)
        else:
            calls = tuple(_call(block["toolUse"]) for block in run if "toolUse" in block)
            yield Message(role, reading.text_of(run), calls)


def _result(fields: Fields) -> Message:
    texts = (
        reading.json_text(block["json"]) if "json" in block else get(block, "text", str)
        for block in need(fields, "content", list)
    )
    return Message("tool", "\n".join(texts), call_id=need(fields, "toolUseId", str))


def _call(use: Fields) -> Call:
    return Call(
        need(use, "name", str), reading.json_text(use["input"]), need(use, "toolUseId", str)
    )


def _arguments(use: Fields, body: Body) -> str:
    if isinstance(body, bytes):
        return need(use, "input", str) or "{}"
    return reading.as_written(use["input"], "input", body)


def _tool(spec: Fields) -> WireSchema:
    schema, strict = need(need(spec, "inputSchema", dict), "json", dict), get(spec, "strict", bool)
    name, description = need(spec, "name", str), get(spec, "description", str)
    return WireSchema(schema, schema, RULE_BOOK, strict, name, description)


def _output(fields: Fields) -> WireSchema | None:
    """Converse's own format holds its schema in a string. Claude's can be passed through too."""
    if wanted := get(get(fields, "outputConfig", dict), "textFormat", dict):
        named = need(need(wanted, "structure", dict), "jsonSchema", dict)
        schema = reading.parse_object(need(named, "schema", str))
        name, description = get(named, "name", str), get(named, "description", str)
        return WireSchema(schema, schema, RULE_BOOK, True, name, description)
    passed = get(fields, "additionalModelRequestFields", dict)
    if wanted := get(get(passed, "output_config", dict), "format", dict):
        schema = need(wanted, "schema", dict)
        return WireSchema(schema, schema, RULE_BOOK, strict=True)
    return None


def _named(call: Call) -> Fields:
    return {"toolUseId": call.id, "name": call.tool}


def _input(call: Call) -> writing.Verbatim:
    return writing.as_object(call.arguments, "Bedrock's toolUse.input")


def _events(reply: Reply, reason: str, usage: Fields) -> Iterator[tuple[str, Fields]]:
    """A block of text or of reasoning has no start event."""
    yield "messageStart", {"role": "assistant"}
    blocks: list[list[Fields]] = []
    if reply.thinking is not None:
        parts = [{"text": piece} for piece in writing.deltas(reply.thinking)]
        parts.append({"signature": writing.SIGNATURE})
        blocks.append([{"reasoningContent": part} for part in parts])
    if reply.text:
        blocks.append([{"text": piece} for piece in writing.deltas(reply.text)])
    for index, deltas in enumerate(blocks):
        yield from _block(index, deltas)
    for index, call in enumerate(reply.calls, len(blocks)):
        is_cut = reply.finish == "length" and call is reply.calls[-1]
        if not (is_cut and call.arguments.lstrip()[:1] in ("{", "")):
            _input(call)  # streamed input is JSON too, unless it is cut off
        yield "contentBlockStart", {"contentBlockIndex": index, "start": {"toolUse": _named(call)}}
        pieces = ["", *writing.deltas(call.arguments)]
        yield from _block(index, [{"toolUse": {"input": piece}} for piece in pieces])
    yield "messageStop", {"stopReason": reason}
    yield "metadata", {"usage": usage, "metrics": _METRICS}


def _block(index: int, deltas: list[Fields]) -> Iterator[tuple[str, Fields]]:
    for delta in deltas:
        yield "contentBlockDelta", {"contentBlockIndex": index, "delta": delta}
    yield "contentBlockStop", {"contentBlockIndex": index}


def _gather(stream: bytes) -> Fields:
    """A stream as a whole reply, in which each tool's input is still text."""
    blocks: dict[int, Fields] = {}
    ending: Fields = {}
    for kind, event in event_stream.events(stream):
        if kind == "contentBlockStart" and "toolUse" in event["start"]:
            use = {**event["start"]["toolUse"], "input": ""}
            blocks[event["contentBlockIndex"]] = {"toolUse": use}
        elif kind == "contentBlockDelta":
            block, delta = blocks.setdefault(event["contentBlockIndex"], {}), event["delta"]
            if "text" in delta:
                block["text"] = block.get("text", "") + delta["text"]
            elif "reasoningContent" in delta:
                thought = block.setdefault("reasoningContent", {"reasoningText": {"text": ""}})
                thought["reasoningText"]["text"] += get(delta["reasoningContent"], "text", str)
            elif "toolUse" in delta:
                block["toolUse"]["input"] += delta["toolUse"]["input"]
        elif kind in ("messageStop", "metadata"):
            ending |= event
    if "stopReason" not in ending:
        raise reading.cut_short()
    return {**ending, "output": {"message": {"content": list(blocks.values())}}}
