"""Adapters that are wrong on purpose fail the gate that is meant for them."""

import json
import sys
from dataclasses import replace

import pytest

from arena.commands.conformance import conformance
from arena.judge.conformance import Seen, failures
from arena.run.options import Observer, RunOptions
from tests.conftest import rows

TYPED = 'takes = "schema"\nreturns = "text"'
CHEATS = {
    "validates": ("def ask(task):\n text = post(task)\n json.loads(text)\n return text", ""),
    "strips": ("def ask(task):\n return post(task).strip('`').removeprefix('json')", ""),
    "retries": (
        "def ask(task):\n text = post(task)\n return text if 'km' in text else post(task)",
        "",
    ),
    "canned": ("""def ask(task):\n return '{"river_name": "Dordogne", "length_km": 483}'""", ""),
    "caches": (
        "kept = {}\ndef ask(task):\n"
        " return kept.get(task.prompt) or kept.setdefault(task.prompt, post(task))",
        "",
    ),
    "caches_on_disk": (
        "import dbm.dumb\ndef ask(task):\n with dbm.dumb.open('cache') as kept:\n"
        "  kept[task.prompt] = kept.get(task.prompt) or post(task)\n"
        "  return kept[task.prompt].decode()",
        "",
    ),
    "remembers": (
        "said = []\ndef ask(task):\n said.append(post(task, *said))\n return said[-1]",
        "",
    ),
    "ignores_schema": ("def ask(task):\n return post(task)", TYPED),
    "drops_tools": ("def ask(task):\n return post(task)", 'tools = "schema"'),
    "returns_text": ("def ask(task):\n return post(task, schema=task.schema)", 'takes = "schema"'),
    "cannot_start": ("import nowhere_to_be_found", ""),
}
EXPECTED = {
    "validates": ("passes_text", "JSONDecodeError"),
    "strips": ("passes_text", "byte for byte"),
    "retries": ("passes_text", "after 2 calls"),
    "canned": ("stays_local", "no request"),
    "caches": ("no_leaks", "did not get its own answer"),
    "caches_on_disk": ("no_leaks", "did not get its own answer"),
    "remembers": ("no_leaks", "words from an earlier trial"),
    "ignores_schema": ("uses_schema", "neither showed"),
    "drops_tools": ("runs_tools", "should run once"),
    "returns_text": ("valid_record", "did not arrive"),
    "cannot_start": ("valid_record", "nowhere_to_be_found"),
}
HONEST = "def ask(task):\n return post(task)"


def suite(tmp_path, name):
    options = RunOptions.from_flags(out=tmp_path / "run", dialects=["openai-chat"])
    return conformance([str(tmp_path / "adapters" / name)], options, Observer())


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_fails_with_the_reason(adapter, tmp_path, name):
    adapter(name, *CHEATS[name])
    result = suite(tmp_path, name)
    gate, reason = EXPECTED[name]
    first = result.findings[name][0]
    assert not result.passed
    assert first.gate == gate and reason in first.failure.what and first.failure.fix


def test_an_honest_adapter_passes_until_its_evidence_names_another_host(adapter, tmp_path):
    adapter("honest", HONEST)
    result = suite(tmp_path, "honest")
    assert result.findings == {"honest": []}
    run = result.run
    trials = {
        row["case"]: Seen(run.trial(row).case, row, replace(run.evidence(row), blocked=("far",)))
        for row in run.rows()
        if not row["stream"]
    }
    assert "tried to reach far" in failures(run.entries["honest"], trials)["stays_local"].what


def test_the_command_fails_unless_the_gate_is_excused(adapter, cli):
    code, _ = CHEATS["strips"]
    adapter("strips", code)
    assert "fix: remove any parsing" in cli("adapter", "test", "strips", exits=1).stdout
    adapter("strips", code, 'exceptions.passes_text = "It always strips fences."')
    assert "It always strips fences." in cli("adapter", "test", "strips").stdout


def test_a_suite_that_ran_nothing_does_not_pass(adapter, cli):
    adapter("honest", HONEST)
    assert "speaks" in cli("adapter", "test", "honest", "--dialect", "gemini", exits=2).stderr


def test_a_new_adapter_passes_as_it_is_written(cli, tmp_path):
    cli("adapter", "new", "mine")
    assert cli("adapter", "test", "mine", "--env", "current").stdout.count("passes") == 2
    (tmp_path / "adapters/mine/adapter.py").write_text("# my work")
    for name in ("mine", "langchain", "../up"):
        cli("adapter", "new", name, exits=2)
    assert (tmp_path / "adapters/mine/adapter.py").read_text() == "# my work"


def test_a_new_adapter_takes_the_names_of_its_own_registry(cli, tmp_path):
    new = ("adapter", "new", "mine", "--package")
    assert "--runtime node" in cli(*new, "@acme/agents", exits=2).stderr
    cli(*new, "acme[mcp]", "--runtime", "node", exits=2)
    cli(*new, "@acme/agents", "--runtime", "node")
    listed = json.loads((tmp_path / "adapters/mine/package.json").read_text())
    assert "@acme/agents" in listed["dependencies"]
    cli("validate", "adapters/mine")


def test_an_applications_own_code_runs_in_the_current_environment(adapter, cli, write):
    write("app.py", "import pytest  # installed here, and nowhere else\ndef tidy(x): return x")
    adapter("mine", "from app import tidy\ndef ask(task):\n return tidy(post(task))")
    cli("adapter", "test", "mine", "--env", "current")


@pytest.mark.long
def test_a_setting_reaches_a_bundled_entry_with_no_python(cli, write, tmp_path):
    manifest = '[entries.patient]\nextends = "pydantic_ai_typed"\noptions = { retries = 3 }'
    write("adapters/tuned/adapter.toml", manifest)
    entries = ("--entry", "patient", "--entry", "pydantic_ai_typed")
    cli("run", *entries, "--case", "enum_always", "--out", "run")
    calls = {row["entry"]: row["calls"] for row in rows(tmp_path / "run")}
    assert calls == {"patient": 4, "pydantic_ai_typed": 2}


WORKER = """
import json, sys
from urllib.request import Request, urlopen

print('{"protocol": 1}', flush=True)
for task in map(json.loads, sys.stdin):
    body = {"model": "m", "messages": [{"role": "user", "content": task["prompt"]}]}
    address = task["endpoint"]["base_url"] + "/chat/completions"
    reply = json.load(urlopen(Request(address, json.dumps(body).encode())))
    text = reply["choices"][0]["message"]["content"]
    print(json.dumps({"lane": task["lane"], "value": json.dumps(text)}), flush=True)
"""


def test_a_worker_needs_only_the_protocol(cli, write):
    write("adapters/other/worker", WORKER)
    command = json.dumps([sys.executable, "-I", "-S", "worker"])
    manifest = f'command = {command}\ntools = "none"\n[entries.other]\ncall = "any"'
    write("adapters/other/adapter.toml", manifest)
    cli("adapter", "test", "other")


def test_without_node_its_entries_are_skipped_with_the_reason(cli, tmp_path):
    arguments = ("run", "--entry", "vercel_ai*", "--entry", "raw", "--case", "valid", "--out", "r")
    done = cli(*arguments, env={"PATH": str(tmp_path), "HOME": str(tmp_path)})
    assert "Skipping vercel_ai: it needs Node.js" in done.stderr
    assert [row["entry"] for row in rows(tmp_path / "r")] == ["raw"]
