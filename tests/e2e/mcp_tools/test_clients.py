import asyncio
import json
import shlex
import sys
from pathlib import Path

import pytest

from arena.commands.mcp_tools import with_clients
from arena.load.adapters import load_adapters
from arena.load.sources.named import NamedSchema
from arena.model import Call, ToolDefinition
from arena.server.http import serving
from arena.server.mcp import PATH, McpStandIn
from arena.store.reader import Run
from arena.traffic.tools import is_named

HUT = {
    "type": "object",
    "properties": {"valley": {"type": "string"}, "beds": {"type": "integer"}},
    "required": ["valley"],
}


def check(cli, tmp_path, *options, tools=None, exits=0, described=True):
    if tools:
        words = {"description": "Does it."} if described else {}
        listed = [{"name": name, **words, "inputSchema": schema} for name, schema in tools.items()]
        (tmp_path / "tools.json").write_text(json.dumps({"tools": listed}))
        options = ("tools.json", *options)
    done = cli("check", *options, "--out", "run", "-o", "found.json", exits=exits)
    findings = json.loads((tmp_path / "found.json").read_text())["findings"]
    return Run(tmp_path / "run"), findings, " ".join(done.stdout.split())


def test_the_sdks_client_can_use_the_stand_in():
    from mcp import Client

    stand_in = McpStandIn([ToolDefinition("find_hut", "", HUT, "Found.")])

    async def respond(http):
        return stand_in.respond(http)

    async def use():
        async with serving(respond) as address, Client(address + PATH) as client:
            return await client.list_tools(), await client.call_tool("find_hut", {"beds": None})

    listed, result = asyncio.run(use())
    assert [(t.name, t.description, t.input_schema) for t in listed.tools] == [
        ("find_hut", None, HUT)
    ]
    assert result.content[0].text == "Found."
    assert stand_in.runs == [Call("find_hut", '{"beds": null}')]


@pytest.mark.parametrize(
    ("offered", "name", "fits"),
    [
        ("mcp_127_0_0_1_4187_lane_2_mcp_find_hut", "findHut", True),
        ("mcp_127_0_0_1_4187_lane_2_mcp_list_directo_0a1b2c3d", "list_directory_sizes", True),
        ("mcp_127_0_0_1_4187_lane_2_mcp_find", "find_hut", False),
        ("mock_find_hut", "find_hut", True),
        ("web_search", "search", False),
    ],
)
def test_a_name_after_the_servers_name_or_address(offered, name, fits):
    assert is_named(offered, name) == fits


@pytest.mark.long
def test_a_servers_tools_go_through_the_client_and_are_never_called(cli, tmp_path):
    server = [sys.executable, str(Path(__file__).with_name("server.py")), "stdio", "called"]
    entries = ("--entry", "pydantic_ai", "--entry", "raw", "--dialect", "anthropic", "--limit", 1)
    run, findings, said = check(cli, tmp_path, "--mcp", shlex.join(server), *entries)
    assert len(run.subjects) == 5 and not (tmp_path / "called").exists()
    handed = {(row["entry"], row["handed"], row["outcome"]) for row in run.wire_rows()}
    assert handed == {("pydantic_ai", "mcp", "passed_through"), ("raw", "schema", "passed_through")}
    assert "an ordinary tool is the stand-in in raw" in said
    (unchecked,) = (each for each in findings if "server unchecked" in each["message"])
    assert (unchecked["subject"], unchecked["level"]) == ("MCP server tracker", "note")


@pytest.mark.long
def test_that_a_client_passes_bad_arguments_on_fails_no_gate(cli, tmp_path):
    options = ("--entry", "pydantic_ai", "--dialect", "anthropic", "--reply", '{"valley": 7}')
    gates = ("--fail-on", "any", "--fail-on", "unenforced")
    _, findings, _ = check(cli, tmp_path, *options, *gates, tools={"find_hut": HUT})
    assert [each["level"] for each in findings if each["kind"] == "unenforced"] == ["note"]


def test_the_help_is_a_change_to_the_schema_and_a_cure_only_where_one_was_seen(cli, tmp_path):
    listed = {"type": "object", "properties": {"ids": {"type": "array"}}, "required": ["ids"]}
    tools = {"bare": {"type": "object"}, "by_ids": listed, "huts.find": HUT}
    options = ("--entry", "raw", "--dialect", "openai-chat", "--limit", 0)
    run, findings, _ = check(cli, tmp_path, *options, tools=tools)
    refused = {each["subject"]: each for each in findings if each["kind"] == "rejected"}
    cured = {name for name, each in refused.items() if "free of it" in each["fix"]}
    assert (set(refused), cured) == (set(tools), {"bare", "by_ids"})
    assert refused["bare"]["fix"].startswith('add `"properties": {}` to the root')
    assert "no single change" in refused["huts.find"]["fix"]
    assert {each.name for each in run.of_variants.subjects} == set(tools)

    changed = refused["by_ids"]["details"][0].removeprefix("the changed schema: ")
    (tmp_path / "tools.json").write_text(
        json.dumps({"name": "a", "inputSchema": json.loads(changed)})
    )
    cli("lint", "tools.json")


def test_a_tool_goes_through_one_client_of_each_usual_framework():
    tool = NamedSchema("find_hut", "", HUT, "tool", "tools.json", mcp=True)
    (paired,) = with_clients([tool], load_adapters(()))
    assert paired.entries == ("langchain", "litellm", "pydantic_ai", "smolagents")


def test_lint_refuses_a_tool_only_for_what_clients_send_on(cli, tmp_path):
    def lint(schema, *options, exits=0):
        (tmp_path / "tools.json").write_text(json.dumps({"name": "now", "inputSchema": schema}))
        cli("lint", "tools.json", *options, exits=exits)

    as_sdks_list_it = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}
    as_sdks_list_it |= {"properties": {}, "additionalProperties": False}
    lint(as_sdks_list_it)
    lint(as_sdks_list_it, "--provider", "gemini-openapi", exits=1)
    lint({"type": "object"}, exits=1)


def test_a_limit_is_checked_on_the_whole_list(cli, tmp_path):
    optional = {f"member_{n}": {"type": "string"} for n in range(13)}
    schema = {"type": "object", "properties": optional, "additionalProperties": False}
    options = ("--entry", "raw", "--entry", "raw_strict", "--dialect", "anthropic", "--limit", 0)
    _, findings, _ = check(cli, tmp_path, *options, tools={"one": schema, "two": schema})
    (refused,) = (each for each in findings if each["kind"] == "rejected")
    assert "24 optional properties in all, not 26" in refused["message"]
    assert [route["entry"] for route in refused["routes"]] == ["raw_strict"]


@pytest.mark.parametrize(
    ("imports", "words"),
    [('["acme_mcp"]', "Install acme[mcp]"), ("[]", "did not list the stand-in's tools")],
)
def test_a_client_that_is_missing_or_idle_is_not_tested(cli, tmp_path, imports, words):
    (tmp_path / "adapters/acme").mkdir(parents=True)
    (tmp_path / "adapters/acme/adapter.toml").write_text(
        '[entries.acme]\nextends = "raw"\n'
        f'mcp = {{ name = "Tools", imports = {imports}, install = "acme[mcp]" }}\n'
    )
    options = ("--entry", "acme", "--dialect", "anthropic")
    _, findings, _ = check(cli, tmp_path, *options, tools={"find_hut": HUT}, exits=3)
    assert [each["kind"] for each in findings] == ["untested"]
    assert words in findings[0]["message"]


@pytest.mark.slow
def test_a_tool_in_a_code_agents_prompt_is_not_left_out(cli, tmp_path):
    options = ("--entry", "smolagents_code", "--dialect", "openai-chat", "--limit", 0)
    _, findings, _ = check(cli, tmp_path, *options, tools={"find_hut": HUT})
    assert "unsent" not in {each["kind"] for each in findings}


@pytest.mark.slow
def test_crewai_drops_the_null_that_it_asks_for(cli, tmp_path):
    options = ("--entry", "crewai", "--dialect", "openai-chat")
    run, findings, _ = check(cli, tmp_path, *options, tools={"find_hut": HUT})
    (row,) = (row for row in run.answer_rows() if row["case"] == "bad_beds_null")
    assert row["value"] == {"valley": "alpha"}
    assert any("drops the null" in each["message"] for each in findings)
    assert not any(each["level"] == "error" for each in findings)


@pytest.mark.slow
def test_crewai_leaves_out_a_tool_with_no_description(cli, tmp_path):
    options = ("--entry", "crewai", "--dialect", "openai-chat", "--limit", 0)
    _, findings, _ = check(cli, tmp_path, *options, tools={"find_hut": HUT}, described=False)
    assert findings[0]["kind"] == "unsent" and "leaves it out" in findings[0]["message"]


@pytest.mark.slow
def test_a_map_runs_in_the_openai_agents_sdk(cli, tmp_path):
    """As a function tool, it would be made strict, and the SDK would raise."""
    fields = {"type": "object", "additionalProperties": True}
    schema = {"type": "object", "properties": {"fields": fields}, "required": ["fields"]}
    options = ("--entry", "openai_agents", "--dialect", "openai-responses")
    run, _, _ = check(cli, tmp_path, *options, tools={"set_fields": schema})
    (row,) = run.wire_rows()
    assert (row["strict"], row["outcome"]) == (False, "passed_through")
