import json
import re
from pathlib import Path

import pytest

import arena.cli
from arena.store.reader import Run

CONTRACT = {
    *("arena", "case", "entry", "provider", "dialect", "model", "stream", "repeat", "mechanism"),
    *(
        "strict",
        "calls",
        "transport_retries",
        "outcome",
        "value",
        "exception",
        "score",
        "caught_by",
    ),
}
CASE = "year_as_text_then_valid"


def test_list_finds_a_users_own_beside_the_bundled(cli, project):
    listed = json.loads(cli("list", "--json").stdout)
    assert {"landmark", "schema_violation"} <= {arena["id"] for arena in listed["arenas"]}
    frameworks = {entry["id"]: entry["framework"] for entry in listed["entries"]}
    assert (frameworks["probe"], frameworks["pydantic_ai_typed"]) == ("none", "pydantic-ai")


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["rnu"], 'did you mean "run"'),
        (["run", "schema_violations"], 'did you mean "schema_violation"'),
        (["run", "--entry", "langchian"], 'did you mean "langchain"'),
        (["run", "--case", "vaild"], 'did you mean "valid"'),
        (["run", "--provider", "mock-enforce"], 'did you mean "mock-enforcing"'),
        (["run", "--dialect", "antropic"], 'did you mean "anthropic"'),
        (["run", "--shard", "4/3"], "I/N"),
        (["run", "--repeats", "0"], "--repeats"),
        (["run", "--resume"], "--out"),
        (["report", "."], "not a run folder"),
        (["validate", "gone.toml"], "gone.toml"),
    ],
)
def test_bad_usage_exits_2_before_anything_runs(cli, tmp_path, arguments, told):
    done = cli(*arguments, exits=2)
    assert told in done.stderr and done.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_validate_reads_a_gateway(cli, write):
    write("gateways/mine/gateway.toml", 'dialects = ["openai-chat"]')
    assert "gateways/mine/gateway.toml" in cli("validate", ".", exits=2).stderr
    write("gateways/mine/gateway.toml", 'package = "mine"\ndialects = ["openai-chat"]')
    write("gateways/mine/gateway.py", "")
    assert "the gateway is valid" in cli("validate", ".").stdout


def test_validate_reads_a_whole_project(cli, project, write):
    assert cli("validate", ".").stdout.count("is valid") == 2
    write("arenas/landmark/schema.json", '{"type": "thing"}')
    write("adapters/probe/adapter.toml", '[entries.probe]\ncal = "ask"')
    problems = cli("validate", ".", exits=2).stderr
    assert "schema.json" in problems and 'did you mean "call"' in problems


def test_a_run_from_end_to_end(cli, project):
    entries = ("--entry", "vanilla", "--entry", "vanilla_typed")
    providers = ("--provider", "mock", "--provider", "mock-enforcing")
    printed = cli("run", "arenas/landmark", *entries, *providers, "--out", "R").stdout
    assert max(map(len, printed.splitlines())) <= 80
    assert "Simulated model" in printed and "shape, not truth" in printed
    assert printed == cli("report", "R").stdout

    run = Run(project / "R")
    rows = {(row["entry"], row["provider"]): row for row in run.rows()}
    assert all(row.keys() >= CONTRACT for row in rows.values())
    assert {key: (row["outcome"], row["caught_by"]) for key, row in rows.items()} == {
        ("vanilla", "mock"): ("passed_through", "scorer"),
        ("vanilla", "mock-enforcing"): ("passed_through", "scorer"),
        ("vanilla_typed", "mock"): ("repaired", "framework"),
        ("vanilla_typed", "mock-enforcing"): ("passed_through", "provider"),
    }
    assert run.header["format"] == 2 and run.header["command"].startswith("arena run")
    assert run.arenas["landmark"].files.keys() == {"arena.toml", "schema.json"}

    assert len(json.loads(cli("report", "R", "--format", "json").stdout)["trials"]) == 4
    assert "| vanilla_typed |" in cli("report", "R", "--format", "markdown").stdout
    shown = cli("show", "R", "vanilla_typed", CASE, "--provider", "mock", "--full").stdout
    for evidence in ("Request 1", "Reply 1", "The caller got", "openai=="):
        assert evidence in shown


def test_a_parameter_leaves_the_arenas_own_dialects(cli, project, write):
    own = (project / "arenas/landmark/arena.toml").read_text()
    file = write("arenas/landmark/MINE.TOML", f'dialects = ["anthropic", "gemini"]\n{own}')
    cli("run", file, "--entry", "raw", "--param", "temperature=0", "--out", "R")
    assert {row["dialect"] for row in Run(project / "R").rows()} == {"anthropic", "gemini"}


def test_help_leads_with_check_and_lists_each_command_once(cli):
    listed = re.findall(r"^  ([a-z]+)  +[A-Z]", cli("--help").stdout, re.MULTILINE)
    modules = (Path(arena.cli.__file__).parent).glob("[a-z]*.py")
    assert listed[0] == "check" and sorted(listed) == sorted(path.stem for path in modules)
