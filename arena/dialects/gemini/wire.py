"""generateContent's wire shapes. They are protocol buffers, so each field has two spellings."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal
from urllib.parse import quote, unquote

from arena.bodies import Body, as_text
from arena.dialects.common import reading, writing
from arena.dialects.common.history import rounds
from arena.dialects.common.reading import Fields, get, need
from arena.dialects.gemini import openapi
from arena.dialects.neutral import MalformedError, Message, Reply, Request, Response, WireSchema
from arena.model import Call, Finish, Json

RULE_BOOK = "gemini"
OPENAPI_RULE_BOOK = "gemini-openapi"
VERTEX_RULE_BOOK = "vertex"
VERTEX_MODELS = "/publishers/google/models"

_PATH = re.compile(r"/([^/]+):(generateContent|streamGenerateContent)$")
_MODES = ("MODE_UNSPECIFIED", "AUTO", "ANY", "NONE", "VALIDATED")
_CHOICES: dict[str, Literal["required", "none"]] = {"ANY": "required", "NONE": "none"}
_REASONS = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}
_BLOCKED = (
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
    *("ESCALATION", "PUP_LIMITED_DISABLED", "MODEL_ARMOR"),
)
_WITHHELD = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE")
_CUT = ("MAX_TOKENS", "CONTINUATION")
_NOT_THE_MODELS = ("OTHER", "MISSING_THOUGHT_SIGNATURE")
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def handles(path: str) -> bool:
    return _route(path) is not None


def endpoint(model: str, request: Request, models: str = "/v1beta/models") -> str:
    path = f"{models}/{quote(model.removeprefix('models/'), safe='')}"
    if not request.stream:
        return f"{path}:generateContent"
    query = "?alt=sse" if request.sse else ""
    return f"{path}:streamGenerateContent{query}"


@reading.reader
def read_request(path: str, body: Body) -> Request:
    if not (route := _route(path)):
        raise MalformedError("the path does not end in MODEL:generateContent")
    raw = reading.parse_object(body)
    fields = _camel(raw)
    if not fields.get("contents"):
        raise MalformedError("'contents' is not specified")
    calling = _section(_section(fields, "toolConfig"), "functionCallingConfig")
    mode = calling.get("mode") or "AUTO"
    mode = _MODES[mode] if isinstance(mode, int) else mode.upper()
    allowed = get(calling, "allowedFunctionNames", list)
    config = _section(fields, "generationConfig")
    for wanted in _repeated(config, "responseFormat"):  # the newer home of the same two settings
        if text := _section(wanted, "text"):
            config["responseMimeType"] = text.get("mimeType")
            config["responseJsonSchema"] = text.get("schema")
    subset = VERTEX_RULE_BOOK if f"{VERTEX_MODELS}/" in path else OPENAPI_RULE_BOOK
    output = _schema(config, "responseSchema", "responseJsonSchema", subset)
    mime_type = get(config, "responseMimeType", str).lower().replace("_", "/")
    thinking = _section(config, "thinkingConfig")
    shows_thoughts = thinking.get("includeThoughts") and thinking.get("thinkingBudget") != 0
    return Request(
        model=route[1],
        messages=tuple(_messages(fields)),
        tools=tuple(
            _tool(declaration, subset, strict=mode in ("ANY", "VALIDATED"))
            for tool in _repeated(fields, "tools")
            for declaration in _repeated(tool, "functionDeclarations")
        ),
        tool_choice=_CHOICES.get(mode, "auto"),
        named_tool=str(allowed[0]) if mode == "ANY" and len(allowed) == 1 else None,
        output=output,
        json_object=output is None and mime_type == "application/json",
        stream=route[2] == "streamGenerateContent",
        sse="alt=sse" in unquote(path.partition("?")[2]),
        body=raw,
        thinking_switch="thinkingConfig.includeThoughts" if shows_thoughts else "",
        rule_book=RULE_BOOK,
    )


def history_refusal(request: Request) -> str | None:
    """Gemini counts results. A turn of calls with no result at all is not known to be refused."""
    for turn in rounds(request.messages, merge_turns=True):
        if turn.results and not turn.calls:
            return (
                "Please ensure that function response turn comes immediately after a "
                "function call turn."
            )
        if turn.results and len(turn.results) != len(turn.calls):
            return (
                "Please ensure that the number of function response parts is equal to the "
                "number of function call parts of the function call turn."
            )
    return None


def write_reply(request: Request, reply: Reply) -> Response:
    turn = writing.turn_id(request, reply)
    reply = writing.completed(request, reply, turn)
    tail = {"modelVersion": request.model, "responseId": turn}
    asked = {"promptTokenCount": reply.input_tokens, "totalTokenCount": reply.input_tokens}
    *early, last = _candidates(reply, request.stream)
    usage = {**asked, "candidatesTokenCount": reply.output_tokens}
    usage["totalTokenCount"] += reply.output_tokens
    chunks = [writing.splice({"candidates": [c], "usageMetadata": asked, **tail}) for c in early]
    chunks.append(writing.splice({"candidates": [last], "usageMetadata": usage, **tail}))
    if not request.stream:
        return Response(200, chunks[0])
    if not request.sse:
        return Response(200, "[" + ",\r\n".join(chunks) + "]")
    return writing.event_stream(f"data: {writing.on_one_line(chunk)}\r\n\r\n" for chunk in chunks)


def write_error(status: int, message: str) -> Response:
    name = _STATUSES.get(status, "INTERNAL" if status >= 500 else "INVALID_ARGUMENT")
    error = {"code": status, "message": message, "status": name}
    return Response(status, writing.compact({"error": error}))


@reading.reader
def read_reply(received: Body) -> Reply:
    body = as_text(received)
    parts: list[Fields] = []
    usage: Fields = {}
    reason = words = ""
    for chunk in _chunks(body):
        usage = _section(chunk, "usageMetadata") or usage
        if _section(chunk, "promptFeedback").get("blockReason"):
            reason = "SAFETY"
        for candidate in _repeated(chunk, "candidates"):
            if not candidate.get("index"):
                parts += _repeated(_section(candidate, "content"), "parts")
                reason = get(candidate, "finishReason", str) or reason
                words = get(candidate, "finishMessage", str) or words
    if not reason:
        raise reading.cut_short()
    if reason in _NOT_THE_MODELS:
        raise MalformedError(f"the provider ended the reply with {reason}")
    finish: Finish = "length" if reason in _CUT else "stop"
    texts = _texts(parts)
    if reason in _BLOCKED:
        finish = "refusal"
        if words and not texts:
            texts = [words]
    return Reply(
        text="".join(texts) if texts else None,
        calls=_calls(parts, body),
        finish=finish,
        input_tokens=get(usage, "promptTokenCount", int),
        output_tokens=sum(get(usage, f"{k}TokenCount", int) for k in ("candidates", "thoughts")),
        withheld=reason in _WITHHELD,
        thinking=reading.joined(get(part, "text", str) for part in parts if part.get("thought")),
    )


def _route(path: str) -> re.Match[str] | None:
    return _PATH.search(unquote(reading.endpoint(path)))


def _camel(fields: Fields) -> Fields:
    return {openapi.camel_case(key): value for key, value in fields.items()}


def _section(fields: Fields, key: str) -> Fields:
    return _camel(get(fields, key, dict))


def _repeated(fields: Fields, key: str) -> list[Fields]:
    """The API takes a lone object for a list of one."""
    one = isinstance(fields.get(key), dict)
    return [_camel(item) for item in ([fields[key]] if one else get(fields, key, list))]


def _messages(fields: Fields) -> Iterator[Message]:
    if system := _texts(_repeated(_section(fields, "systemInstruction"), "parts")):
        yield Message("system", "\n".join(system))
    for content in _repeated(fields, "contents"):
        parts = _repeated(content, "parts")
        results = list(filter(None, (_section(part, "functionResponse") for part in parts)))
        for result in results:
            call_id = get(result, "id", str) or get(result, "name", str)
            yield Message("tool", reading.json_text(result.get("response")), call_id=call_id)
        text, calls = "\n".join(_texts(parts)), _calls(parts)
        if calls or (content.get("role") == "model" and not results):
            yield Message("assistant", text, calls)
        elif text or not results:
            yield Message("user", text)


def _texts(parts: list[Fields]) -> list[str]:
    spoken = (part for part in parts if part.get("text") is not None and not part.get("thought"))
    return [need(part, "text", str) for part in spoken]


def _calls(parts: list[Fields], body: str = "") -> tuple[Call, ...]:
    """Ids are optional here. A call without one goes by its function's name."""
    return tuple(
        Call(
            need(call, "name", str),
            reading.as_written(get(call, "args", dict), "args", body),
            get(call, "id", str) or call["name"],
        )
        for call in filter(None, (_section(part, "functionCall") for part in parts))
    )


def _schema(
    fields: Fields, openapi_key: str, json_schema_key: str, subset: str
) -> WireSchema | None:
    if fields.get(openapi_key) is not None:
        if fields.get(json_schema_key) is not None:
            raise MalformedError(f"set '{openapi_key}' or '{json_schema_key}', not both")
        sent = openapi.normalised(need(fields, openapi_key, dict))
        return WireSchema(sent, openapi.meaning(sent), subset, strict=True)
    if fields.get(json_schema_key) is None:
        return None
    schema = need(fields, json_schema_key, dict)
    return WireSchema(schema, schema, RULE_BOOK, strict=True)


def _tool(fields: Fields, subset: str, *, strict: bool) -> WireSchema:
    tool = _schema(fields, "parameters", "parametersJsonSchema", subset)
    if tool is None:
        nothing = reading.parameters(fields, "parameters")
        tool = WireSchema(nothing, nothing, RULE_BOOK, strict)
    name, description = need(fields, "name", str), get(fields, "description", str)
    return replace(tool, strict=strict, name=name, description=description)


def _candidates(reply: Reply, stream: bool) -> list[Fields]:
    """One for each chunk. Text comes in pieces, and a function call always comes whole."""
    ending = {"finishReason": _REASONS[reply.finish], "index": 0}
    if reply.finish == "refusal":  # a blocked candidate has no content
        return [{**ending, "finishMessage": reply.text} if reply.text else ending]
    pieces = [] if reply.text is None else [reply.text]
    if stream and reply.text:
        pieces = writing.deltas(reply.text)
    last: list[Fields] = [{"text": piece} for piece in pieces[-1:]]
    for call in reply.calls:
        arguments = writing.as_object(call.arguments, "Gemini's functionCall.args")
        last.append({"functionCall": {"name": call.tool, "args": arguments, "id": call.id}})
    early: list[Fields] = [{"text": reply.thinking, "thought": True}] if reply.thinking else []
    early += ({"text": piece} for piece in pieces[:-1])
    if not stream:
        early, last = [], [*early, *last]
    chunks = [{"content": _content([part]), "index": 0} for part in early]
    return [*chunks, {"content": _content(last), **ending}]


def _content(parts: list[Fields]) -> Fields:
    return {"parts": parts, "role": "model"} if parts else {"role": "model"}


def _chunks(body: str) -> list[Fields]:
    chunks: Json
    if reading.is_stream(body):
        chunks = map(reading.parse_object, reading.event_data(body))
    else:
        chunks = json.loads(body) if body.lstrip().startswith("[") else [reading.parse_object(body)]
    return [_camel(reading.without_error(chunk)) for chunk in chunks]
