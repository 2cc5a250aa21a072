"""A bare check of code that calls Bedrock or Ollama, through the real SDKs."""

import sys

import pytest

from arena.commands.check import check as check_here
from arena.commands.check_options import CheckOptions
from arena.load.adapters import load_adapters
from arena.run.options import RunOptions
from arena.runtimes import prepare_and_wait
from arena.runtimes.requirements import with_layers
from tests.conftest import needs_confinement

CLAUDE = "us.anthropic.claude-sonnet-4-6"
HEAD = r"""
from pydantic import BaseModel, Field

class Stars(BaseModel):
    stars: int = Field(ge=1)

class Code(BaseModel):
    code: str = Field(pattern=r"^\d+$")
"""
SDKS = f"""
import boto3, ollama

def with_a_tool(text: str):
    spec = {{"name": "rate", "strict": True, "inputSchema": {{"json": Stars.model_json_schema()}}}}
    reply = boto3.client("bedrock-runtime").converse_stream(
        modelId="{CLAUDE}",
        messages=[{{"role": "user", "content": [{{"text": text}}]}}],
        toolConfig={{"tools": [{{"toolSpec": spec}}], "toolChoice": {{"auto": {{}}}}}},
    )
    return list(reply["stream"])

def with_a_format(text: str):
    messages = [{{"role": "user", "content": text}}]
    return ollama.chat(model="qwen3:8b", messages=messages, format=Code.model_json_schema())
"""
OTHER_FORMS = f"""
import json, anthropic, boto3

class Plain(BaseModel):
    word: str

def with_an_output(text: str):
    schema = {{"jsonSchema": {{"name": "Stars", "schema": json.dumps(Stars.model_json_schema())}}}}
    return boto3.client("bedrock-runtime").converse(
        modelId="{CLAUDE}",
        messages=[{{"role": "user", "content": [{{"text": text}}]}}],
        outputConfig={{"textFormat": {{"type": "json_schema", "structure": schema}}}},
    )

API = anthropic.AnthropicBedrock().messages
ASK = {{"model": "{CLAUDE}", "max_tokens": 9, "messages": [{{"role": "user", "content": "Go."}}]}}

def parsed():
    return API.parse(**ASK, output_format=Code).parsed_output

def streamed():
    with API.stream(**ASK, output_format=Plain) as stream:
        return stream.get_final_message().parsed_output
"""
CLASSES = f"""
from langchain_aws import ChatBedrockConverse
from langchain_ollama import ChatOllama

def on_bedrock():
    return ChatBedrockConverse(model="{CLAUDE}").with_structured_output(Stars)

def on_ollama():
    return ChatOllama(model="qwen3:8b").with_structured_output(Code)
"""


@pytest.fixture
def read(write, tmp_path, monkeypatch):
    """Checks a project where no function may run, and gives each call's route by its subject."""

    def read(code, python=sys.executable):
        write("pyproject.toml", "")
        write("app.py", HEAD + code)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("arena.calls.measure.why_unconfined", lambda: "the kernel is old")
        run = check_here([], CheckOptions(python=python), RunOptions.from_flags(env="project"))
        return {c.subject: (c.basis, c.provider, c.model, c.has_rules) for c in run.calls}

    return read


@needs_confinement
def test_the_sdks_calls_are_judged_by_their_hosts_rules(check):
    done = check(HEAD + SDKS, exits=1)
    assert done.route("rate") == ("run", "bedrock", CLAUDE)
    assert done.route("Code") == ("run", "ollama", "qwen3:8b")
    assert {"BS", "OF"} <= {str(each["rule"]).partition("-")[0] for each in done.findings}


@needs_confinement
def test_an_output_format_and_invoke_model_are_judged_as_bedrocks(check):
    done = check(HEAD + OTHER_FORMS, exits=1)
    routes = {done.route(name) for name in ("Stars", "Code", "Plain")}
    assert routes == {("run", "bedrock", CLAUDE)}
    assert {subject for _, subject, _ in done.found("error")} == {"Stars"}


def test_the_sdks_calls_are_read_as_plain_http(read):
    routes = read(SDKS + OTHER_FORMS)
    assert routes["Stars"] == routes["Plain"] == ("read", "bedrock", CLAUDE, True)


@pytest.mark.slow
def test_a_frameworks_class_says_where_a_call_that_is_read_goes(read):
    adapter = with_layers(load_adapters()["langchain"], ["bedrock", "ollama"])
    assert read(CLASSES, prepare_and_wait(adapter).program) == {
        "Stars": ("read", "bedrock", CLAUDE, True),
        "Code": ("read", "ollama", "qwen3:8b", True),
    }


def test_anthropics_sdk_is_read_as_anthropics_only_with_its_own_client(read):
    code = """
from anthropic import Anthropic, AnthropicBedrock

def direct(model):
    return Anthropic().messages.parse(model="claude-sonnet-4-6", output_format=Stars)

def on_bedrock(model):
    return AnthropicBedrock().messages.parse(model=model, output_format=Code)
"""
    routes = read(code)
    assert routes["Stars"] == ("read", "anthropic", "claude-sonnet-4-6", True)
    assert routes["Code"][:2] == ("read", "bedrock")


def test_the_key_of_a_config_names_the_mode_that_is_read(read, tmp_path):
    code = """
from google import genai

def ask(client):
    config = {"response_schema": Stars}
    return client.models.generate_content(model="gemini-2.5-flash", contents="", config=config)
"""
    assert read(code) == {"Stars": ("read", "gemini", "gemini-2.5-flash", True)}
    (evidence,) = tmp_path.glob("runs/*/evidence.jsonl")
    assert "responseSchema" in evidence.read_text()


def test_a_password_under_hosts_is_not_shown(cli, write):
    write("pyproject.toml", '[tool.arena]\nhosts = { "https://me:hunter2@llm.test/v1" = "vllm" }')
    said = cli("check", exits=2).stderr
    assert "llm.test" in said and "hunter2" not in said
