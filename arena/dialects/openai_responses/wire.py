"""The Responses API's requests and replies."""

from collections.abc import Iterator
from dataclasses import replace

from arena.bodies import Body, as_text
from arena.dialects.common import openai, reading, writing
from arena.dialects.common.reading import Fields, get, need
from arena.dialects.neutral import MalformedError, Message, Reply, Request, Response, WireSchema
from arena.model import Call, Finish

RULE_BOOK = "openai-responses"
# A tool that leaves `strict` out is made strict where possible, and otherwise served plain.
AUTO_STRICT = "openai-responses-auto"

_ECHOED: Fields = {  # a response repeats these settings of its request
    "instructions": None,
    "max_output_tokens": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "previous_response_id": None,
    "store": True,
    "temperature": 1.0,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
    "top_p": 1.0,
    "truncation": "disabled",
}
_AS_ADDED: dict[str, Fields] = {  # how each kind of item opens in a stream
    "message": {"content": [], "status": "in_progress"},
    "function_call": {"arguments": "", "status": "in_progress"},
    "reasoning": {"summary": []},
}


def handles(path: str) -> bool:
    return reading.endpoint(path).endswith("/responses")


@reading.reader
def read_request(path: str, body: Body) -> Request:
    fields = reading.parse_object(body)
    wanted = get(get(fields, "text", dict), "format", dict)
    choice, named_tool = openai.tool_choice(fields.get("tool_choice"))
    reasoning = get(fields, "reasoning", dict)
    reasons = any(reasoning.values()) and reasoning.get("effort") != "none"
    return Request(
        model=need(fields, "model", str),
        messages=tuple(_messages(fields)),
        tools=tuple(_tool(t) for t in get(fields, "tools", list) if t["type"] == "function"),
        tool_choice=choice,
        named_tool=named_tool,
        output=_output(wanted),
        json_object=wanted.get("type") == "json_object",
        stream=get(fields, "stream", bool),
        body=fields,
        thinking=openai.thinking(fields, reasoning.get("effort")),
        thinking_switch="reasoning" if reasons else "",
        rule_book=RULE_BOOK,
    )


def history_refusal(request: Request) -> str | None:
    calls = [call.id for message in request.messages for call in message.calls]
    results = [message.call_id for message in request.messages if message.role == "tool"]
    if unanswered := [call for call in calls if call not in results]:
        return f"No tool output found for function call {unanswered[0]}."
    if _continues_stored_items(request.body or {}):
        return None
    if unasked := [result for result in results if result not in calls]:
        return f"No tool call found for function call output with call_id {unasked[0]}."
    return None


def write_reply(request: Request, reply: Reply) -> Response:
    asked = request.body or {}
    turn = writing.turn_id(request, reply, asked.get("previous_response_id"))
    reply = writing.completed(request, reply, turn)
    cut = reply.finish == "length"
    output = list(_items(reply, turn))
    if cut and output:
        output[-1]["status"] = "incomplete"
    reasoning = get(asked, "reasoning", dict)
    if reply.thinking is not None:
        output.insert(0, _reasoning(reply.thinking if reasoning.get("summary") else "", turn))
    response = {
        "id": f"resp_{turn}",
        "object": "response",
        "created_at": writing.CREATED,
        "status": "incomplete" if cut else "completed",
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "model": request.model,
        "output": output,
        "reasoning": {"effort": None, "summary": None},
        **{key: usual if asked.get(key) is None else asked[key] for key, usual in _ECHOED.items()},
        "usage": {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }
    if not request.stream:
        return Response(200, writing.compact(response))
    return writing.event_stream(
        writing.named_event({"type": f"response.{kind}", "sequence_number": number, **fields})
        for number, (kind, fields) in enumerate(_events(response))
    )


@reading.reader
def read_reply(received: Body) -> Reply:
    body = as_text(received)
    response = _final_response(body) if reading.is_stream(body) else reading.parse_reply(body)
    if response.get("status") not in ("completed", "incomplete", None):
        raise MalformedError(f"the response's status is {response['status']}")
    output = need(response, "output", list)
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    texts = [need(part, "text", str) for part in parts if part["type"] == "output_text"]
    refusals = [get(part, "refusal", str) for part in parts if part["type"] == "refusal"]
    reason = get(response, "incomplete_details", dict).get("reason")
    finish: Finish = "length" if response.get("status") == "incomplete" else "stop"
    usage = get(response, "usage", dict)
    thoughts = (get(item, "summary", list) for item in output if item["type"] == "reasoning")
    return Reply(
        text="".join(refusals or texts) if refusals or texts else None,
        calls=tuple(_call(item) for item in output if item["type"] == "function_call"),
        finish="refusal" if refusals or reason == "content_filter" else finish,
        input_tokens=get(usage, "input_tokens", int),
        output_tokens=get(usage, "output_tokens", int),
        thinking=reading.joined(map(reading.text_of, thoughts)),
    )


def _messages(fields: Fields) -> Iterator[Message]:
    if instructions := get(fields, "instructions", str):
        yield Message("system", instructions)
    if isinstance(fields.get("input"), str):
        yield Message("user", fields["input"])
        return
    for item in get(fields, "input", list):
        kind = item.get("type")
        if kind == "function_call":
            yield Message("assistant", calls=(_call(item),))
        elif kind == "function_call_output":
            yield Message("tool", reading.text_of(item["output"]), (), need(item, "call_id", str))
        elif kind == "message" or (kind is None and "id" not in item) or "role" in item:
            yield Message(openai.ROLES[item["role"]], reading.text_of(item.get("content")))


def _continues_stored_items(fields: Fields) -> bool:
    """Then part of the history is on the provider's side, and cannot be checked here."""
    items = fields["input"] if isinstance(fields.get("input"), list) else []
    refers = any("role" not in i and i.get("type") in ("item_reference", None) for i in items)
    return refers or bool(fields.get("previous_response_id") or fields.get("conversation"))


def _call(item: Fields) -> Call:
    return Call(need(item, "name", str), get(item, "arguments", str), need(item, "call_id", str))


def _tool(fields: Fields) -> WireSchema:
    tool = openai.wire_schema(fields, reading.parameters(fields, "parameters"), RULE_BOOK)
    left_out = fields.get("strict") is None
    return replace(tool, rule_book=AUTO_STRICT, strict=True) if left_out else tool


def _output(wanted: Fields) -> WireSchema | None:
    if wanted.get("type") != "json_schema":
        return None
    return openai.wire_schema(wanted, need(wanted, "schema", dict), RULE_BOOK)


def _reasoning(summary: str, turn: str) -> Fields:
    parts = [{"type": "summary_text", "text": summary}] if summary else []
    item = {"id": f"rs_{turn}", "type": "reasoning", "summary": parts}
    return {**item, "encrypted_content": writing.SIGNATURE}


def _items(reply: Reply, turn: str) -> Iterator[Fields]:
    part: Fields = {"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []}
    if reply.finish == "refusal":
        part = {"type": "refusal", "refusal": reply.text or ""}
    if reply.text is not None or reply.finish == "refusal":
        message = {"id": f"msg_{turn}", "type": "message", "status": "completed"}
        yield {**message, "role": "assistant", "content": [part]}
    for index, call in enumerate(reply.calls):
        item = {"id": f"fc_{turn}{index}", "type": "function_call", "status": "completed"}
        yield {**item, "call_id": call.id, "name": call.tool, "arguments": call.arguments}


def _events(response: Fields) -> Iterator[tuple[str, Fields]]:
    unknown_yet: Fields = {"output": [], "usage": None, "incomplete_details": None}
    begun = {**response, **unknown_yet, "status": "in_progress"}
    yield "created", {"response": begun}
    yield "in_progress", {"response": begun}
    for index, item in enumerate(response["output"]):
        at = {"item_id": item["id"], "output_index": index}
        added = {**item, **_AS_ADDED[item["type"]]}
        yield "output_item.added", {"output_index": index, "item": added}
        if item["type"] == "message":
            yield from _part_events(item["content"][0], {**at, "content_index": 0})
        elif item["type"] == "reasoning":
            for part in item["summary"]:
                yield from _summary_events(part, {**at, "summary_index": 0})
        else:
            for piece in writing.deltas(item["arguments"]):
                yield "function_call_arguments.delta", {**at, "delta": piece}
            whole = {"name": item["name"], "arguments": item["arguments"]}
            yield "function_call_arguments.done", {**at, **whole}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}


def _part_events(part: Fields, at: Fields) -> Iterator[tuple[str, Fields]]:
    field = "refusal" if part["type"] == "refusal" else "text"
    extra: Fields = {"logprobs": []} if field == "text" else {}
    yield "content_part.added", {**at, "part": {**part, field: ""}}
    for piece in writing.deltas(part[field]):
        yield f"{part['type']}.delta", {**at, **extra, "delta": piece}
    yield f"{part['type']}.done", {**at, **extra, field: part[field]}
    yield "content_part.done", {**at, "part": part}


def _summary_events(part: Fields, at: Fields) -> Iterator[tuple[str, Fields]]:
    yield "reasoning_summary_part.added", {**at, "part": {**part, "text": ""}}
    for piece in writing.deltas(part["text"]):
        yield "reasoning_summary_text.delta", {**at, "delta": piece}
    yield "reasoning_summary_text.done", {**at, "text": part["text"]}
    yield "reasoning_summary_part.done", {**at, "part": part}


def _final_response(body: str) -> Fields:
    items = []
    for event in map(reading.parse_reply, reading.event_data(body)):
        kind = event.get("type")
        if kind == "response.output_item.done":
            items.append(event["item"])
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            response = reading.without_error(need(event, "response", dict))
            return {**response, "output": response.get("output") or items}
    raise reading.cut_short()
