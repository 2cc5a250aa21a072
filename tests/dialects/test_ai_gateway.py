"""The real `ai` package asks the local provider in AI Gateway's protocol."""

import json
import os
import shutil
import subprocess

import pytest

from arena.dialects.neutral import Message
from arena.model import Turn
from arena.server.steps import HttpError, tool_call
from arena.testing import LocalProvider
from tests.conftest import needs_confinement, needs_node, npm_install, rows
from tests.paths import FIXTURES

pytestmark = [needs_node, pytest.mark.long]
plain_and_streamed = pytest.mark.parametrize("stream", [False, True])
# Each release, with the end of its default address. 6.0.1 names the wrong version in its header.
RELEASES = {"5.0.299": "/v1/ai", "6.0.1": "/v3/ai", "6.0.347": "/v3/ai", "7.1.5": "/v4/ai"}


@pytest.fixture(scope="module", params=RELEASES)
def program(request, tmp_path_factory):
    node = subprocess.check_output(["node", "-p", "parseInt(process.versions.node)"])
    if request.param.startswith("7") and int(node) < 22:
        pytest.skip("ai 7 needs Node 22")
    folder = tmp_path_factory.mktemp("ai") / request.param
    npm_install(folder, f"ai@{request.param}", "zod@4.6.7")
    shutil.copy(FIXTURES / "programs/gateway.mjs", folder)
    return folder / "gateway.mjs"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("AI_GATEWAY_API_KEY", "any")


def ask(program, task, *replies, stream=False):
    """What the program printed, and the requests that it made."""
    with LocalProvider(*replies) as provider:
        url = provider.base_url("ai-gateway").replace("/v4/ai", RELEASES[program.parent.name])
        command = ["node", program, task, url, *["stream"] * stream]
        variables = os.environ | provider.environment
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
    assert all((each.model, each.stream) == ("openai/gpt-5", stream) for each in provider.requests)
    assert "written-in-the-code" not in repr(provider.exchanges)
    return json.loads(done.stdout) if done.stdout else done.stderr, provider.requests


def test_embeddings_and_the_list_of_models(program):
    assert ask(program, "side") == ([[3072, 3072], "openai/gpt-5"], [])


@plain_and_streamed
def test_a_reply_that_is_cut_off(program, stream):
    said, (request,) = ask(program, "text", Turn("Four st", finish="length"), stream=stream)
    assert said == {"text": "Four st", "finish": "length", "hasUsage": True}
    assert request.messages == (Message("system", "Be brief."), Message("user", "Rate it."))


@plain_and_streamed
def test_a_format_gets_a_valid_value(program, stream):
    said, (request,) = ask(program, "format", stream=stream)
    assert request.output.sent["properties"]["stars"]["maximum"] == 5
    assert json.loads(said["text"])["stars"] <= 5 and said["finish"] == "stop"


@plain_and_streamed
def test_a_tools_error_and_its_result_come_back(program, stream):
    calls = tool_call("rate", {"stars": 9}), tool_call("rate", {"stars": 4})
    said, requests = ask(program, "tools", *calls, "Saved.", stream=stream)
    *_, error, call, result = requests[-1].messages
    assert said["text"] == "Saved." and "Invalid input for tool rate" in error.text
    assert (result.text, result.call_id) == ('{"saved": 4}', call.calls[0].id)


def test_a_forced_tool_is_called(program):
    said, (request,) = ask(program, "forced", {"stars": 4})
    assert (request.named_tool, said["finish"]) == ("rate", "tool-calls")


def test_an_error_has_the_gateways_own_type(program):
    said, _ = ask(program, "text", HttpError(400, message="Too long."))
    assert "GatewayInvalidRequestError" in said and "Too long." in said


@needs_confinement
@pytest.mark.parametrize("program", ["7.1.5"], indirect=True)
def test_an_audit_of_a_models_name_alone_is_judged_again_alike(program, cli, tmp_path):
    if "--use-env-proxy" not in subprocess.check_output(["node", "--help"], text=True):
        pytest.skip("this Node.js reads no proxy variable")
    cli("audit", "--limit", "2", "--out", "run", "-o", "r.json", "--", "node", program, "format")
    findings = json.loads((tmp_path / "r.json").read_text())["findings"]
    assert [each["rule"] for each in findings] == ["AG-HOST"]
    first = rows(tmp_path / "run")
    assert {(row["dialect"], row["model"]) for row in first} == {("ai-gateway", "openai/gpt-5")}
    cli("score", "run")
    assert len(first) > 1 and rows(tmp_path / "run") == first
