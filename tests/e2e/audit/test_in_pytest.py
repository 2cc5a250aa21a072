"""The fixture with no script, derived faults, failures of HTTP, and `--arena`."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from datetime import date
from typing import Literal

import anthropic
import openai
import pytest
from pydantic import BaseModel, Field, ValidationError, field_validator

from arena import dialects, scorer
from arena.schema.described import with_described_constraints
from arena.testing import VALID, BrokenStream, HttpError, LocalProvider, faults

HELLO = [{"role": "user", "content": "Hello."}]


class Line(BaseModel):
    sku: str = Field(pattern=r"^[A-Z]{3}$")
    quantity: int = Field(ge=1, le=5)


class Order(BaseModel):
    email: str
    size: Literal["small", "large"]
    due: date
    lines: list[Line] = Field(min_length=1)


class Labelled(BaseModel):
    labels: dict[str, str]


def order(**options):
    parse = openai.OpenAI(**options).chat.completions.parse
    return parse(model="gpt-4.1", messages=HELLO, response_format=Order).choices[0].message.parsed


def on_anthropic(model):
    parse = anthropic.Anthropic().messages.parse
    reply = parse(model="claude-sonnet-4-6", max_tokens=99, messages=HELLO, output_format=model)
    return reply.parsed_output


def test_with_no_script_the_answer_is_valid(arena_provider):
    assert order().email == "ada@example.com"
    assert 1 <= on_anthropic(Order).lines[0].quantity <= 5  # the bounds travel in a description
    arena_provider.examples = [order().model_dump(mode="json") | {"size": "large"}]
    assert order().size == "large"


def test_an_async_client_is_served(arena_provider):
    async def ask_twice():
        async with openai.AsyncOpenAI() as client:
            asks = (client.responses.parse(model="m", input="Hi", text_format=Order) for _ in "ab")
            return await asyncio.gather(*asks)

    assert [type(reply.output_parsed) for reply in asyncio.run(ask_twice())] == [Order, Order]


def test_with_no_script_no_real_tool_is_called(arena_provider):
    create = openai.OpenAI().chat.completions.create
    tools = [{"type": "function", "function": {"name": "refund", "parameters": {}}}]
    assert not create(model="m", messages=HELLO, tools=tools).choices[0].message.tool_calls
    with pytest.raises(openai.BadRequestError, match="output_tool"):
        create(model="m", messages=HELLO, tools=tools, tool_choice="required")


@pytest.mark.parametrize("fault", faults(Order))
def test_each_fault_is_one(fault, request):
    assert request.node.name.endswith(f"[{fault.id}]")
    Order.model_validate_json(fault.valid)
    with pytest.raises(ValidationError):
        Order.model_validate_json(fault.answer)


def test_faults_have_readable_ids_and_can_be_scripted(arena_provider):
    by_id = {fault.id: fault for fault in faults(Order.model_json_schema())}
    assert {"enum-size", "maximum-lines.0.quantity", "missing-due", "cut-off"} <= set(by_id)
    arena_provider.script(by_id["cut-off"], VALID)
    with pytest.raises(openai.LengthFinishReasonError):
        order()
    assert order().lines


def test_faults_for_a_tool_are_calls():
    (call,) = faults(Line, tool="add")[0].calls
    assert (call.tool, json.loads(call.arguments)["quantity"]) == ("add", True)


def test_a_class_that_accepts_no_derived_value_asks_for_an_example():
    in_stock = {"red"}  # out of the validator's sight, as a database is

    class Pen(BaseModel):
        colour: str

        @field_validator("colour")
        @classmethod
        def is_known(cls, colour):
            if colour not in in_stock:
                raise ValueError("not in stock")
            return colour

    with pytest.raises(ValueError, match="example"):
        faults(Pen)
    with pytest.raises(ValueError, match="not in stock"):
        faults(Pen, example={"colour": "blue"})
    assert faults(Pen, example={"colour": "red"})[0].valid == '{"colour": "red"}'


def test_only_constraints_are_read_from_a_description():
    def accepts(description, value):
        return scorer.is_valid(with_described_constraints({"description": description}), value)

    assert not accepts("Stars.\n\n{maximum: 5, minimum: 1}", 6)
    assert not accepts("Name (minLength=2)", "a")
    assert accepts("The maximum: 5 is usual.", 6)


def test_one_assertion_checks_every_schema_that_was_sent(arena_provider):
    with pytest.raises(AssertionError, match="No request carried a schema"):
        arena_provider.assert_schemas_work()
    on_anthropic(Order)
    arena_provider.assert_schemas_work()
    on_anthropic(Labelled)
    arena_provider.script()
    with pytest.raises(AssertionError, match=r"On claude.*labels will always come back empty"):
        arena_provider.assert_schemas_work()


def test_a_script_holds_errors_of_http(arena_provider):
    arena_provider.script(*(HttpError(status, retry_after=0.001) for status in (429, 500)), VALID)
    assert order().lines
    assert [exchange.status for exchange in arena_provider.exchanges] == [429, 500, 200]
    arena_provider.script(HttpError(429))
    with pytest.raises(openai.RateLimitError):
        order(max_retries=0)


def test_a_stream_breaks_off(arena_provider):
    arena_provider.script(BrokenStream("word " * 200))
    chunks = []
    with pytest.raises(Exception, match=r"(?i)connection"):
        chunks.extend(
            openai.OpenAI().chat.completions.create(model="m", messages=HELLO, stream=True)
        )
    assert chunks
    assert not any(chunk.choices[0].finish_reason for chunk in chunks)


def test_every_dialect_is_pointed_at_the_fixture(arena_provider):
    for name, dialect in dialects.BY_NAME.items():
        wanted = dialect.sdk_variables(arena_provider.base_url(name), "local-key")
        assert wanted.items() <= os.environ.items()


def test_a_dotenv_file_brings_back_no_key_or_address(arena_provider, monkeypatch):
    monkeypatch.setenv("MISTRAL_API_KEY", "of-the-test")
    assert os.environ["MISTRAL_API_KEY"] == "of-the-test"
    with LocalProvider() as gateway:
        real = {"OPENAI_BASE_URL": gateway.base_url(), "OPENAI_API_KEY": "sk-real"}
        os.environ.update(real, MISTRAL_API_KEY="sk-real")
        client = openai.OpenAI()
        client.chat.completions.create(model="m", messages=HELLO)
    assert (len(gateway.exchanges), len(arena_provider.exchanges)) == (0, 1)
    assert client.api_key == os.environ["MISTRAL_API_KEY"] == "local-key"


def test_a_providers_host_is_not_looked_up(request, monkeypatch):
    looked_up = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, port: looked_up.append(host))
    request.getfixturevalue("arena_provider")
    with pytest.raises(ConnectionRefusedError, match="simulated"):
        socket.getaddrinfo("api.mistral.ai", 443)
    socket.getaddrinfo("localhost", 5432)
    assert looked_up == ["localhost"]


def test_a_compatible_hosts_variable_leads_to_the_fixture(arena_provider):
    arena_provider.script("here")
    client = openai.OpenAI(base_url=os.environ["DEEPSEEK_API_BASE"])
    assert (
        client.chat.completions.create(model="m", messages=HELLO).choices[0].message.content
        == "here"
    )


def test_an_azure_deployment_takes_a_null_model(arena_provider):
    client = openai.AzureOpenAI(azure_deployment="mine", api_version="2024-10-21")
    client.chat.completions.create(model=None, messages=HELLO)
    assert arena_provider.requests[0].model == "mine"


AT_IMPORT = """
import os
BASE = os.environ.get("OPENAI_BASE_URL")
"""
ITS_TESTS = """
import contextlib, json, socket, urllib.request
from conftest import BASE

def ask():
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hi"}]}).encode()
    with urllib.request.urlopen(f"{BASE}/chat/completions", body) as response:
        return json.load(response)["choices"][0]["message"]["content"]

def test_scripted(arena_provider):
    arena_provider.script("one")
    assert ask() == "one"

def test_no_script_is_left_over():
    assert "simulated" in ask()

def test_unused(arena_provider):
    arena_provider.script("one")

def test_unused_for_a_hidden_refusal(arena_provider):
    arena_provider.script("one")
    with contextlib.suppress(ConnectionRefusedError):
        socket.getaddrinfo("api.openai.com", 443, flags=socket.AI_NUMERICHOST)  # asks no server
"""


def run_pytest(folder, *flags):
    (folder / "conftest.py").write_text(AT_IMPORT)
    (folder / "test_app.py").write_text(ITS_TESTS)
    command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


@pytest.mark.long
@pytest.mark.parametrize(
    "flags",
    [["--arena"], pytest.param(["-o", "arena=true", "-n", "2"], marks=pytest.mark.slow)],
)
def test_a_client_built_at_import_is_covered(tmp_path, flags):
    output = run_pytest(tmp_path, *flags)
    assert "2 failed, 2 passed" in output
    assert "FAILED test_app.py::test_unused" in output


@pytest.mark.long
def test_without_the_flag_an_unused_script_warns_or_fails_if_a_model_was_refused(tmp_path):
    output = run_pytest(tmp_path, "-k", "unused")
    assert "1 failed, 1 passed" in output and "One for api.openai.com was refused" in output
    assert "run pytest with --arena" in output
