"""A script from --repro runs with the framework alone, and shows what the cell shows."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from arena.commands.repro import repro_script
from arena.load.adapters import load_adapters
from arena.run.engine import run
from arena.run.environments import READY, pinned_folder
from arena.run.options import RunOptions
from arena.run.pins import with_layers
from tests.adapters.conftest import needs_node

ADAPTERS = load_adapters()
QUICK = [
    ("vanilla_typed", "schema_violation", "enum_always", "openai-responses"),
    ("raw", "wire_fidelity", "ref.output", "gemini"),
]
LONG = [
    pytest.param(entry, "tool_arguments", case, "openai-chat", marks=pytest.mark.long)
    for entry, case in (
        ("pydantic_ai_typed", "true_for_int_then_valid"),
        ("smolagents_typed", "null_optional_then_valid"),
    )
]
SLOW = [
    pytest.param(
        *(f"{name}_typed", "structured_output", "wrong_types", "openai-chat"),
        marks=[pytest.mark.slow, *[needs_node] * (adapter.runtime == "node")],
    )
    for name, adapter in ADAPTERS.items()
    if adapter.package
]


def execute(script, adapter, folder):
    ready = pinned_folder(adapter) / READY
    program = json.loads(ready.read_text())["program"] if ready.exists() else sys.executable
    if adapter.runtime == "node":
        (folder / "node_modules").symlink_to(ready.parent / "node_modules")
        command = [program, "--import", "tsx", "repro.mts"]
    else:
        command = [program, "-I", "repro.py"]
    (folder / command[-1]).write_text(script, encoding="utf-8")
    variables = {"HOME": str(folder), "PATH": str(Path(shutil.which(program)).parent)}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize(("entry", "arena", "case", "dialect"), QUICK + LONG + SLOW)
def test_the_script_does_what_the_cell_says(tmp_path, entry, arena, case, dialect):
    options = RunOptions(entries=[entry], cases=[case], dialects=[dialect], out=tmp_path / "run")
    stored = run([arena], options)
    (row,) = stored.rows()
    script, evidence = repro_script(stored, row), stored.evidence(row)
    assert "import arena" not in script and "from arena" not in script
    done = execute(script, ADAPTERS[stored.entries[entry].adapter], tmp_path)
    assert f"model calls: {row['calls']}\n" in done.stdout, done.stderr
    assert done.stdout.count("ran with:") == len(evidence.tool_runs)
    assert ("the framework sent:" in done.stdout) == (arena == "wire_fidelity")
    if evidence.exception:
        assert done.returncode and evidence.exception.name in done.stderr
    else:
        assert done.returncode == 0 and "the caller got:" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("entry", "dialect"),
    [
        ("raw", "bedrock"),
        pytest.param("strands_typed", "bedrock", marks=pytest.mark.slow),
        pytest.param("vercel_ai_typed", "bedrock", marks=[pytest.mark.slow, needs_node]),
        pytest.param("llama_index_typed_parser", "ollama", marks=pytest.mark.slow),
    ],
)
def test_a_script_replays_a_binary_stream_and_side_routes(tmp_path, entry, dialect):
    chosen = {"entries": [entry], "cases": ["valid"], "dialects": [dialect], "stream": True}
    stored = run(["schema_violation"], RunOptions(**chosen, out=tmp_path / "run"))
    (row,) = stored.rows()
    adapter = with_layers(ADAPTERS[stored.entries[entry].adapter], [dialect])
    done = execute(repro_script(stored, row), adapter, tmp_path)
    assert "model calls: 1\n" in done.stdout and "Eiffel Tower" in done.stdout, done.stderr


def test_a_cases_words_stay_text_and_the_note_is_shown(adapter, cli, write, tmp_path):
    words = json.dumps("'''\"\"\"\nraise SystemExit(9)\r# {{ x }}\\")
    head = 'id = "odd"\nkind = "answer"\nschema = {}\n[[cases]]\nid = "c"'
    write("odd/arena.toml", f"{head}\ntitle = {words}\nprompt = {words}\nreplies = [{words}]")
    note = 'notes = [{ cases = ["odd/c"], text = "As meant.", link = "https://example.com/a" }]'
    adapter("mine", "def ask(task):\n return post(task)", f"description = {words}\n{note}")
    cli("run", "odd", "--entry", "mine", "--out", "run")
    assert "Intended: As meant. https://example.com/a" in cli("show", "run", "mine", "c").stdout
    cli("show", "run", "mine", "c", "--repro", "-o", "repro.py")
    printed = subprocess.check_output([sys.executable, "-I", tmp_path / "repro.py"], text=True)
    assert f"the caller got: {json.loads(words)!r}" in printed


def test_no_script_is_made_that_would_mislead(adapter, cli):
    file = adapter("mine", "def ask(task):\n return post(task)")
    cli("run", "--entry", "mine", "--case", "valid", "--dialect", "all", "--out", "run")
    show = ("show", "run", "mine", "valid", "--repro")
    assert "does not speak gemini" in cli(*show, "--dialect", "gemini", exits=2).stderr
    file.with_name("adapter.py").write_text("def ask(task): ...")
    assert "has changed since this run" in cli(*show, exits=2).stderr
