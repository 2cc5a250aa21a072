"""Whole outputs of the commands, so that no word changes unnoticed.

After a change that is meant, run `pytest tests/snapshots --snapshot-update` and read the diff.
"""

import json
import shutil

import pytest
from click.testing import CliRunner

from arena.cli import cli
from tests.paths import FIXTURES, ROOT

RUNS = ("answer", "wire", "tool_call", "check", "project", "audit", "calls")
WITH_FINDINGS = RUNS[3:]
ORDER = {
    "title": "Order",
    "type": "object",
    "properties": {
        "prices": {"type": "object", "additionalProperties": {"type": "number"}},
        "size": {"oneOf": [{"type": "integer", "minimum": 1}, {"const": "any"}]},
        "point": {"type": "array", "prefixItems": [{"type": "number"}, {"type": "number"}]},
    },
    "required": ["prices"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Stored runs of each kind, an earlier run of one arena, and a schema."""
    folder = tmp_path_factory.mktemp("outputs")
    shutil.copytree(ROOT / "tests/store/second_release", folder, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "runs/calls", folder / "calls")
    shutil.copytree(ROOT / "tests/store/first_release/answer", folder / "earlier")
    (folder / "order.json").write_text(json.dumps(ORDER, indent=1))
    return folder


@pytest.fixture
def arena(folder, monkeypatch):
    """Runs a command, and returns all that it printed and its exit status."""
    monkeypatch.chdir(folder)

    def run(line):
        env = {"COLUMNS": "100", "GITHUB_STEP_SUMMARY": None}
        runner = CliRunner(env=env, catch_exceptions=False)
        done = runner.invoke(cli, line.split(), standalone_mode=False)
        return f"{done.output}[exit status {done.return_value or 0}]"

    return run


@pytest.mark.parametrize("flags", ["", "--full", "--format markdown", "--format csv"])
@pytest.mark.parametrize("run", RUNS)
def test_report(arena, snapshot, run, flags):
    assert arena(f"report {run} {flags}") == snapshot


@pytest.mark.parametrize("form", ["junit", "svg"])
@pytest.mark.parametrize("run", ["answer", "wire"])
def test_report_as_xml(arena, snapshot, run, form):
    assert arena(f"report {run} --format {form}") == snapshot


@pytest.mark.parametrize("form", ["sarif", "github"])
@pytest.mark.parametrize("run", WITH_FINDINGS)
def test_findings(arena, snapshot, run, form):
    assert arena(f"report {run} --format {form}") == snapshot


@pytest.mark.parametrize(
    "line",
    [
        "show answer pydantic_ai_typed too_hot_then_valid",
        "show answer raw true_for_a_number",
        "show wire pydantic_ai_typed_native prices.output --dialect anthropic",
        "show audit app Order:maximum-quantity",
        "diff earlier answer",
        "diff answer.baseline.json earlier --format markdown",
        "lint order.json",
        "lint order.json --full",
        "lint order.json --format json",
        "lint order.json --provider vertex --provider bedrock --provider ollama",
        "lint order.json --provider openai-chat --fix",
    ],
)
def test_command(arena, snapshot, line):
    assert arena(line) == snapshot
