"""The requests and replies of chat completions."""

import re
from collections.abc import Iterator

from arena.bodies import Body, as_text
from arena.dialects.common import openai, reading, writing
from arena.dialects.common.history import rounds
from arena.dialects.common.reading import Fields, get, need
from arena.dialects.neutral import Message, Reply, Request, Response, WireSchema
from arena.model import Call, Finish

RULE_BOOK = "openai-chat"

_AZURE_DEPLOYMENT = re.compile(r"/openai/deployments/([^/]+)/")
_FINISHES: dict[str, Finish] = {"length": "length", "content_filter": "refusal"}
_EFFORT = "reasoning_effort"
_THINKING_FIELDS = ("reasoning_content", "reasoning")


def handles(path: str) -> bool:
    is_ollamas = f"{openai.OLLAMA_BASE_PATH}/v1/" in path
    return reading.endpoint(path).endswith("/chat/completions") and not is_ollamas


@reading.reader
def read_request(path: str, body: Body) -> Request:
    fields = reading.parse_object(body)
    wanted = get(fields, "response_format", dict)
    choice, named_tool = openai.tool_choice(fields.get("tool_choice"))
    get(fields, "stream_options", dict)  # checked here, so that `write_reply` can rely on it
    deployment = _AZURE_DEPLOYMENT.search(path)
    is_unnamed = fields.get("model") is None
    return Request(
        model=deployment[1] if deployment and is_unnamed else need(fields, "model", str),
        messages=tuple(map(_message, need(fields, "messages", list))),
        tools=tuple(
            _tool(need(tool, "function", dict))
            for tool in get(fields, "tools", list)
            if tool.get("type", "function") == "function"
        ),
        tool_choice=choice,
        named_tool=named_tool,
        output=_output(wanted),
        json_object=wanted.get("type") == "json_object",
        stream=get(fields, "stream", bool),
        body=fields,
        thinking=openai.thinking(fields, fields.get(_EFFORT)),
        thinking_switch=_thinking_switch(fields),
        rule_book=RULE_BOOK,
    )


def history_refusal(request: Request) -> str | None:
    for turn in rounds(request.messages, merge_turns=False):
        if turn.unasked:
            return (
                "Invalid parameter: messages with role 'tool' must be a response to a preceding "
                f"message with 'tool_calls'. No such call has the id '{turn.unasked[0]}'."
            )
        if turn.unanswered:
            return (
                "An assistant message with 'tool_calls' must be followed by tool messages "
                "responding to each 'tool_call_id'. The following tool_call_ids did not have "
                f"response messages: {turn.unanswered}"
            )
    return None


def write_reply(request: Request, reply: Reply) -> Response:
    turn = writing.turn_id(request, reply)
    reply = writing.completed(request, reply, turn)
    head = {
        "id": f"chatcmpl-{turn}",
        "object": "chat.completion.chunk" if request.stream else "chat.completion",
        "created": writing.CREATED,
        "model": request.model,
        "service_tier": "default",
        "system_fingerprint": "fp_scripted",
        **request.reply_form.fields,
    }
    if request.stream:
        events = [*map(writing.compact, _chunks(request, reply, head)), "[DONE]"]
        return writing.event_stream(f"data: {event}\n\n" for event in events)
    message: Fields = {"role": "assistant", "content": None, "refusal": None, "annotations": []}
    message[_text_field(reply)] = reply.text
    if reply.thinking and (field := _thinking_field(request)):
        message[field] = reply.thinking
    if reply.calls:
        message["tool_calls"] = [_tool_call(call, call.arguments) for call in reply.calls]
    choice = _choice(message=message, finish_reason=_finish_reason(request, reply))
    return Response(200, writing.compact({**head, "choices": [choice], "usage": _usage(reply)}))


@reading.reader
def read_reply(received: Body) -> Reply:
    body = as_text(received)
    if reading.is_stream(body):
        message, reason, usage = _gather(body)
    else:
        fields = reading.parse_reply(body)
        choice = reading.without_error(need(fields, "choices", list)[0])
        message, reason = need(choice, "message", dict), get(choice, "finish_reason", str)
        usage = get(fields, "usage", dict)
    if reason == "error":
        raise reading.cut_short()
    refusal, content = get(message, "refusal", str), message.get("content")
    return Reply(
        text=refusal or (None if content is None else reading.text_of(content)),
        calls=_calls(message),
        finish="refusal" if refusal else _FINISHES.get(reason, "stop"),
        input_tokens=get(usage, "prompt_tokens", int),
        output_tokens=get(usage, "completion_tokens", int),
        thinking=next((message[field] for field in _thoughts_in(message)), None),
    )


def _thinking_switch(fields: Fields) -> str:
    """The setting that turns thinking on. Each host has its own."""
    template, routed = fields.get("chat_template_kwargs"), fields.get("reasoning")
    template = template if isinstance(template, dict) else {}
    routed = routed if isinstance(routed, dict) else {}
    is_routed_off = routed.get("enabled") is False or routed.get("effort") == "none"
    switches = {
        "thinking": reading.thinking(fields),
        "enable_thinking": fields.get("enable_thinking"),
        "chat_template_kwargs": template.get("enable_thinking") or template.get("thinking"),
        "reasoning": routed and not (is_routed_off or routed.get("exclude")),
        "include_reasoning": fields.get("include_reasoning"),
        "reasoning_format": fields.get("reasoning_format") == "parsed",
        _EFFORT: fields.get(_EFFORT) not in (None, "none"),
    }
    is_hidden = (
        fields.get("reasoning_format") == "hidden" or fields.get("include_reasoning") is False
    )
    return "" if is_hidden else next((name for name, is_on in switches.items() if is_on), "")


def _thinking_field(request: Request) -> str:
    """Where the host puts reasoning. OpenAI, whose only switch is the effort, shows none."""
    has_own_switch = request.thinking_switch not in ("", _EFFORT)
    return request.reply_form.thinking_in or ("reasoning_content" if has_own_switch else "")


def _thoughts_in(message: Fields) -> list[str]:
    return [name for name in _THINKING_FIELDS if message.get(name) and type(message[name]) is str]


def _message(fields: Fields) -> Message:
    role = openai.ROLES[need(fields, "role", str)]
    text = reading.text_of(fields.get("content")) or get(fields, "refusal", str)
    calls = _calls(fields) if role == "assistant" else ()
    return Message(role, text, calls, get(fields, "tool_call_id", str))


def _calls(message: Fields) -> tuple[Call, ...]:
    return tuple(
        Call(need(function, "name", str), _arguments(function), get(call, "id", str))
        for call in get(message, "tool_calls", list)
        for function in [call.get("function") or need(call, "custom", dict)]
    )


def _arguments(function: Fields) -> str:
    if isinstance(function.get("arguments"), dict):  # as some compatible hosts send them
        return reading.json_text(function["arguments"])
    return get(function, "arguments", str)


def _tool(function: Fields) -> WireSchema:
    return openai.wire_schema(function, reading.parameters(function, "parameters"), RULE_BOOK)


def _output(wanted: Fields) -> WireSchema | None:
    if wanted.get("type") != "json_schema":
        return None
    fields = need(wanted, "json_schema", dict)
    return openai.wire_schema(fields, get(fields, "schema", dict), RULE_BOOK)


def _chunks(request: Request, reply: Reply, head: Fields) -> Iterator[Fields]:
    with_usage = get(request.body or {}, "stream_options", dict).get("include_usage")
    if with_usage:
        head = {**head, "usage": None}
    for delta in _deltas(request, reply):
        yield {**head, "choices": [_choice(delta=delta, finish_reason=None)]}
    last = {**head, "choices": [_choice(delta={}, finish_reason=_finish_reason(request, reply))]}
    if request.reply_form.usage_in and not with_usage:
        outer, _, name = request.reply_form.usage_in.rpartition(".")
        last |= {outer: {name: _usage(reply)}} if outer else {name: _usage(reply)}
    yield last
    if with_usage:
        yield {**head, "choices": [], "usage": _usage(reply)}


def _deltas(request: Request, reply: Reply) -> Iterator[Fields]:
    field, form = _text_field(reply), request.reply_form
    opening = None if reply.text is None else ""
    yield {"role": "assistant", "content": None, "refusal": None, field: opening}
    if thinking_field := _thinking_field(request):
        for piece in writing.deltas(reply.thinking or ""):
            yield {"content": None, thinking_field: piece}
    for piece in writing.deltas(reply.text or ""):
        yield {field: piece}
    for index, call in enumerate(reply.calls):
        first, rest = (call.arguments, "") if form.whole_calls else ("", call.arguments)
        yield {"tool_calls": [{"index": index, **_tool_call(call, first)}]}
        for piece in writing.deltas(rest):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _text_field(reply: Reply) -> str:
    return "refusal" if reply.finish == "refusal" else "content"


def _choice(**fields: object) -> Fields:
    return {"index": 0, "logprobs": None, **fields}


def _tool_call(call: Call, arguments: str) -> Fields:
    function = {"name": call.tool, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _finish_reason(request: Request, reply: Reply) -> str:
    if reply.finish == "length":
        return "length"
    # A call that the request forced by name ends in "stop".
    return "tool_calls" if reply.calls and not request.named_tool else "stop"


def _usage(reply: Reply) -> Fields:
    return {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": 0, "audio_tokens": 0},
        "completion_tokens_details": {"reasoning_tokens": 0, "audio_tokens": 0},
    }


def _gather(body: str) -> tuple[Fields, str, Fields]:
    """A stream's message, finish reason and usage."""
    message: Fields = {}
    calls: dict[object, Fields] = {}
    usage: Fields = {}
    reason = ""
    for data in reading.event_data(body):
        if data == "[DONE]":
            reason = reason or "stop"
            break
        chunk = reading.parse_reply(data)
        usage = get(chunk, "usage", dict) or usage
        for choice in get(chunk, "choices", list):
            if not reading.without_error(choice).get("index"):
                reason = get(choice, "finish_reason", str) or reason
                _add_delta(get(choice, "delta", dict), message, calls)
    if not reason:
        raise reading.cut_short()
    return {**message, "tool_calls": list(calls.values())}, reason, usage


def _add_delta(delta: Fields, message: Fields, calls: dict[object, Fields]) -> None:
    for field in ("content", "refusal", *_thoughts_in(delta)):
        if delta.get(field) is not None:
            message[field] = message.get(field, "") + reading.text_of(delta[field])
    for part in get(delta, "tool_calls", list):
        call = calls.setdefault(part.get("index", part.get("id")), _tool_call(Call("", ""), ""))
        function = get(part, "function", dict)
        call["id"] = call["id"] or get(part, "id", str)
        call["function"]["name"] = call["function"]["name"] or get(function, "name", str)
        call["function"]["arguments"] += _arguments(function)
