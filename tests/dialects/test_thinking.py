"""Where a request turns thinking on, each vendor's SDK reads the block and can send it back."""

import json

import anthropic
import boto3
import ollama
import openai
import pytest
from google import genai

from arena import dialects
from arena.server.unscripted import THOUGHT
from arena.testing import LocalProvider

SAID = "Good day."
ASKED = [{"role": "user", "content": "Go."}]
BUDGET = {"type": "enabled", "budget_tokens": 1024}
plain_and_streamed = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture
def local():
    with LocalProvider(SAID) as local:
        yield local


def served(local):
    """The first reply, as arena reads it back."""
    exchange = local.exchanges[0]
    reply = dialects.for_path(exchange.path).read_reply(exchange.reply)
    return reply.thinking, reply.text


def claude(local, stream=False, messages=ASKED, **settings):
    sdk = anthropic.Anthropic(base_url=local.base_url("anthropic"), api_key="none").messages
    asked = {"model": "claude-sonnet-4-6", "max_tokens": 2000, "messages": messages, **settings}
    if not stream:
        return sdk.create(**asked).content
    with sdk.stream(**asked) as events:
        return events.get_final_message().content


@plain_and_streamed
def test_anthropic(local, stream):
    thought, text = claude(local, stream, thinking=BUDGET)
    assert (thought.thinking, text.text) == served(local) == (THOUGHT, SAID)
    assert thought.signature and not hasattr(thought, "text")
    history = [*ASKED, {"role": "assistant", "content": [thought, text]}, *ASKED]
    hidden, _ = claude(local, stream, history, thinking={"type": "adaptive", "display": "omitted"})
    assert hidden.thinking == "" and hidden.signature
    assert local.requests[1].messages[1].text == SAID


def test_claude_does_not_think_unasked_or_twice_in_a_loop_on_a_budget(local):
    use = {"type": "tool_use", "id": "a", "name": "look", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "a", "content": "Nothing."}
    loop = [*ASKED, {"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    assert claude(local)[0].text == SAID
    assert claude(local, messages=loop, thinking=BUDGET)[0].text == SAID
    assert claude(local, messages=loop, thinking={"type": "adaptive"})[0].type == "thinking"


def test_bedrock(local):
    keys = {"aws_access_key_id": "none", "aws_secret_access_key": "none"}
    sdk = boto3.client(
        "bedrock-runtime", "us-east-1", endpoint_url=local.base_url("bedrock"), **keys
    )
    asked = {"modelId": "anthropic.claude", "additionalModelRequestFields": {"thinking": BUDGET}}
    go = {"role": "user", "content": [{"text": "Go."}]}
    events = list(sdk.converse_stream(messages=[go], **asked)["stream"])
    deltas = [each["contentBlockDelta"] for each in events if "contentBlockDelta" in each]
    thoughts = [d["delta"]["reasoningContent"] for d in deltas if d["contentBlockIndex"] == 0]
    assert "".join(each["text"] for each in thoughts[:-1]) == THOUGHT and thoughts[-1]["signature"]
    assert served(local) == (THOUGHT, SAID)
    message = sdk.converse(messages=[go], **asked)["output"]["message"]
    assert message["content"][0]["reasoningContent"]["reasoningText"]["text"] == THOUGHT
    sdk.converse(messages=[go, message, go], **asked)
    assert local.requests[2].messages[1].text == SAID


@plain_and_streamed
def test_gemini(local, stream):
    sdk = genai.Client(api_key="none", http_options={"base_url": local.base_url("gemini")})
    config = {"thinking_config": {"include_thoughts": True}}
    chat = sdk.chats.create(model="gemini-2.5-flash", config=config)
    chunks = list(chat.send_message_stream("Go.")) if stream else [chat.send_message("Go.")]
    first = chunks[0].candidates[0].content.parts[0]
    assert first.thought and served(local) == (THOUGHT, SAID)
    assert (first.text, "".join(chunk.text or "" for chunk in chunks)) == (THOUGHT, SAID)
    assert chat.send_message("Again.").text == SAID


@plain_and_streamed
def test_responses(local, stream):
    sdk = openai.OpenAI(base_url=local.base_url(), api_key="none").responses
    asked = {"model": "gpt-5", "input": ASKED, "reasoning": {"summary": "auto"}}
    if stream:
        with sdk.stream(**asked) as events:
            pieces = [e.delta for e in events if e.type == "response.reasoning_summary_text.delta"]
            response = events.get_final_response()
        assert "".join(pieces) == THOUGHT
    else:
        response = sdk.create(**asked)
    item = response.output[0]
    type(item).model_validate(item.to_dict())
    assert (item.summary[0].text, response.output_text) == served(local) == (THOUGHT, SAID)
    again = sdk.create(model="gpt-5", input=[*ASKED, item, *ASKED], reasoning={"effort": "low"})
    assert (again.output[0].type, again.output[0].summary) == ("reasoning", [])


@plain_and_streamed
def test_ollama(local, stream):
    sdk = ollama.Client(local.base_url("ollama"))
    got = sdk.chat("qwen3", ASKED, think=True, stream=stream)
    messages = [chunk.message for chunk in (got if stream else [got])]
    assert "".join(each.thinking or "" for each in messages) == THOUGHT
    assert served(local) == (THOUGHT, SAID)
    assert sdk.chat("qwen3", [*ASKED, messages[0], *ASKED]).message.thinking is None
    assert sdk.generate("qwen3", "Go.", think="low").thinking == THOUGHT


@plain_and_streamed
@pytest.mark.parametrize(
    ("host", "settings", "field"),
    [
        ("api.deepseek.com", {"thinking": {"type": "enabled"}}, "reasoning_content"),
        ("", {"chat_template_kwargs": {"enable_thinking": True}}, "reasoning_content"),
        ("openrouter.ai", {"reasoning": {"effort": "low"}}, "reasoning"),
        ("api.groq.com", {"reasoning_effort": "low"}, "reasoning"),
        ("openrouter.ai", {"reasoning": {"effort": "low", "exclude": True}}, None),
        ("api.openai.com", {"reasoning_effort": "low"}, None),
    ],
)
def test_each_host_of_chat_completions_has_its_own_field(local, stream, host, settings, field):
    sdk = openai.OpenAI(base_url=local.base_url(host=host), api_key="none").chat.completions
    got = sdk.create(model="m", messages=ASKED, stream=stream, extra_body=settings)
    parts = [chunk.choices[0].delta for chunk in got] if stream else [got.choices[0].message]
    assert served(local) == (field and THOUGHT, SAID)
    if field:
        assert "".join(getattr(each, field, "") for each in parts) == THOUGHT
    else:
        assert "reasoning" not in json.dumps([each.to_dict() for each in parts])
