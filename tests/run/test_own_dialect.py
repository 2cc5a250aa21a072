"""An entry that does not speak OpenAI's chat API runs on its own dialect, as each report says."""

import json

import pytest

from arena import api
from arena.analysis.matrix import ANSWERS, measure
from arena.commands import matrix, site
from arena.run.options import Observer, RunOptions
from arena.run.plan import make_plan

ENTRIES = ["anthropic_sdk_typed", "vanilla_typed"]
FLAGS = [word for entry in ENTRIES for word in ("--entry", entry)]


@pytest.mark.parametrize(
    ("flags", "dialect"),
    [
        ({}, "anthropic"),
        ({"providers": ["mock-enforcing"], "stream": True}, "anthropic"),
        ({"dialects": ["openai-chat"]}, "openai-chat"),
        ({"gateway": "litellm"}, "openai-chat"),
    ],
)
def test_only_a_flag_keeps_it_from_its_own_dialect(flags, dialect):
    options = RunOptions.from_flags(entries=ENTRIES, cases=["valid"], **flags)
    trials = make_plan([ANSWERS], options, Observer()).trials
    assert [trial.target.dialect for trial in trials] == [dialect, "openai-chat"]


@pytest.mark.long
def test_a_run_shows_it_beside_the_others(cli, tmp_path):
    done = cli("run", ANSWERS, *FLAGS, "--case", "enum_always", "--out", "R")
    words = " ".join(done.stdout.split())
    assert "the Anthropic API (anthropic)" in words and words.count("1 of 1 handled safely") == 2
    cli("report", "R", "-o", "map.svg")
    picture = (tmp_path / "map.svg").read_text()
    assert ">anthropic_sdk_typed on anthropic<" in picture and ">vanilla_typed<" in picture


@pytest.mark.long
def test_a_check_adds_its_dialect_to_those_of_the_projects_models(cli, write, tmp_path):
    write("pyproject.toml", '[tool.arena]\nmodels = ["gpt-4.1"]\n')
    write("s.json", json.dumps({"type": "object", "properties": {"a": {"type": "integer"}}}))
    cli("check", "s.json", *FLAGS, "--limit", "1", "--out", "R")
    asked = {
        (row["entry"], row["dialect"]) for row in api.Run(tmp_path / "R").rows() if row["calls"]
    }
    assert asked >= {("anthropic_sdk_typed", "anthropic"), ("vanilla_typed", "openai-chat")}


@pytest.mark.long
def test_the_matrix_and_the_site_rank_it_there(write, tmp_path):
    cases = ["valid", "empty_always", "enum_then_valid", "flat.*"]
    entries = [*ENTRIES, "google_genai_typed"]
    run = matrix.run_matrix(RunOptions.from_flags(entries=entries, cases=cases, out=tmp_path / "R"))
    records = measure(run)
    assert [records[name]["tier"] for name in entries] == ["quiet", "quiet", "loud"]
    assert records["anthropic_sdk_typed"]["schema_features"]["anthropic"]["tool"]["kept"] == 1
    # Google's SDK runs no tool that has a Literal, so to stop a bad call is no credit to it.
    stops_valid = [name for name in entries if "stops_valid" in records[name]["tool_arguments"]]
    assert stops_valid == ["google_genai_typed"]

    write("README.md", f"{matrix.START}\n{matrix.END}\n")
    files = matrix.files_from(run, tmp_path)
    assert "could not run the test's tool" in files[tmp_path / "README.md"]
    page = files[tmp_path / matrix.PAGE]
    assert (page.count("over the Anthropic API"), page.count("over the Gemini API")) == (1, 1)

    site.build(run, tmp_path / "site", with_engines=False)
    fault = (tmp_path / "site/faults/schema_violation.empty.html").read_text()
    assert "anthropic_sdk_typed.schema_violation/empty_always.anthropic.mock" in fault
    assert "over the Anthropic API" in fault
    page = (tmp_path / "site/frameworks/anthropic_sdk.html").read_text()
    assert "ANTHROPIC_API_KEY" in page and "OPENAI_API_KEY" not in page
