"""What an endpoint's error means. Providers share no codes, so this reads their words too."""

import json
import re
from dataclasses import dataclass
from typing import Literal

from arena.bodies import Body, as_text
from arena.dialects.common.reading import event_data, is_stream
from arena.model import Json

ComplaintKind = Literal[
    "transport",  # try again; never counts against a model
    "key",
    "balance",
    "model",
    "address",
    "parameter",
    "request",  # this one request cannot be served: too long, or flagged
    "not_served",  # the host will not make this model call a tool
    "bad_output",  # the host checked what the model wrote, and withheld it
    "conversation",  # the entry's messages are out of order, or lack something
    "rejected",  # the schema, a tool or the output format, and the message says so
    "unknown",  # a 400 that gives no reason that is known here
]


@dataclass(frozen=True)
class Complaint:
    kind: ComplaintKind
    message: str
    status: int = 0  # for an error in band, its own code
    generation: str = ""  # for bad output: what the model wrote, if the host says


_PARAMETERS = (
    "reasoning|thinking|effort|temperature|top_p|top_k|seed|max_?(completion_|output_?)?tokens"
    "|stream_options|parallel_tool_calls|'stop'|service_tier|(frequency|presence)_penalty"
)
# In order. A complaint about a schema may name any word, so it comes before the loose patterns.
_WORDS: tuple[tuple[ComplaintKind, str], ...] = (
    ("parameter", r"with reasoning_effort|--enable-auto-tool-choice|--tool-call-parser|--jinja"),
    ("rejected", r"invalid schema"),
    ("conversation", r"message prefill|end with a user|thought_signature|roles must alternate"),
    ("conversation", r"tool_call_id|tool_use_id|`tool_result`|role 'tool'|contain the word 'json'"),
    ("conversation", r"toolConfig field must be defined|toolResult blocks|ContentBlock object"),
    ("model", r"model identifier is invalid|on-demand throughput"),
    ("rejected", r"toolConfig\.|outputConfig|cannot unmarshal .* Go struct field \S*[tT]ool"),
    ("conversation", r"function (call|response) turn|No tool (output|call) found"),
    ("not_served", r"function calling with a response mime type|handle the requested parameters"),
    ("not_served", r"tool.?choice|support (for )?(tool use|tools\b|(tool|function).?call)"),
    ("not_served", r"(tool use|tools|(tool|function).?call\w*)\W+(is|are) not (supp|enabl)"),
    ("rejected", r"schema|grammar|function_?declarations|\btools[.\[]|function\.parameters"),
    ("rejected", r"(response|output)_?format|(output_config|text)\.format|strict (tool|mode)"),
    ("rejected", r"(invalid|duplicate) (tool|function)|(tool|function) names? must"),
    ("address", r"location is not supported|not available in your country"),
    ("address", r"<html"),  # a gateway's page, not the API's word
    ("key", r"(organization|account) has been (disabled|deactivated|suspended)"),
    ("request", r"context (length|size|window)|context_length|prompt is too long|flagged"),
    ("request", r"input token count|input is too long|less than \d+ tokens|reduce the length"),
    ("request", r"content.(filter|management)"),
    ("model", r"model_not_(found|supported)|not a valid model|(unknown|invalid) model"),
    ("model", r"decommissioned|no models? loaded"),
    ("model", r"\bmodel\b.{0,120}(does not exist|not found|not supported by)"),
    ("parameter", rf"\b({_PARAMETERS})|(unknown|unsupported|unrecognized) (request )?(param|arg)"),
    ("parameter", r"extra inputs are not permitted|unknown name \S+ at 'generation_config'"),
)
_NO_BALANCE = re.compile(
    r"insufficient_quota|balance is too low|billing_hard|API usage limits|credits are depleted",
    re.I,
)
_BAD_KEY = re.compile(
    r"API_KEY_INVALID|API key (not valid|expired)|invalid_api_key|incorrect API key", re.I
)
# Groq's codes, which a router passes on inside its own message. The last line has what Ollama and
# llama.cpp say under status 500, where a retry would hide the model's failure.
_BAD_OUTPUT = re.compile(
    r"tool_use_failed|json_validate_failed|output_parse_failed|failed_generation"
    r"|tool call validation failed|model did not call a tool"
    r"|error parsing tool call|failed to parse input at pos",
    re.I,
)
_NO_GRAMMAR = re.compile(  # what Ollama and llama.cpp may say of a schema under status 500
    r"invalid JSON schema in format|vocabulary required for format"
    r"|JSON schema (error at|conversion failed)"
)
_SCHEMA_FIELDS = ("tools", "functions", "response_format", "text")
_OTHER_FIELDS = ("messages", "input", "prompt", "model", "tool_choice")  # that are no parameter


def is_transport_failure(status: int) -> bool:
    return status in (0, 408, 429) or status >= 500


def complaint_in(status: int, received: Body) -> Complaint:
    """The meaning of a failed reply. With status 200, that is an error in band or a cut body."""
    body = as_text(received)
    error = _error(body)
    message = _message(error) or body.strip()[:1000]
    if _BAD_OUTPUT.search(f"{message} {error.get('code')}"):
        return Complaint("bad_output", message, 400, _generation(error))
    if status == 500 and _NO_GRAMMAR.search(message):
        return Complaint("rejected", message, 400)
    if status == 200:
        code = error.get("code")
        status = code if isinstance(code, int) and 400 <= code < 600 else 0
    return Complaint(_kind(status, error, message), message, status)


def _kind(status: int, error: dict[str, Json], message: str) -> ComplaintKind:
    said = f"{message} {error.get('code') or ''} {error.get('type') or ''}"
    if status == 402 or (error and _NO_BALANCE.search(said)):
        return "balance"
    if is_transport_failure(status) or status in (409, 425):
        return "transport"
    if status == 401 or _BAD_KEY.search(said):
        return "key"
    named = re.split(r"\W", str(error.get("param") or ""))[0]
    if named and named not in (*_SCHEMA_FIELDS, *_OTHER_FIELDS):
        return "parameter"
    worded = next((kind for kind, words in _WORDS if re.search(words, said, re.I)), None)
    if named in _SCHEMA_FIELDS and worded not in ("request", "not_served"):
        return "rejected"
    if status in (400, 422):
        return worded or "unknown"
    if status == 413 or worded == "request":
        return "request"
    if worded in ("not_served", "model"):
        return worded
    if status == 404 and re.search(r"\bmodel|no endpoints", said, re.I):
        return "model"
    return "key" if status == 403 else "address"


def _error(body: str) -> dict[str, Json]:
    if is_stream(body):  # an error ends its stream
        events = [data for data in event_data(body) if '"error"' in data]
        body = events[-1] if events else ""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    found = found[0] if isinstance(found, list) and found else found
    error = found.get("error", found) if isinstance(found, dict) else found
    return error if isinstance(error, dict) else {"message": error}


def _generation(error: dict[str, Json]) -> str:
    said = error.get("failed_generation") or _error(str(_relayed(error))).get("failed_generation")
    return said if isinstance(said, str) else ""


def _relayed(error: dict[str, Json]) -> Json:
    """The host's own words, which a router relays under "Provider returned error"."""
    metadata = error.get("metadata")
    return metadata.get("raw") if isinstance(metadata, dict) else None


def _message(error: dict[str, Json]) -> str:
    own = error.get("message") or error.get("detail")
    return ": ".join(str(part) for part in (own, _relayed(error)) if part)[:1000]
