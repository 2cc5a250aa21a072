"""Each dialect's spelling is checked against the vendor's own SDK."""

import json

import pytest
from pydantic import TypeAdapter

from arena import dialects
from arena.model import Arena, Case, Entry, Target, ToolDefinition, Trial
from arena.server.parameters import with_parameters

SCHEMA = {"type": "object", "properties": {}}
ASKED = [{"role": "user", "content": "hi"}]
OUTPUT = {"name": "answer", "schema": SCHEMA}
REQUESTS = {
    "openai-chat": (
        "/v1/chat/completions",
        {
            "model": "mangled",
            "messages": ASKED,
            "max_tokens": 9,
            "tools": [{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}],
            "response_format": {"type": "json_schema", "json_schema": OUTPUT},
        },
    ),
    "openai-responses": (
        "/v1/responses",
        {
            "model": "mangled",
            "input": ASKED,
            "tools": [{"type": "function", "name": "f", "parameters": SCHEMA, "strict": False}],
            "text": {"format": {"type": "json_schema", **OUTPUT}},
        },
    ),
    "anthropic": (
        "/v1/messages",
        {
            "model": "mangled",
            "messages": ASKED,
            "max_tokens": 9,
            "tools": [{"name": "f", "input_schema": SCHEMA}],
            "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
        },
    ),
    "gemini": (
        "/v1beta/models/m:generateContent",
        {
            "contents": [{"role": "user", "parts": [{"text": "hi"}]}],
            "tools": [{"function_declarations": [{"name": "f", "parametersJsonSchema": SCHEMA}]}],
            "generation_config": {"max_output_tokens": 9, "response_json_schema": SCHEMA},
            "tool_config": {"function_calling_config": {"mode": "AUTO"}},
        },
    ),
}
EVERYTHING = {
    "strict": True,
    "temperature": 0.25,
    "top_p": 0.75,
    "max_tokens": 77,
    "tool_choice": "named",
    "reasoning_effort": "low",
}


def sent_on(trial, path, body, has_replied=False):
    request = dialects.BY_NAME[trial.target.dialect].read_request(path, body)
    return with_parameters(trial, request, body, has_replied=has_replied)


def send(dialect, parameters, provider="openai", repeat=0, **changes):
    path, body = REQUESTS[dialect]
    case = Case("c", "hi", SCHEMA, (), tools=(ToolDefinition("f", "", SCHEMA),))
    target = Target(provider, dialect, "m", parameters=parameters)
    trial = Trial(Arena("a", "answer", "", (), {}), case, Entry("e", "", "", ""), target, repeat)
    return dialects.BY_NAME[dialect].read_request(
        path, sent_on(trial, path, json.dumps(body | changes))
    )


def as_the_sdk_reads(dialect, body):
    """Its types drop, or refuse, a field that the API does not have."""
    if dialect == "gemini":
        from google.genai.types import GenerationConfig, ToolConfig

        parts = {"generationConfig": GenerationConfig, "toolConfig": ToolConfig}
        options = {"mode": "json", "by_alias": True, "exclude_none": True}
        return body | {k: v.model_validate(body[k]).model_dump(**options) for k, v in parts.items()}
    from anthropic.types.message_create_params import MessageCreateParamsBase
    from openai.types.chat.completion_create_params import CompletionCreateParamsBase
    from openai.types.responses.response_create_params import ResponseCreateParamsBase

    kind = {
        "openai-chat": CompletionCreateParamsBase,
        "openai-responses": ResponseCreateParamsBase,
        "anthropic": MessageCreateParamsBase,
    }[dialect]
    adapter = TypeAdapter(kind)
    return json.loads(json.dumps(adapter.validate_python(body), default=list))


@pytest.mark.parametrize("effort", ["low", "none"])
@pytest.mark.parametrize("dialect", REQUESTS)
def test_every_parameter_is_spelled_as_the_sdk_spells_it(dialect, effort):
    request = send(dialect, EVERYTHING | {"reasoning_effort": effort})
    assert (request.model, request.named_tool, request.tools[0].strict) == ("m", "f", True)
    text = json.dumps(request.body)
    assert all(value in text for value in ("0.25", "0.75", ": 77")) and ": 9" not in text
    assert ("low" in text.lower().replace("allowed", "")) == (effort == "low")
    # Anthropic's SDK no longer has these two, which only its older models take.
    unknown = ("temperature", "top_p") if dialect == "anthropic" else ()
    body = {name: value for name, value in request.body.items() if name not in unknown}
    assert as_the_sdk_reads(dialect, body) == body


@pytest.mark.parametrize("dialect", REQUESTS)
def test_the_output_format_can_be_left_out(dialect):
    assert send(dialect, {}).output is not None
    request = send(dialect, {"output_format": False, "tool_choice": "required"})
    assert (request.output, request.tool_choice, request.named_tool) == (None, "required", None)


def test_a_forced_call_cannot_go_to_a_tool_that_the_framework_added():
    tools = [{"type": "function", "function": {"name": name}} for name in ("final_answer", "F")]
    assert send("openai-chat", {"tool_choice": "required"}, tools=tools).named_tool == "F"


def test_each_repeat_has_its_own_seed():
    assert [send("openai-chat", {"seed": 5}, repeat=n).body["seed"] for n in (0, 3)] == [5, 8]


def test_a_router_is_pinned_to_one_host():
    own = {"host": "together", "reasoning_effort": "low", "body": {"provider": {"zdr": True}}}
    body = send("openai-chat", own, provider="openrouter").body
    pinned = {"order": ["together"], "allow_fallbacks": False, "require_parameters": True}
    assert body["provider"] == pinned | {"zdr": True}
    assert body["reasoning"] == {"effort": "low"}
