"""What CI reads of `lint`, `check` and `audit`: gates, SARIF, annotations, and the log itself."""

import json
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from arena import cli
from arena.judge import wire
from arena.schema import compare
from tests.paths import FIXTURES
from tests.schema.test_rules import TEXT, TITLED, record

BOUNDED = record(crates={"type": "integer", "minimum": 1})
REFUSED = ("--provider", "anthropic", "--strict")
QUICK = ("--dialect", "openai-chat", "--env", "current", "--jobs", "1", "--out", "run")


@pytest.fixture
def arena(tmp_path, monkeypatch, capfd):
    """Runs a command line in this process, in a folder below the root of a repository."""
    (tmp_path / ".git").mkdir()
    (tmp_path / "depot").mkdir()
    monkeypatch.chdir(tmp_path / "depot")
    Path("load.json").write_text(json.dumps(BOUNDED, indent=1))

    def run(*words, exits=0):
        monkeypatch.setattr(sys, "argv", ["arena", *words])
        status, said = cli._status(), capfd.readouterr()
        assert exits is None or status == exits, said
        return said

    return run


def places(sarif):
    (run,) = json.loads(sarif)["runs"]
    for rule in run["tool"]["driver"]["rules"]:
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
    found = (result["locations"][0]["physicalLocation"] for result in run["results"])
    return {(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in found}


def test_lint_writes_its_findings_in_each_format_with_paths_from_the_root(arena):
    for file in ("out.sarif", "out.json", "out.xml", "out.md"):
        assert "AS-NUMBER" in arena("lint", "load.json", *REFUSED, "-o", file, exits=1).out
    error, *_ = json.loads(Path("out.json").read_text())["findings"]
    assert (error["kind"], error["rule"], error["field"]) == ("rejected", "AS-NUMBER", "crates")
    assert '"minimum"' in Path("load.json").read_text().split("\n")[error["line"] - 1]
    assert ("depot/load.json", error["line"]) in places(Path("out.sarif").read_text())
    assert ElementTree.parse("out.xml").getroot().get("failures") == "1"
    (line,) = arena("lint", "load.json", *REFUSED, "--format", "github", exits=1).out.splitlines()
    assert line.startswith(f"::error file=depot/load.json,line={error['line']},")


def test_lint_obeys_ignore_and_fail_on(arena):
    Path("titled.json").write_text(json.dumps(record(size=TITLED)))
    arena("lint", "titled.json", "--provider", "gemini")
    arena("lint", "titled.json", "--provider", "gemini", "--fail-on", "warning", exits=1)
    arena("lint", "load.json", *REFUSED, "--fail-on", "none")
    Path("pyproject.toml").write_text('[tool.arena]\nignore = [{ rule = "AS-NUM*" }]')
    assert "settings ignore 1 finding" in " ".join(arena("lint", "load.json", *REFUSED).out.split())


def test_a_narrow_gate_does_not_pass_on_a_schema_that_could_not_be_read(arena):
    Path("two.json").write_text(json.dumps([record(), {"type": "crate"}]))
    arena("lint", "two.json", "--provider", "anthropic", "--fail-on", "rejected", exits=3)


def test_two_schemas_of_one_name_keep_their_own_findings(arena):
    tool = json.dumps({"name": "load", "inputSchema": BOUNDED})
    Path("tools.jsonl").write_text(f"{tool}\n{tool}")
    found = json.loads(arena("lint", "tools.jsonl", *REFUSED, "--json", exits=1).out)["findings"]
    assert [each["line"] for each in found if each["level"] == "error"] == [1, 2]


def test_fix_writes_the_schema_to_the_output_file(arena):
    arena("lint", "load.json", *REFUSED, "--fix", "-o", "fixed.json")
    assert "crates" in json.loads(Path("fixed.json").read_text())["properties"]


def test_an_audits_results_stand_at_its_program(arena):
    shutil.copy(FIXTURES / "programs/plain.py", "app.py")
    command = ("--", sys.executable, "-S", "app.py", "careless")
    said = arena("audit", "--limit", "1", "--format", "sarif", *command, exits=1)
    assert places(said.out) == {("depot/app.py", 1)}


def test_what_is_in_no_file_of_the_repository_stands_at_a_manifest(arena, tmp_path_factory):
    outside = shutil.copy("load.json", tmp_path_factory.mktemp("outside"))
    Path("../pyproject.toml").touch()
    said = arena("lint", outside, *REFUSED, "--format", "sarif", exits=1)
    assert places(said.out) == {("pyproject.toml", 1)}


def test_a_stored_finding_stands_in_its_own_file_and_not_in_a_namesake(arena, monkeypatch):
    arena("check", "load.json", "--entry", "raw", "--limit", "3", *QUICK)
    monkeypatch.chdir("..")
    Path("load.json").write_text("[]")
    found = places(arena("report", "depot/run", "--format", "sarif").out)
    assert {path for path, _ in found} == {"depot/load.json"}


def check_a_map(arena, name, *options, exits):
    """The findings on a schema with a map, which `name` keeps apart from other tests' caches."""
    shutil.copytree(FIXTURES / "adapters", "adapters")
    stock = {"type": "object", "additionalProperties": {"type": "integer"}}
    Path("stock.json").write_text(json.dumps(record(**{name: stock})))
    words = ("check", "stock.json", *options, "--limit", "1", *QUICK, "--format", "json")
    return json.loads(arena(*words, exits=exits).out)["findings"]


def test_a_comparison_that_stops_early_passes_no_gate(arena, monkeypatch):
    monkeypatch.setattr(compare, "MAX_PROBED", 0)
    found = check_a_map(arena, "bins", "--entry", "respelling", "--fail-on", "emptied", exits=3)
    assert [each["code"] for each in found if each["level"] != "note"] == ["compared-in-part"]


def test_the_cure_is_a_mode_that_was_seen_to_be_free_of_the_error(arena):
    emptied, *_ = check_a_map(arena, "racks", "--entry", "closing", "--fail-on", "error", exits=1)
    assert emptied["kind"] == "emptied"
    assert "use respelling" in emptied["fix"] and "closing" not in emptied["fix"]


def test_a_mode_that_was_compared_only_in_part_is_no_cure(arena, monkeypatch):
    monkeypatch.setattr(compare, "MAX_PROBED", 700)  # enough to find the emptied map
    emptied, *_ = check_a_map(arena, "bays", "--entry", "closing", "--fail-on", "error", exits=1)
    assert emptied["kind"] == "emptied" and "respelling" not in emptied["fix"]


def test_each_field_that_is_made_required_is_judged_by_whether_a_value_means_absent(arena):
    Path("cart.py").write_text(
        "from pydantic import BaseModel, Field\n"
        "class Cart(BaseModel):\n"
        "    extras: list[str] = Field(default_factory=list)\n"
        "    label: str = Field(default_factory=lambda: 'new')\n"
    )
    said = arena("check", "cart.py:Cart", "--entry", "vanilla_typed", *QUICK, "--format", "json")
    found = json.loads(said.out)["findings"]
    levels = {each["field"]: each["level"] for each in found if each["field"]}
    assert levels == {"extras": "note", "label": "warning"}


def test_many_other_differences_do_not_hide_an_emptied_map(arena, monkeypatch):
    monkeypatch.setattr(wire, "MOST_FINDINGS", 1)
    shutil.copytree(FIXTURES / "adapters", "adapters")
    stock = {"type": "object", "additionalProperties": {"type": "integer"}}
    Path("shelf.json").write_text(json.dumps(record(label=TEXT, stock=stock)))
    arena("check", "shelf.json", "--entry", "narrowing", *QUICK, "--fail-on", "emptied", exits=1)


def test_no_name_can_start_a_line(arena):
    shutil.copytree(FIXTURES / "adapters", "adapters")
    name, wrapped = "a\nPLANTED", "b" + " ::notice::x" * 12
    schema = record(**{name: BOUNDED["properties"]["crates"], wrapped: TEXT}) | {"title": name}
    schema["required"] = [name]
    Path("one.json").write_text(json.dumps(schema))
    tools = [{"name": name, "inputSchema": each} for each in (schema, {"properties": {name: 1}})]
    Path("tools.json").write_text(json.dumps(tools))
    entries = ("--entry", "trusting", "--entry", "unbounded", "--entry", "honest", "--limit", "3")
    commands = [
        ("check", "one.json", *entries, *QUICK, "--reply", json.dumps({name: 0})),
        ("check", "tools.json", "--tool", "other"),
        ("check", "tools.json", "--entry", "raw", "--limit", "1", *QUICK[:-1], "tools"),
        ("show", "run", "honest", "schema", "--full"),
        ("show", "run", "unbounded", "schema"),
        ("lint", "tools.json", "--strict", "--fix"),
    ]
    for format_name in ("table", "markdown", "junit", "github", "sarif", "json"):
        commands.append(("lint", "tools.json", "--strict", "--full", "--format", format_name))
        commands.append(("report", "run", "--full", "--format", format_name))
    commands += [("report", "run", "--format", each) for each in ("csv", "html")]
    for command in commands:
        said = "\n".join(arena(*command, exits=None))
        assert "PLANTED" in said or "html" in command or "csv" in command, command
        assert re.findall(r"(?m)^\s*(?:PLANTED|::notice::x).*", said) == [], command
