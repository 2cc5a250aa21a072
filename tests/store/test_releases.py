"""Run folders and baselines as each release wrote them open whole, and new ones are closed."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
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
from arena.store.evidence import EvidenceWriter
from arena.store.header import FORMAT
from arena.store.reader import Run

HERE = Path(__file__).parent
RUNS = sorted(header.parent for header in HERE.glob("*_release/*/run.json"))
BASELINES = sorted(HERE.glob("*_release/*.baseline.json"))


def each(name, paths):
    return pytest.mark.parametrize(name, paths, ids=lambda path: str(path.relative_to(HERE)))


def lines(folder):
    return list(map(json.loads, (folder / "trials.jsonl").read_text().splitlines()))


def is_within(old, new):
    if isinstance(old, dict):
        return all(name in new and is_within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@each("folder", RUNS)
def test_every_stored_field_is_still_read(folder):
    rows = list(Run(folder).rows())
    assert len(rows) == len(lines(folder)) > 0
    for row, old in zip(rows, lines(folder), strict=True):
        concluded = ("state", "kept")  # which the judge now sets otherwise
        assert is_within({name: old[name] for name in old if name not in concluded}, row)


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


@each("file", BASELINES)
def test_its_baselines_labels_tell_the_states_that_they_can(file):
    untold = {"lenient": "silent", "provider": "valid", "emptied": "tighter"}
    stored, judged = read_baseline(file), read_baseline(str(file).removesuffix(".baseline.json"))
    for series, cases in judged.cells.items():
        for case, result in cases.items():
            assert stored.cells[series][case].state == untold.get(result.state, result.state)


def test_a_body_that_was_stored_as_a_whole_reply_and_is_none_has_no_status(tmp_path):
    shutil.copytree(HERE / "first_release/tool_call", tmp_path / "run")
    run, file = Run(tmp_path / "run"), tmp_path / "run/evidence.jsonl"
    row = next(run.rows())
    seen = run.evidence(row)
    unreadable = replace(seen.exchanges[0], reply="<html>")
    with closing(EvidenceWriter(file)) as writer:
        writer.append(row["key"], replace(seen, exchanges=(unreadable,)))
    assert [each.status for each in Run(run.folder).evidence(row).exchanges] == [0]


def test_a_folder_that_is_judged_again_is_in_todays_format(tmp_path):
    shutil.copytree(HERE / "second_release/answer", tmp_path / "run")
    assert "lenient" not in {row["state"] for row in lines(tmp_path / "run")}
    again, _ = score(tmp_path / "run")
    assert "lenient" in {row["state"] for row in lines(tmp_path / "run")}
    assert again.header["format"] == FORMAT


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
