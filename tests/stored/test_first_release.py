"""Run folders and baselines as the first release wrote them open whole, and new ones are closed."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from arena import api
from arena.analysis.baseline import read_baseline
from arena.commands.diff import compare
from arena.commands.score import score
from arena.findings.check import Check
from arena.report import export
from arena.report.formats import terminal
from arena.report.show import show
from arena.store.reader import Run

STORED = Path(__file__).parent / "first_release"
RUNS = ("answer", "wire", "tool_call", "check")


def lines(folder):
    return list(map(json.loads, (folder / "trials.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("name", RUNS)
def test_every_stored_field_is_still_read(name):
    rows = list(Run(STORED / name).rows())
    assert len(rows) == len(lines(STORED / name)) > 0
    for row, old in zip(rows, lines(STORED / name), strict=True):
        assert old.pop("score").items() <= row["score"].items()
        assert old.items() <= json.loads(json.dumps(row)).items()


@pytest.mark.parametrize("name", RUNS)
def test_it_reports_in_every_format_and_shows_each_trial(name):
    run = Run(STORED / name)
    for form in ("table", "markdown", "csv", "json", "svg"):
        assert "raw" in export.of_run(run, form)
    assert "<html" in export.of_run(run, "html")
    assert ElementTree.fromstring(export.of_run(run, "junit")).find(".//testcase") is not None
    for row in run.rows():
        assert f"{row['case']} of {row['arena']}" in terminal.render(show(run, row), 200)


@pytest.mark.parametrize("name", RUNS)
def test_it_is_judged_again_to_the_same_cells(name, tmp_path):
    shutil.copytree(STORED / name, tmp_path / name)
    again, _ = score(tmp_path / name)
    assert [row["state"] for row in again.rows()] == [r["state"] for r in Run(STORED / name).rows()]
    assert compare(str(STORED / name), str(tmp_path / name)).changes == []


@pytest.mark.parametrize("name", RUNS[:3])
def test_its_baseline_agrees_with_it(name):
    result = compare(str(STORED / f"{name}.baseline.json"), str(STORED / name))
    cells = sum(map(len, read_baseline(STORED / f"{name}.baseline.json").cells.values()))
    assert result.changes == [] and result.unchanged == cells > 0


def test_its_check_gives_findings():
    errors = [each for each in Check(Run(STORED / "check")).findings if each.level == "error"]
    assert [(each.kind, each.routes[0].entry) for each in errors] == [("unenforced", "raw")]


def test_a_new_folder_opens_without_the_loader_or_the_search(tmp_path):
    cases = ("flat.*", "valid", "tuple.uncoached")
    arenas = ("wire_fidelity", "schema_violation", "tool_fidelity")
    run = api.run(*arenas, entries="raw", cases=cases, repeats=1, out=tmp_path / "run")
    assert run.arenas == {name: api.load(name) for name in arenas}
    shutil.rmtree(run.folder / "arenas")
    script = (
        "import sys; from arena.store.reader import Run; run = Run(sys.argv[1]); "
        "print(len([run.trial(row) for row in run.rows()])); "
        "print([m for m in sys.modules if m.startswith(('arena.load.arenas', 'arena.schema'))])"
    )
    said = subprocess.check_output([sys.executable, "-c", script, run.folder], text=True)
    assert said.split("\n")[:2] == [str(run.outcomes.total()), "[]"]


def test_a_fingerprint_follows_the_case_and_nothing_else(tmp_path, write):
    def fingerprints(reply, out):
        head = 'id = "a"\nkind = "answer"\nschema = { type = "integer" }\nprompt = "Count."\n'
        cases = (
            f'[[cases]]\nid = "x"\nreplies = ["1"]\n[[cases]]\nid = "y"\nreplies = ["{reply}"]\n'
        )
        run = api.run(write("a.toml", head + cases), entries="raw", out=tmp_path / out)
        return {row["case"]: row["fingerprint"] for row in run.rows()}

    before, after = fingerprints(2, "before"), fingerprints(3, "after")
    assert before["x"] == after["x"] and before["y"] != after["y"]
