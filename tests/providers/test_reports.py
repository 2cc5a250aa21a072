"""What `lint`, `check` and the matrix say of Bedrock and Ollama, and that they must be asked."""

import json

import pytest

from arena import api
from arena.commands import matrix
from arena.load.adapters import load_adapters
from arena.run.options import Observer, RunOptions
from arena.run.plan import make_plan
from arena.runtimes.python import pins
from arena.runtimes.requirements import with_layers

LINE = {"type": "object", "properties": {"price": {"type": "number"}}}
ORDER = {
    "type": "object",
    "properties": {"line": {"$ref": "#/$defs/Line"}},
    "$defs": {"Line": LINE},
}
ADAPTER = """
[entries.mine]
extends = "raw"
framework = "Mine"
recommended = "https://docs.example/output"
"""


def test_lint_shows_what_ollama_drops_only_when_asked(write):
    file = write("order.json", json.dumps(ORDER))
    (plain,), (asked,) = api.lint(file), api.lint(file, providers=["ollama"])
    assert not {"bedrock", "ollama", "vertex"} & set(plain.providers)
    assert [f.pointer for f in asked.findings if f.rule == "OT-REF"] == ["/properties/line"]


def test_check_shows_what_ollama_drops(cli, write):
    write("order.json", json.dumps(ORDER))
    flags = ("--slot", "tool", "--entry", "raw", "--dialect", "ollama", "--limit", "1", "--full")
    assert "$ref is dropped" in " ".join(cli("check", "order.json", *flags).stdout.split())


@pytest.mark.parametrize(("dialect", "has_it"), [("anthropic", False), ("bedrock", True)])
def test_a_hosts_packages_are_installed_only_for_it(dialect, has_it):
    options = RunOptions.from_flags(entries=["langchain_typed"], dialects=[dialect])
    adapter = make_plan(["structured_output"], options, Observer()).adapters["langchain"]
    assert ("langchain-aws" in pins.versions(adapter)) == has_it
    assert "langchain-ollama" not in pins.versions(adapter)


def test_no_layer_moves_its_framework():
    for adapter in load_adapters().values():
        base, layered = pins.versions(adapter), pins.versions(with_layers(adapter))
        assert base.get(adapter.package) == layered.get(adapter.package)


@pytest.mark.slow
def test_the_matrix_measures_the_hosts_and_a_core_run_keeps_them(cli, write, tmp_path):
    write("adapters/mine/adapter.toml", ADAPTER)
    page = write(matrix.HOSTS_PAGE, f"{matrix.START}\n{matrix.END}\n")
    cli("matrix", "--entry", "mine", "--out", "whole")
    hosts = matrix.read_records(tmp_path)["mine"]["hosts"]
    assert hosts["bedrock"]["valid"] == "provider_rejected"
    assert hosts["ollama"]["valid"] == "passed_through" and hosts["ollama"]["strict"]
    assert page.read_text().count("| [mine](") == 2
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setattr(matrix, "on_hosts", lambda trials: [])  # as with --core
        without = matrix.run_matrix(RunOptions.from_flags(entries=["mine"], out="core"))
        assert not matrix.stale(matrix.files_from(without))
