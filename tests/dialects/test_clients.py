"""The vendors' own clients read each kind of scripted reply. botocore's model is the judge."""

import json
from types import SimpleNamespace

import anthropic
import boto3
import ollama
import openai
import pytest
from botocore.eventstream import EventStreamBuffer
from botocore.validate import validate_parameters
from google import genai

from arena.model import Call, Turn
from arena.server.local import LocalProvider

CLAUDE = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
TEXT = 'Tour "Eiffel"\n\u2028é'
CALLS = (Call("find", '{\n "n": 1e3}'), Call("find", "{}"))
# A turn, and its text, its calls' inputs and its stop reason on Bedrock and on Ollama.
REPLIES = {
    "text": (Turn(TEXT), TEXT, [], "end_turn", "stop"),
    "empty": (Turn(""), "", [], "end_turn", "stop"),
    "cut": (Turn('{"a": ', finish="length"), '{"a": ', [], "max_tokens", "length"),
    "refusal": (Turn("No.", finish="refusal"), "No.", [], "content_filtered", "stop"),
    "calls": (Turn(calls=CALLS), "", [{"n": 1000}, {}], "tool_use", "stop"),
}
RATING = {
    "type": "object",
    "properties": {"stars": {"type": "integer", "maximum": 5}},
    "required": ["stars"],
    "additionalProperties": False,
}
USER = {"role": "user", "content": "Go."}
each_reply = pytest.mark.parametrize("kind", REPLIES)
plain_and_streamed = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(scope="module")
def running():
    with LocalProvider() as provider, pytest.MonkeyPatch.context() as patch:
        for name, value in provider.environment.items():
            patch.setenv(name, value)
        yield SimpleNamespace(provider=provider, bedrock=boto3.client("bedrock-runtime"))


@pytest.fixture
def provider(running):
    running.provider.enforcing = False
    return running.provider


@pytest.fixture
def bedrock(running):
    return running.bedrock


def converse(client, stream=False, **fields):
    """The text, the calls' inputs and the stop reason. boto3 validates the request."""
    request = {"modelId": CLAUDE, "messages": [{"role": "user", "content": [{"text": "Go."}]}]}
    if not stream:
        reply = client.converse(**request | fields)
        blocks = reply["output"]["message"]["content"]
        inputs = [block["toolUse"]["input"] for block in blocks if "toolUse" in block]
        return "".join(block.get("text", "") for block in blocks), inputs, reply["stopReason"]
    text, inputs, reason = "", [], None
    for event in client.converse_stream(**request | fields)["stream"]:
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        text += delta.get("text", "")
        if "contentBlockStart" in event:
            inputs.append("")
        elif "toolUse" in delta:
            inputs[-1] += delta["toolUse"]["input"]
        reason = event.get("messageStop", {}).get("stopReason", reason)
    return text, list(map(json.loads, inputs)), reason


def native(schema):
    structure = {"jsonSchema": {"name": "rating", "schema": json.dumps(schema)}}
    return {"textFormat": {"type": "json_schema", "structure": structure}}


@each_reply
@plain_and_streamed
def test_boto3_reads_a_reply_that_fits_the_service_model(provider, bedrock, kind, stream):
    turn, text, inputs, reason, _ = REPLIES[kind]
    provider.script(turn)
    assert converse(bedrock, stream) == (text, inputs, reason)
    assert provider.requests[0].model == CLAUDE
    shape_for, body = bedrock.meta.service_model.shape_for, provider.exchanges[0].reply
    assert reason in shape_for("StopReason").enum
    if not stream:
        validate_parameters(json.loads(body), shape_for("ConverseResponse"))
        return
    frames = EventStreamBuffer()
    frames.add_data(body)
    for frame in frames:
        shape = shape_for("ConverseStreamOutput").members[frame.headers[":event-type"]]
        validate_parameters(json.loads(frame.payload), shape)


@plain_and_streamed
def test_bedrock_forces_a_tool_and_holds_only_a_strict_one(provider, bedrock, stream):
    provider.enforcing = True
    schema = RATING | {"properties": {"stars": {"type": "integer"}}}
    for strict, stars in ((False, "3"), (True, 3)):
        provider.script({"stars": "3"})
        spec = {"name": "rate", "inputSchema": {"json": schema}, "strict": strict}
        config = {"tools": [{"toolSpec": spec}], "toolChoice": {"tool": {"name": "rate"}}}
        assert converse(bedrock, stream, toolConfig=config) == ("", [{"stars": stars}], "tool_use")
    assert converse(bedrock, stream, outputConfig=native(schema))[0] == '{"stars": 3}'


def test_bedrocks_refusals_are_validation_exceptions(provider, bedrock):
    provider.enforcing = True
    provider.script({"stars": 3})
    with pytest.raises(bedrock.exceptions.ValidationException, match="maximum is not supported"):
        converse(bedrock, outputConfig=native(RATING))
    used = {"toolUse": {"toolUseId": "a", "name": "find", "input": {}}}
    result = {"toolResult": {"toolUseId": "a", "content": [{"json": {"n": 1}}]}}
    history = [{"role": "assistant", "content": [used]}, {"role": "user", "content": [result]}]
    with pytest.raises(bedrock.exceptions.ValidationException, match="toolConfig field"):
        converse(bedrock, messages=history)


@each_reply
@plain_and_streamed
def test_ollamas_client_reads_a_reply(provider, kind, stream):
    turn, text, inputs, _, reason = REPLIES[kind]
    provider.script(turn)
    reply = ollama.Client().chat("qwen3", [USER], stream=stream)
    chunks = list(reply) if stream else [reply]
    assert "".join(chunk.message.content for chunk in chunks) == text
    calls = [call for chunk in chunks for call in chunk.message.tool_calls or ()]
    assert [call.function.arguments for call in calls] == inputs
    assert (chunks[-1].done, chunks[-1].done_reason) == (True, reason)


def test_ollamas_other_routes(provider):
    provider.script("Paris")
    client = ollama.Client(provider.base_url("ollama").removesuffix("/ollama"))
    assert "tools" in client.show("qwen3").capabilities
    assert client.list().models and client.ps().models and client.pull("qwen3").status
    assert not provider.exchanges
    assert "".join(c.response for c in client.generate("qwen3", "Where?", stream=True)) == "Paris"


def test_ollamas_rules_hold_on_both_routes_whatever_strict_says(provider):
    provider.enforcing = True
    provider.script({"stars": 9})
    assert ollama.Client().chat("m", [USER], format=RATING).message.content == '{"stars": 5}'
    compatible = openai.OpenAI(base_url=provider.environment["OLLAMA_BASE_URL"])
    wanted = {"type": "json_schema", "json_schema": {"name": "rating", "schema": RATING}}
    reply = compatible.chat.completions.create(model="m", messages=[USER], response_format=wanted)
    assert reply.choices[0].message.content == '{"stars": 5}'
    with pytest.raises(ollama.ResponseError, match="OF-BOOLEAN"):
        ollama.Client().chat("m", [USER], format={"type": "array", "items": True})


def test_azure_and_vertex_clients_find_their_routes(provider):
    provider.script("Paris")
    azure = openai.AzureOpenAI(api_version="2024-10-21")
    reply = azure.chat.completions.create(model="mine", messages=[USER])
    assert reply.choices[0].message.content == "Paris"
    claude = anthropic.AnthropicVertex(region="global", project_id="p", access_token="local")
    reply = claude.messages.create(model="claude-sonnet-4-5@1", messages=[USER], max_tokens=9)
    assert (reply.content[0].text, reply.model) == ("Paris", "claude-sonnet-4-5@1")
    assert provider.exchanges[0].path == "/openai/deployments/mine/chat/completions"


def test_vertex_takes_a_map_that_the_developer_api_refuses(provider):
    provider.enforcing = True
    provider.script({"a": "b"})
    schema = {"type": "OBJECT", "additionalProperties": False}
    config = {"response_mime_type": "application/json", "response_schema": schema}
    request = {"model": "gemini-2.5-flash", "contents": "Go.", "config": config}
    with (
        genai.Client() as developer,
        pytest.raises(genai.errors.ClientError, match="GO-ADDITIONAL"),
    ):
        developer.models.generate_content(**request)
    with genai.Client(vertexai=True, api_key="local") as vertex:
        assert vertex.models.generate_content(**request).text == "{}"
