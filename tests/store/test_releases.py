"""Run folders and baselines as each release wrote them open whole, and new ones are closed."""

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
from arena.report import export
from arena.report.formats import terminal
from arena.report.show import show
from arena.store.reader import Run

HERE = Path(__file__).parent
RUNS = sorted(header.parent for header in HERE.glob("*_release/*/run.json"))
BASELINES = sorted(HERE.glob("*_release/*.baseline.json"))


def each(name, paths):
    return pytest.mark.parametrize(name, paths, ids=lambda path: str(path.relative_to(HERE)))


def lines(folder):
    return list(map(json.loads, (folder / "trials.jsonl").read_text().splitlines()))


@each("folder", RUNS)
def test_every_stored_field_is_still_read(folder):
    rows = list(Run(folder).rows())
    assert len(rows) == len(lines(folder)) > 0
    for row, old in zip(rows, lines(folder), strict=True):
        assert old.pop("score").items() <= row["score"].items()
        assert old.items() <= json.loads(json.dumps(row)).items()


@each("folder", RUNS)
def test_it_reports_in_every_format_and_shows_each_trial(folder):
    run = Run(folder)
    for form in ("table", "markdown", "csv", "json", "svg"):
        assert export.of_run(run, form).strip()
    assert "<html" in export.of_run(run, "html")
    assert ElementTree.fromstring(export.of_run(run, "junit")).find(".//testcase") is not None
    for row in run.rows():
        assert f"{row['case']} of {row['arena']}" in terminal.render(show(run, row), 200)


@each("folder", RUNS)
def test_it_is_judged_again_to_the_same_cells(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "run")
    again, _ = score(tmp_path / "run")
    assert [row["state"] for row in again.rows()] == [r["state"] for r in Run(folder).rows()]
    assert compare(str(folder), str(tmp_path / "run")).changes == []


@each("file", BASELINES)
def test_its_baseline_agrees_with_it(file):
    result = compare(str(file), str(file).removesuffix(".baseline.json"))
    cells = sum(map(len, read_baseline(file).cells.values()))
    assert result.changes == [] and result.unchanged == cells > 0


@pytest.mark.parametrize(
    ("name", "errors"),
    [
        ("first_release/check", [("Dish", "unenforced")]),
        ("second_release/check", [("Dish", "unenforced")]),
        ("second_release/project", [("Recipe", "emptied")]),
        ("second_release/audit", [("Order", "unenforced")] * 2),
    ],
)
def test_its_findings_are_still_found(name, errors):
    findings = json.loads(export.of_run(Run(HERE / name), "json"))["findings"]
    assert [(f["subject"], f["kind"]) for f in findings if f["level"] == "error"] == errors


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
