"""Each dialect, with the vendor's own SDK as the client, over HTTP on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic
import openai
import pytest
from google import genai
from google.genai import errors, types

from arena import dialects
from arena.dialects.neutral import Reply
from arena.model import Call

SCHEMA = {
    "type": "object",
    "properties": {"max_items": {"type": "integer"}},
    "required": ["max_items"],
    "additionalProperties": False,
}
ARGUMENTS = '{"year": 1889.0, "id": 123456789012345678901234567890, "name": "Tour\u2028é"}'
CALLS = (Call("save", ARGUMENTS, "call_1"), Call("save", "{}", "call_2"))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        dialect = dialects.for_path(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        request = self.server.request = dialect.read_request(self.path, body)
        if fault := dialect.history_refusal(request):
            response = dialect.write_error(400, fault)
        elif isinstance(self.server.reply, int):
            response = dialect.write_error(self.server.reply, "slow down")
        else:
            response = dialect.write_reply(request, self.server.reply)
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        self.end_headers()
        self.wfile.write(response.body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


# Each client asks once, and gives back what its SDK made of the reply:
# (text, [(id, name, arguments)], finish in the vendor's word, tokens, the turn to send back).


class Chat:
    name, error = "openai-chat", openai.APIStatusError
    finishes = ("stop", "length", "stop")

    def __init__(self, url):
        self.sdk = openai.OpenAI(base_url=url, api_key="none", max_retries=0)

    def ask(self, stream, history=()):
        function = {"name": "save", "description": "Saves.", "parameters": SCHEMA}
        asked = {
            "model": "a-model",
            "messages": [
                {"role": "developer", "content": "Be brief."},
                {"role": "user", "content": "Go."},
                *history,
            ],
            "tools": [{"type": "function", "function": function}],
        }
        if stream:
            usage = {"include_usage": True}
            with self.sdk.chat.completions.stream(**asked, stream_options=usage) as events:
                completion = events.until_done().current_completion_snapshot
        else:
            raw = self.sdk.chat.completions.with_raw_response.create(**asked)
            completion = openai.types.chat.ChatCompletion.model_validate_json(raw.text)
        message, usage = completion.choices[0].message, completion.usage
        calls = [(c.id, c.function.name, c.function.arguments) for c in message.tool_calls or ()]
        tokens = usage.prompt_tokens, usage.completion_tokens
        text = {"refusal": message.refusal} if message.refusal else message.content
        return text, calls, completion.choices[0].finish_reason, tokens, [message]

    def results(self, ids):
        return [{"role": "tool", "tool_call_id": id, "content": "saved"} for id in ids]


class Responses(Chat):
    name = "openai-responses"
    finishes = ("completed", "incomplete", "completed")

    def ask(self, stream, history=()):
        tool = {"type": "function", "name": "save", "description": "Saves.", "strict": False}
        asked = {
            "model": "a-model",
            "instructions": "Be brief.",
            "input": [{"role": "user", "content": "Go."}, *history],
            "tools": [{**tool, "parameters": SCHEMA}],
        }
        if stream:
            with self.sdk.responses.stream(**asked) as events:
                *early, last = events
            response = last.response
            streamed = "".join(event.delta for event in early if event.type.endswith(".delta"))
        else:
            raw = self.sdk.responses.with_raw_response.create(**asked)
            response = openai.types.responses.Response.model_validate_json(raw.text)
        parts = [p for item in response.output if item.type == "message" for p in item.content]
        words = "".join(part.text if part.type == "output_text" else part.refusal for part in parts)
        items = [item for item in response.output if item.type == "function_call"]
        assert not stream or streamed == words + "".join(item.arguments for item in items)
        text = {"refusal": words} if parts and parts[0].type == "refusal" else words or None
        calls = [(item.call_id, item.name, item.arguments) for item in items]
        tokens = response.usage.input_tokens, response.usage.output_tokens
        return text, calls, response.status, tokens, response.output

    def results(self, ids):
        return [{"type": "function_call_output", "call_id": id, "output": "saved"} for id in ids]


class Anthropic:
    name, error = "anthropic", anthropic.APIStatusError
    finishes = ("end_turn", "max_tokens", "refusal")

    def __init__(self, url):
        self.sdk = anthropic.Anthropic(base_url=url, api_key="none", max_retries=0)

    def ask(self, stream, history=()):
        asked = {
            "model": "a-model",
            "max_tokens": 100,
            "system": "Be brief.",
            "messages": [{"role": "user", "content": "Go."}, *history],
            "tools": [{"name": "save", "description": "Saves.", "input_schema": SCHEMA}],
        }
        if stream:
            with self.sdk.messages.stream(**asked) as events:
                message = events.get_final_message()
        else:
            raw = self.sdk.messages.with_raw_response.create(**asked)
            message = anthropic.types.Message.model_validate_json(raw.http_response.text)
        text = "".join(block.text for block in message.content if block.type == "text") or None
        uses = [block for block in message.content if block.type == "tool_use"]
        calls = [(use.id, use.name, json.dumps(use.input, ensure_ascii=False)) for use in uses]
        tokens = message.usage.input_tokens, message.usage.output_tokens
        turn = [{"role": "assistant", "content": message.content}]
        return text, calls, message.stop_reason, tokens, turn

    def results(self, ids):
        blocks = [{"type": "tool_result", "tool_use_id": id, "content": "saved"} for id in ids]
        return [{"role": "user", "content": blocks}]


class Gemini:
    name, error = "gemini", errors.APIError
    finishes = ("STOP", "MAX_TOKENS", "SAFETY")

    def __init__(self, url):
        self.sdk = genai.Client(api_key="none", vertexai=False, http_options={"base_url": url})

    def ask(self, stream, history=()):
        function = {"name": "save", "description": "Saves.", "parameters_json_schema": SCHEMA}
        config = {
            "system_instruction": "Be brief.",
            "tools": [{"function_declarations": [function]}],
        }
        asked = {"model": "a-model", "contents": ["Go.", *history], "config": config}
        if stream:
            chunks = list(self.sdk.models.generate_content_stream(**asked))
        else:
            chunks = [self.sdk.models.generate_content(**asked)]
        contents = [chunk.candidates[0].content for chunk in chunks]
        parts = [part for content in contents if content for part in content.parts]
        called = [part.function_call for part in parts if part.function_call]
        calls = [(c.id, c.name, json.dumps(c.args, ensure_ascii=False)) for c in called]
        usage, finish = chunks[-1].usage_metadata, chunks[-1].candidates[0].finish_reason
        tokens = usage.prompt_token_count, usage.candidates_token_count
        return "".join(part.text or "" for part in parts) or None, calls, finish, tokens, contents

    def results(self, ids):
        results = [{"id": id, "name": "save", "response": {"result": "saved"}} for id in ids]
        return [types.Content(role="user", parts=[{"function_response": r} for r in results])]


def connect(kind, server):
    base_path = dialects.BY_NAME[kind.name].base_path
    return kind(f"http://127.0.0.1:{server.server_port}/lane/3{base_path}")


@pytest.fixture(scope="module", params=[Chat, Responses, Anthropic, Gemini])
def client(request, server):
    return connect(request.param, server)


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def stream(request):
    return request.param


def test_the_request_is_understood(server, client, stream):
    server.reply = Reply("Done.")
    client.ask(stream)
    seen = server.request
    assert (seen.model, seen.stream, seen.tool_choice) == ("a-model", stream, "auto")
    assert [(m.role, m.text) for m in seen.messages] == [("system", "Be brief."), ("user", "Go.")]
    [tool] = seen.tools
    assert (tool.name, tool.description, tool.sent, tool.strict) == (
        "save",
        "Saves.",
        SCHEMA,
        False,
    )


def test_text_and_usage_arrive(server, client, stream):
    text = '```json\n{"name": "Tour é 🗼",\r\n "year": NaN}\n```\u2028'
    server.reply = Reply(text, input_tokens=12, output_tokens=34)
    assert client.ask(stream)[:4] == (text, [], client.finishes[0], (12, 34))


@pytest.mark.parametrize("text", [None, "Saving both now."])
def test_calls_arrive_with_their_numbers_intact(server, client, stream, text):
    server.reply = Reply(text, CALLS)
    assert client.ask(stream)[:2] == (text, [(c.id, c.tool, c.arguments) for c in CALLS])


def test_truncation(server, client, stream):
    server.reply = Reply('{"name": "Eif', finish="length")
    assert client.ask(stream)[:3] == ('{"name": "Eif', [], client.finishes[1])


def test_refusal(server, client, stream):
    server.reply = Reply("I cannot help.", finish="refusal")
    text = {"anthropic": "I cannot help.", "gemini": None}
    text = text.get(client.name, {"refusal": "I cannot help."})
    assert client.ask(stream)[:3] == (text, [], client.finishes[2])


@pytest.mark.parametrize("status", [400, 429, 500])
def test_errors(server, client, stream, status):
    server.reply = status
    with pytest.raises(client.error, match="slow down") as raised:
        client.ask(stream)
    assert (getattr(raised.value, "status_code", None) or raised.value.code) == status


def test_a_tool_loop_needs_a_result_for_each_call(server, client, stream):
    server.reply = Reply("Saving both now.", CALLS)
    turn = client.ask(stream)[4]
    server.reply = Reply("Done.")
    assert client.ask(stream, [*turn, *client.results(["call_1", "call_2"])])[0] == "Done."
    results = [message for message in server.request.messages if message.role == "tool"]
    assert [(m.call_id, "saved" in m.text) for m in results] == [("call_1", True), ("call_2", True)]
    for broken in ([*turn, *client.results(["call_1"])], client.results(["call_1"])):
        with pytest.raises(client.error, match="400"):
            client.ask(stream, broken)


def test_anthropics_sdk_completes_a_streamed_input_that_was_cut_off(server):
    server.reply = Reply(None, (Call("save", '{"a": 1, "b": "x', "call_1"),), "length")
    _, calls, finish, *_ = connect(Anthropic, server).ask(stream=True)
    assert (calls, finish) == ([("call_1", "save", '{"a": 1}')], "max_tokens")


def test_geminis_sdk_sends_an_openapi_schema_that_means_the_same(server):
    server.reply = Reply("{}")
    tags = {"type": "array", "items": {"type": "string"}, "maxItems": 2}
    schema = {"type": "object", "properties": {"any_of": {"anyOf": [tags, {"type": "null"}]}}}
    config = {"response_mime_type": "application/json", "response_schema": schema}
    client = connect(Gemini, server)
    client.sdk.models.generate_content(model="a-model", contents="Go.", config=config)
    output = server.request.output
    assert (output.rule_book, output.strict, output.sent["type"]) == (
        "gemini-openapi",
        True,
        "OBJECT",
    )
    assert output.meaning["properties"] == {"any_of": {**tags, "type": ["array", "null"]}}
