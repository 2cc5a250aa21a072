import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from arena.report.show import show
from arena.store.reader import Run
from tests.paths import ROOT

SCHEMA = {
    "title": "Count",
    "type": "object",
    "properties": {"n": {"type": "integer", "minimum": 3}, "note": {"type": ["string", "null"]}},
    "required": ["n"],
    "additionalProperties": False,
}
VALID = ("run", "schema_violation", "--case", "valid", "--entry", "raw", "--out", "out")


@pytest.fixture
def starts(tmp_path, write):
    """Makes the toy gateway the user's own. Returns the ids of the processes that it has had."""
    folder, log = tmp_path / "gateways" / "toy", write("starts", "")
    shutil.copytree(Path(__file__).parent / "toy", folder)
    with (folder / "gateway.toml").open("a") as manifest:
        manifest.write(f"[env]\nSTARTS = {json.dumps(str(log))}\n")
    return lambda: list(map(int, log.read_text().split()))


def is_running(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def check(cli, write, *flags):
    folder = write("count.json", json.dumps(SCHEMA)).parent
    cli("check", "count.json", "--entry", "vanilla_typed", "--limit", 1, *flags, "-o", "found.json")
    return json.loads((folder / "found.json").read_text())["findings"]


def test_a_finding_says_who_made_it(cli, write, starts, tmp_path):
    models = ("faithful", "strips", "drops", "refuses", "rewrites")
    flags = ("--gateway", "toy", "--dialect", "openai-chat", *(f"--model={m}" for m in models))
    findings = check(cli, write, *flags, "--out", "out")

    def made_by(maker):
        own = (each for each in findings if each.get("made_by") == maker)
        return {(r["model"], each["kind"], each["field"]) for each in own for r in each["routes"]}

    assert made_by("gateway") == {
        ("strips", "loosened", "n"),
        ("drops", "broken", ""),
        ("refuses", "rejected", ""),
        ("rewrites", "wrong-value", ""),
    }
    assert {(model, "cosmetic", "note") for model in ("faithful", "strips")} <= made_by("framework")
    assert not any(kind == "wrong-value" for _, kind, _ in made_by("framework"))
    (pid,) = starts()  # once, for all the rounds
    assert not is_running(pid)

    run = Run(tmp_path / "out")
    row = next(row for row in run.wire_rows() if row["model"] == "strips")
    seen = run.evidence(row)
    assert "minimum" in seen.hops[0].exchange.request
    assert "minimum" not in seen.exchanges[0].request
    assert "Between the framework and the gateway" in str(show(run, row))
    assert "--gateway toy" in str(show(run, row))


@pytest.mark.slow
def test_the_cache_spares_the_gateway_and_keeps_it_apart(cli, write, starts):
    route = ("--dialect", "openai-chat", "--model", "strips")
    findings = check(cli, write, *route, "--gateway", "toy")
    assert any(each.get("made_by") == "gateway" for each in findings)
    before = starts()
    assert check(cli, write, *route, "--gateway", "toy") == findings
    assert starts() == before
    direct = check(cli, write, *route)
    assert not any("made_by" in each or each["kind"] == "loosened" for each in direct)


def test_a_trial_through_a_gateway_is_another_trial(cli, starts, tmp_path):
    cli(*VALID)
    assert "targets changed" in cli(*VALID, "--gateway", "toy", "--resume", exits=2).stderr
    cli(*VALID[:-1], "through", "--gateway", "toy")
    (direct,), (through,) = Run(tmp_path / "out").rows(), Run(tmp_path / "through").rows()
    assert direct["key"] == "schema_violation|valid|raw|mock|openai-chat|gpt-4.1||False|0"
    assert through["key"] == "schema_violation|valid|raw|mock|openai-chat|gpt-4.1|via toy|False|0"
    assert through["outcome"] == direct["outcome"] == "passed_through"
    assert through["fingerprint"] != direct["fingerprint"]
    assert "gateway" not in direct
    assert "gateway" not in Run(tmp_path / "out").header["targets"][0]


@pytest.mark.parametrize(
    ("model", "reason"), [("never-starts", "licence has run out"), ("dies", "no whole reply")]
)
def test_a_gateway_that_fails_is_an_error_and_no_finding(cli, starts, tmp_path, model, reason):
    cli(*VALID, "--gateway", "toy", "--model", model, exits=3)
    (row,) = Run(tmp_path / "out").rows()
    assert row["outcome"] == "error"
    assert reason in row["reason"]
    assert not any(map(is_running, starts()))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", pytest.param("SIGKILL", marks=pytest.mark.slow)])
def test_the_gateway_ends_with_the_command(starts, tmp_path, name):
    command = [sys.executable, "-m", "arena", *VALID, "--gateway", "toy", "--repeats", "5000"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        rows = tmp_path / "out" / "trials.jsonl"
        while process.poll() is None and not (rows.exists() and rows.stat().st_size):
            time.sleep(0.02)
        assert is_running(*starts())
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate(timeout=30)[1]
    deadline = time.monotonic() + 10
    while is_running(*starts()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not is_running(*starts())


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--gateway", "litelm"), "litellm"),
        (("--gateway", "toy", "--dialect", "ollama"), "does not reach ollama"),
        (("--gateway", "toy", "--provider", "ollama", "--model", "m"), "simulated providers only"),
    ],
)
def test_what_cannot_go_through_it_is_bad_input(cli, starts, tmp_path, flags, said):
    assert said in cli(*VALID, *flags, exits=2).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("stream", [(), ("--stream",)])
def test_litellm_carries_a_valid_answer_to_every_provider(cli, tmp_path, stream):
    flags = ("--gateway", "litellm", "--dialect", "all", *stream, "--out", "out")
    cli("run", "schema_violation", "--case", "valid", "--entry", "vanilla_typed", *flags)
    rows = list(Run(tmp_path / "out").rows())
    assert [(row["state"], row["gateway"]["change"]) for row in rows] == [("valid", None)] * 6


@pytest.mark.slow
def test_litellm_moves_a_bound_into_words_for_anthropic(cli, write):
    findings = check(cli, write, "--gateway", "litellm", "--dialect", "anthropic")
    makers = {(each["kind"], each["field"]): each.get("made_by") for each in findings}
    assert makers["loosened", "n"] == "gateway"
    assert makers["tightened", "note"] == "framework"


@pytest.mark.slow
def test_the_manuals_table_is_what_its_command_gives():
    script = ROOT / ".github" / "scripts" / "report_gateway.py"
    done = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
