"""A gate with a baseline fails only on what is new, and calls mended only what it measured."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from arena.report.kinds_of_finding import for_the_manual
from tests.conftest import needs_confinement
from tests.findings.test_in_ci import REFUSED, arena  # noqa: F401
from tests.paths import FIXTURES, ROOT
from tests.schema.test_rules import TEXT, record

# ruff: noqa: F811 (the fixture is imported)

COUNT = {"type": "integer", "minimum": 1}
KNOWN = ("--baseline", "known.json")
WRITE = ("--write-baseline", "known.json")
HEAD = """
from anthropic import Anthropic
from pydantic import BaseModel
"""
CALL = """
class {0}(BaseModel):
    {1}

def ask_{0}():
    messages = [{{"role": "user", "content": "Go."}}]
    return Anthropic().messages.parse(
        model="claude-sonnet-4-6", max_tokens=9, messages=messages, output_format={0}
    )
"""
MAP = "kilos: dict[str, int]"


def save(name, schema):
    Path(name).write_text(json.dumps(schema, indent=1))


def errors(said):
    found = json.loads(said.out)["findings"]
    return [(f["subject"], f["field"], f["baseline"]) for f in found if f["level"] == "error"]


def mended(said):
    return [(each["subject"], each.get("field")) for each in json.loads(said.out)["mended"]]


@pytest.fixture
def check(arena):
    Path("pyproject.toml").touch()

    def check(code, *flags, exits=0):
        Path("app.py").write_text(HEAD + code)
        quick = ("--python", sys.executable, "--limit", "0", "--format", "json")
        return arena("check", *quick, *flags, exits=exits)

    return check


@pytest.mark.long
@needs_confinement
def test_of_five_commits_the_gate_fails_on_a_new_field_and_a_new_type_alone(check, arena):
    harvest = CALL.format("Harvest", MAP)
    check(harvest, *WRITE, "--out", "first")
    Path("pyproject.toml").write_text('[tool.arena]\nbaseline = "known.json"')
    assert arena("baseline", "first").out == Path("known.json").read_text()

    harmless = "\n\n# Moved down.\n" + CALL.format("Harvest", f"farm: str\n    {MAP}")
    assert errors(check(harmless)) == [("Harvest", "kilos", "known")]

    said = check(CALL.format("Harvest", f"{MAP}\n    prices: dict[str, int]"), exits=1)
    assert errors(said) == [("Harvest", "prices", "new"), ("Harvest", "kilos", "known")]

    said = check(harvest + CALL.format("Sale", MAP), "--out", "fourth", exits=1)
    assert errors(said) == [("Sale", "kilos", "new"), ("Harvest", "kilos", "known")]

    said = check(CALL.format("Harvest", "kilos: list[int]"), "--out", "fifth")
    assert (errors(said), mended(said)) == ([], [("Harvest", "kilos")])

    Path("known.json").rename("moved.json")  # a stored run needs it no more
    report = arena("report", "fourth").out
    assert "error: Sale.kilos" in report and "Harvest.kilos" not in report
    assert "1 new error, 0 new warnings, 1 known." in report
    results = json.loads(arena("report", "fourth", "--format", "sarif").out)["runs"][0]["results"]
    assert [r["baselineState"] for r in results if r["level"] == "error"] == ["new", "unchanged"]
    for old in ("first", "moved.json"):
        assert "error: Sale.kilos" in arena("diff", old, "fourth", exits=1).out
        assert "mended\n  emptied: Harvest.kilos" in arena("diff", old, "fifth").out
    for name in ("html", "csv", "junit", "markdown", "json"):
        assert "Sale" in arena("diff", "first", "fourth", "--format", name, exits=1).out


@pytest.mark.long
@needs_confinement
def test_a_comment_ignores_one_finding_and_an_unmeasured_call_mends_none(check, arena):
    comment = "  # arena: ignore[emptied]"
    code = CALL.format("Harvest", f"{MAP}{comment}\n    prices: dict[str, int]")
    code += CALL.format("Sale", MAP).replace("output_format=Sale", f"output_format=Sale{comment}")
    code += CALL.format("Seed", f"name: str{comment}")
    found = json.loads(check(code, *WRITE).out)["findings"]
    assert [(f["subject"], f["field"]) for f in found if f["level"] == "error"] == [
        ("Harvest", "prices")
    ]
    (unused,) = (each for each in found if each["code"] == "unused-ignore")
    assert "name: str" in Path("app.py").read_text().split("\n")[unused["line"] - 1]

    again = code[code.index("def ask_Harvest") : code.index("class Sale")].replace("ask_", "again_")
    assert errors(check(code + again, *KNOWN, exits=1)) == [("Harvest", "prices", "new")]

    said = arena("check", *KNOWN, "--format", "json", exits=3)  # with no environment
    assert mended(said) == [] and "unused-ignore" not in said.out
    arena("check", *WRITE)
    arena("check", *KNOWN)
    assert "prices" in Path("known.json").read_text()


def test_lint_fails_on_a_new_optional_field_from_any_folder(arena, monkeypatch):
    strict = ("--provider", "openai-chat", "--strict", "--json")
    Path("pyproject.toml").write_text('[tool.arena]\nbaseline = "known.json"')
    save("crate.json", record(label=TEXT) | {"required": []})
    assert "--write-baseline known.json" in arena("lint", "crate.json", exits=2).err
    arena("lint", "crate.json", *strict, *WRITE)
    save("crate.json", record(note=TEXT, label=TEXT) | {"required": []})
    Path("below").mkdir()
    monkeypatch.chdir("below")
    for name in ("../crate.json", str(Path("../crate.json").resolve())):
        found = errors(arena("lint", name, *strict, exits=1))
        assert [each[1:] for each in found] == [("note", "new"), ("label", "known")]


def test_lint_mends_only_what_it_linted_in_the_same_way_and_keeps_the_rest(arena):
    save("other.json", record(bins=COUNT))
    for name in ("load.json", "other.json"):
        arena("lint", name, *REFUSED, *WRITE)
    arena("lint", "load.json", "other.json", *REFUSED, *KNOWN)
    save("load.json", record(crates=TEXT))
    for flags in (("--provider", "anthropic"), ("--provider", "openai-chat", "--strict")):
        assert mended(arena("lint", "load.json", *flags, *KNOWN, "--json")) == []
    said = arena("lint", "load.json", *REFUSED, *KNOWN, "--json")
    assert [field for _, field in mended(said)] == ["crates"]
    arena("lint", "load.json", *REFUSED, *WRITE)
    known = json.loads(Path("known.json").read_text())["findings"]
    assert [each["field"] for each in known] == ["bins"]


def test_a_note_is_in_the_baseline_only_where_it_would_fail_the_gate(arena):
    gated = ("lint", "load.json", "--fail-on", "cosmetic")
    arena("lint", "load.json", *WRITE)
    arena(*gated, *KNOWN, exits=1)
    arena(*gated, *WRITE)
    arena(*gated, *KNOWN)


def test_a_named_check_takes_a_baseline_and_a_new_route_is_new(arena):
    shutil.copytree(FIXTURES / "adapters", "adapters")
    save("stock.json", record(bins={"type": "object", "additionalProperties": COUNT}))
    words = ("check", "stock.json", "--entry", "closing", "--dialect", "openai-chat")
    words += ("--env", "current", "--limit", "1", "--fail-on", "emptied", "--format", "json")
    arena(*words, *WRITE)
    arena(*words, *KNOWN)
    assert errors(arena(*words, *KNOWN, "--model", "gpt-4o", exits=1))[0][1:] == ("bins", "new")
    save("stock.json", record(bins=TEXT))
    assert [field for _, field in mended(arena(*words, *KNOWN))] == ["bins"]


@pytest.mark.long
def test_an_audit_takes_a_baseline_and_mends_only_the_faults_that_it_tried(arena):
    shutil.copy(FIXTURES / "programs/plain.py", "app.py")

    def audit(manner, fault, *flags, exits=0):
        command = ("--", sys.executable, "-S", "app.py", manner)
        return arena("audit", "--fault", fault, "--format", "json", *flags, *command, exits=exits)

    audit("careless", "maximum-*", *WRITE)
    assert errors(audit("careless", "maximum-*", *KNOWN)) == [("Order", "quantity", "known")]
    said = audit("careless", "missing-item", *KNOWN, exits=1)
    assert (errors(said), mended(said)) == ([("Order", "item", "new")], [])
    assert mended(audit("silent", "maximum-*", *KNOWN, exits=3)) == []
    assert mended(audit("careful", "maximum-*", *KNOWN)) == [("Order", "quantity")]
    Path("pyproject.toml").write_text('[tool.arena]\nignore = ["unenforced"]')
    audit("careless", "maximum-*")


def test_a_file_that_is_no_baseline_of_findings_is_refused_and_left_alone(arena):
    cells = shutil.copy(ROOT / "tests/store/second_release/check.baseline.json", "cells.json")
    save("odd.json", {"format": 2, "findings": [{"key": 1}]})
    for name in (cells, "load.json", "odd.json"):
        before = Path(name).read_bytes()
        for flag in ("--baseline", "--write-baseline"):
            assert name in arena("lint", "load.json", flag, name, exits=2).err
        assert Path(name).read_bytes() == before
    assert "Cells: 0" in arena("diff", cells, str(ROOT / "tests/store/second_release/check")).out


def test_explain_knows_kinds_and_rules_and_the_manual_has_its_list(arena):
    assert "list of pairs" in arena("explain", "emptied").out
    assert '"additionalProperties": false' in arena("explain", "os-closed").out
    assert 'did you mean "emptied"' in arena("explain", "empty", exits=2).err
    assert for_the_manual() in (ROOT / "docs/checking.md").read_text(encoding="utf-8")
