"""The provider for an application's own tests: the fixture, and `arena serve`."""

import json
import re
import subprocess
import sys

import anthropic
import openai
import pytest
from google import genai

from arena.testing import Turn, tool_call
from tests.paths import ROOT

HELLO = [{"role": "user", "content": "Hello."}]


def chat(client=None, **settings):
    api = (client or openai.OpenAI()).chat.completions
    return api.create(model="gpt-4.1", messages=HELLO, **settings).choices[0].message


def function(name, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def test_each_vendors_sdk_finds_the_fixture_by_itself(arena_provider):
    arena_provider.script("one", "two", "three", {"n": 4})
    gemini = genai.Client()
    said = [
        chat().content,
        openai.OpenAI().responses.create(model="m", input="Hello.").output_text,
        anthropic.Anthropic()
        .messages.create(model="m", max_tokens=9, messages=HELLO)
        .content[0]
        .text,
        gemini.models.generate_content(model="m", contents="Hello.").text,
        chat().content,
    ]
    assert said == ["one", "two", "three", '{"n": 4}', '{"n": 4}']
    assert [request.messages[0].text for request in arena_provider.requests] == ["Hello."] * 5


def test_an_answer_goes_through_a_tool_only_when_it_is_forced_or_named(arena_provider):
    tools = [function("search", q={}), function("other", x={}), function("final", n={})]
    arena_provider.script(tool_call("search", '{"q": '), {"n": 1})
    assert chat(tools=tools).tool_calls[0].function.arguments == '{"q": '
    assert chat(tools=tools).content == '{"n": 1}'
    assert chat(tools=tools, tool_choice="required").tool_calls[0].function.name == "final"
    arena_provider.output_tool = "other"
    assert chat(tools=tools).tool_calls[0].function.name == "other"


def test_a_loop_ends(arena_provider):
    arena_provider.max_calls = 1
    arena_provider.script(Turn("No.", finish="refusal"))
    assert chat().refusal == "No."
    with pytest.raises(openai.BadRequestError, match="used its 1 calls"):
        chat()


def test_enforcing_refuses_and_constrains(arena_provider):
    def strict(**schema):
        properties = {"type": "object", "properties": {"n": {"type": "integer"}}}
        named = {"name": "n", "strict": True, "schema": properties | schema}
        return chat(response_format={"type": "json_schema", "json_schema": named})

    arena_provider.enforcing = True
    arena_provider.script({"n": "1"})
    assert json.loads(strict(required=["n"], additionalProperties=False).content) == {"n": 1}
    with pytest.raises(openai.BadRequestError, match="additionalProperties"):
        strict(required=["n"])


def test_the_docs_example_passes_in_a_users_project(write, tmp_path):
    page = (ROOT / "docs/testing-your-app.md").read_text(encoding="utf-8")
    write("test_app.py", re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)
    assert b" 6 passed" in done.stdout, done.stdout


def test_serve_plays_a_case_and_logs_each_exchange(cli):
    command = [sys.executable, "-m", "arena", "serve", "--case", "enum_then_valid"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            line = next(line for line in server.stderr if "OPENAI_BASE_URL" in line)
            address = line.strip().partition("=")[2]
            client = openai.OpenAI(base_url=address, api_key="any")
            kinds = [json.loads(chat(client).content)["kind"] for _ in range(3)]
            logged = json.loads(server.stdout.readline())
            taken = cli("serve", "--port", re.search(r":(\d+)", address)[1], exits=2)
        finally:
            server.terminate()
    assert kinds == ["monument", "tower", "tower"]
    assert (logged["status"], logged["request"]["messages"]) == (200, HELLO)
    assert "another --port" in taken.stderr
    assert 'did you mean "valid"' in cli("serve", "--case", "valud", exits=2).stderr
