import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena import dialects
from arena.dialects import BY_NAME, for_path
from arena.dialects.gemini import openapi as gemini_openapi
from arena.dialects.neutral import CannotCarryError, MalformedError, Message, Reply, Request
from arena.model import Call, Target
from arena.schema.rules import requests

openai_chat, responses = BY_NAME["openai-chat"], BY_NAME["openai-responses"]
anthropic, gemini = BY_NAME["anthropic"], BY_NAME["gemini"]
bedrock, ollama, gateway = BY_NAME["bedrock"], BY_NAME["ollama"], BY_NAME["ai-gateway"]
GEMINI = "/v1beta/models/m:generateContent"
OBJECT = {"type": "object"}
USER = {"role": "user", "content": "Go."}
each_dialect = pytest.mark.parametrize("dialect", BY_NAME.values(), ids=BY_NAME)
plain_and_streamed = pytest.mark.parametrize("stream", [False, True])


def asking(stream=False, **more):
    more.setdefault("body", {"stream_options": {"include_usage": True}})
    return Request("m", (Message("user", "Go."),), stream=stream, **more)


def read(dialect, **fields):
    base = {"model": "m", "messages": [USER], "input": "Go.", "contents": {"parts": {"text": "Go"}}}
    return dialect.read_request(GEMINI, json.dumps(base | fields))


def test_every_package_is_registered():
    packages = {path.parent.name for path in Path(dialects.__file__).parent.glob("*/wire.py")}
    assert packages == {name.replace("-", "_") for name in BY_NAME}
    assert Target().model == BY_NAME[Target().dialect].default_model


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/lane/1/v1/chat/completions?api-version=1", "openai-chat"),
        ("/v1/responses/", "openai-responses"),
        ("/x/v1/messages?beta=true", "anthropic"),
        ("/x/v1/models/gemini-2.5-flash:generateContent", "gemini"),
        ("/models/m%3AstreamGenerateContent?alt=sse", "gemini"),
        ("/openai/deployments/mine/chat/completions?api-version=1", "openai-chat"),
        ("/v1/projects/p/locations/l/publishers/anthropic/models/c@1:rawPredict", "anthropic"),
        ("/model/arn%3Aaws%3Abedrock%3A%3A%3Aprofile%2Fa/converse-stream", "bedrock"),
        ("/api/chat", "ollama"),
        ("/v3/ai/language-model", "ai-gateway"),
        ("/ollama/v1/chat/completions", "ollama"),
        ("/v1/messages/count_tokens", None),
        ("/v1beta/models/m:countTokens", None),
        ("/v1/models?next=/responses", None),
    ],
)
def test_paths(path, name):
    assert for_path(path) is BY_NAME.get(name)


@each_dialect
@plain_and_streamed
@settings(derandomize=True, max_examples=25, deadline=None)
@given(text=st.text(min_size=1), finish=st.sampled_from(["stop", "length", "refusal"]))
def test_a_reply_reads_back_as_written(dialect, stream, text, finish):
    arguments = (
        f'{{ "n":1e3, "m": 1889.0, "input": {{}}, "big": {10**30}, "s": {json.dumps(text)}}}'
    )
    calls = () if finish == "refusal" else (Call("a", arguments, "c1"), Call("b", "{}", "c2"))
    reply = Reply(text, calls, finish, 5, 7)
    expected = replace(reply, finish="stop") if (dialect, finish) == (ollama, "refusal") else reply
    assert dialect.read_reply(dialect.write_reply(asking(stream), reply).body) == expected


def test_gemini_streams_a_json_array_without_alt_sse():
    request = gemini.read_request("/v1/models/m:streamGenerateContent", '{"contents": [{}]}')
    body = gemini.write_reply(request, Reply("Eiffel Tower")).body
    assert len(json.loads(body)) == 3
    assert gemini.read_reply(body).text == "Eiffel Tower"


@each_dialect
def test_ids_are_the_same_for_one_turn_and_differ_between_turns(dialect):
    reply = Reply("Again.", (Call("a", "{}"), Call("a", "{}")))
    later = Request("m", (*asking().messages, Message("assistant", "Again.")))
    first, again, second = (dialect.write_reply(r, reply).body for r in (asking(), asking(), later))
    assert first == again
    assert len({call.id for b in (first, second) for call in dialect.read_reply(b).calls}) == 4
    key = "responseId" if dialect is gemini else "id"
    if dialect not in (bedrock, ollama, gateway):  # whose replies have no id
        assert json.loads(first)[key] != json.loads(second)[key]
    assert dialect.read_reply(second).input_tokens > dialect.read_reply(first).input_tokens > 0


def test_chat_streams_usage_only_when_asked():
    assert "usage" not in openai_chat.write_reply(asking(True, body={}), Reply("Hi")).body


@each_dialect
@plain_and_streamed
@pytest.mark.parametrize("arguments", ['{"a": ', '{"a": NaN}', '{"a": 1, "a": 2}', "[1]", "text"])
def test_only_a_string_can_carry_arguments_that_are_no_object(dialect, stream, arguments):
    reply = Reply(None, (Call("a", arguments, "c1"),))
    if dialect in (anthropic, gemini, bedrock, ollama):
        with pytest.raises(CannotCarryError, match="JSON object"):
            dialect.write_reply(asking(stream), reply)
    else:
        written = dialect.write_reply(asking(stream), reply)
        assert dialect.read_reply(written.body).calls == reply.calls


def test_anthropic_streams_broken_input_when_it_is_cut_off_or_eager():
    calls = (Call("a", '{"a": ', "c1"),)
    eager = asking(True, body={"tools": [{"name": "a", "eager_input_streaming": True}]})
    for request, finish in ((asking(True), "length"), (eager, "stop")):
        written = anthropic.write_reply(request, Reply(None, calls, finish))
        assert anthropic.read_reply(written.body).calls == calls
    with pytest.raises(CannotCarryError):
        anthropic.write_reply(asking(False), Reply(None, calls, "length"))


@pytest.mark.parametrize("dialect", [bedrock, ollama], ids=lambda dialect: dialect.name)
def test_a_stream_of_frames_or_lines_is_no_reply_wherever_it_is_cut(dialect):
    body = dialect.write_reply(asking(True), Reply("In Paris.")).body
    last_needed = b"messageStop" if dialect is bedrock else "done_reason"
    for end in range(body.index(last_needed)):
        with pytest.raises(MalformedError):
            dialect.read_reply(body[:end])


@pytest.mark.parametrize("dialect", [openai_chat, responses, anthropic, gemini, gateway])
def test_a_cut_stream_or_an_error_is_no_reply(dialect):
    body = dialect.write_reply(asking(True), Reply("The Eiffel Tower is in Paris.")).body
    separator = "\r\n\r\n" if dialect is gemini else "\n\n"
    begun = separator.join(body.split(separator)[:3]) + separator
    error = dialect.write_error(500, "overloaded").body
    for broken in ("", begun, body[: len(body) // 2]):
        with pytest.raises(MalformedError):
            dialect.read_reply(broken)
    for failed in (error, f"{begun}data: {error}\n\n"):
        with pytest.raises(MalformedError, match="overloaded"):
            dialect.read_reply(failed)


@each_dialect
@pytest.mark.parametrize("body", ["", "[]", "{}", "[" * 10**5, '{"model": 1, "contents": [1]}'])
def test_junk_is_malformed(dialect, body):
    with pytest.raises(MalformedError):
        dialect.read_request(GEMINI, body)


def calling(**config):
    tools = [{"function_declarations": [{"name": "a", "parametersJsonSchema": OBJECT}]}]
    return {"tools": tools, "tool_config": {"function_calling_config": config}}


@pytest.mark.parametrize(
    ("dialect", "fields", "expected"),
    [
        (openai_chat, {"tool_choice": "required"}, ("required", None)),
        (openai_chat, {"tool_choice": {"type": "function", "function": {"name": "a"}}}, "a"),
        (responses, {"tool_choice": {"type": "function", "name": "a"}}, "a"),
        (responses, {"tool_choice": {"type": "allowed_tools", "mode": "auto"}}, ("auto", None)),
        (anthropic, {"tool_choice": {"type": "any"}}, ("required", None)),
        (anthropic, {"tool_choice": {"type": "tool", "name": "a"}}, "a"),
        (gemini, calling(mode="ANY", allowed_function_names=["a"]), "a"),
        (gemini, calling(mode=3), ("none", None)),
    ],
)
def test_tool_choice(dialect, fields, expected):
    request = read(dialect, **fields)
    expected = ("required", "a") if expected == "a" else expected
    assert (request.tool_choice, request.named_tool) == expected


FORMAT = {"type": "json_schema", "name": "a", "schema": OBJECT}
TOOL = {"type": "function", "name": "a", "parameters": OBJECT}


@pytest.mark.parametrize(
    ("dialect", "fields", "provider", "strict"),
    [
        (openai_chat, {"response_format": {**FORMAT, "json_schema": FORMAT}}, "openai-chat", False),
        (responses, {"text": {"format": {**FORMAT, "strict": True}}}, "openai-responses", True),
        (responses, {"tools": [{**TOOL, "strict": False}]}, "openai-responses", False),
        (responses, {"tools": [TOOL, {"type": "web_search"}]}, "openai-responses-auto", True),
        (anthropic, {"output_config": {"format": FORMAT}}, "anthropic", True),
        (anthropic, {"output_format": FORMAT}, "anthropic", True),
        (gemini, {"generation_config": {"response_json_schema": OBJECT}}, "gemini", True),
        (gemini, {"generationConfig": {"responseSchema": OBJECT}}, "gemini-openapi", True),
        (gemini, calling(), "gemini", False),
        (gemini, calling(mode="VALIDATED"), "gemini", True),
    ],
)
def test_which_requests_ask_for_constrained_decoding(dialect, fields, provider, strict):
    request = read(dialect, **fields)
    [wire] = request.tools or [request.output]
    assert (wire.meaning, wire.rule_book, wire.strict) == (OBJECT, provider, strict)


@pytest.mark.parametrize(
    ("sent", "meaning"),
    [
        ({"type": "ARRAY", "min_items": "2"}, {"type": "array", "minItems": 2}),
        ({"type_": 1, "description": None}, {"type": "string"}),
        ({"type": "INTEGER", "format": "enum", "enum": ["1"]}, {"type": "integer", "enum": [1]}),
        (
            {"type": "STRING", "enum": ["1"], "nullable": True},
            {"type": ["string", "null"], "enum": ["1", None]},
        ),
        (
            {"any_of": [{"type": "STRING"}], "nullable": True},
            {"anyOf": [{"type": "string"}, {"type": "null"}]},
        ),
        (
            {"ref": "#/defs/a_b", "nullable": True, "defs": {"a_b": {"type": "NULL"}}},
            {
                "anyOf": [{"$ref": "#/$defs/a_b"}, {"type": "null"}],
                "$defs": {"a_b": {"type": "null"}},
            },
        ),
        (
            {"properties": {"max_items": {}, "nullable": {}}, "default": {"any_of": 1}},
            {"properties": {"max_items": {}, "nullable": {}}, "default": {"any_of": 1}},
        ),
    ],
)
def test_the_openapi_subset_is_read_for_what_it_means(sent, meaning):
    assert gemini_openapi.meaning(gemini_openapi.normalised(sent)) == meaning


def test_anthropic_wants_results_before_text_and_merges_turns():
    use = {"type": "tool_use", "id": "c1", "name": "a", "input": {}}
    result, text = {"type": "tool_result", "tool_use_id": "c1"}, {"type": "text", "text": "Hm."}

    def fault(*blocks):
        turns = [{"role": "assistant", "content": [block]} for block in (use, text)]
        messages = [USER, *turns, {"role": "user", "content": blocks}]
        return anthropic.history_refusal(read(anthropic, messages=messages))

    assert fault(result, text) is None
    assert "without `tool_result`" in fault(text, result)
    assert "single result" in fault(result, result)


def test_a_result_may_answer_a_call_that_the_provider_has_stored():
    output = [{"type": "function_call_output", "call_id": "c1", "output": "saved"}]
    assert "No tool call found" in responses.history_refusal(read(responses, input=output))
    assert not responses.history_refusal(read(responses, input=output, previous_response_id="r"))


def test_json_mode_needs_the_word_json():
    wanted = {"response_format": {"type": "json_object"}}
    assert "[OP-JSON]" in requests.refusal(read(openai_chat, **wanted))
    told = [{"role": "system", "content": [{"type": "text", "text": "Answer in JSON."}]}]
    assert requests.refusal(read(openai_chat, **wanted, messages=told)) is None


def test_a_continued_thread_of_anthropics_may_start_with_a_tools_result():
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "4"}
    messages = [{"role": "user", "content": [result]}]
    assert anthropic.history_refusal(read(anthropic, messages=messages))
    continued = read(anthropic, messages=messages, thread={"type": "continue"})
    assert anthropic.history_refusal(continued) is None
