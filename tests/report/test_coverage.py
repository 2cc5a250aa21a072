"""A part of a run gives no clean verdict, in any format, and no clean diff."""

import csv
import io
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from arena.analysis.baseline import baseline_of, read_baseline
from arena.analysis.diff import diff
from arena.report import export
from arena.report.diff import headline
from arena.report.document import Cell, Table
from arena.report.summary import summary
from arena.run.engine import run
from arena.run.options import RunOptions
from arena.store.reader import Run

ARENA = """
id = "fine"
kind = "answer"
prompt = "Go."
schema = {}
entries = ["raw"]
cases = [{ id = "a", replies = ["{}"] }, { id = "b", replies = ["{}"] }]
"""
PARTS = {
    "unfinished": "Unfinished: 1 of 2 trials",
    "errors": "1 of 2 trials ended in error",
    "shard": "shard 1 of 2",
    "cases": "chose 1 of the 2 cases",
}


def clean_runs(folder):
    """A run in which nothing fails, and each kind of part of it."""
    (folder / "fine.toml").write_text(ARENA)
    chosen = {"whole": {"cases": ["*"]}, "shard": {"shard": "1/2"}, "cases": {"cases": ["a"]}}
    for name, options in chosen.items():
        run([folder / "fine.toml"], RunOptions.from_flags(out=folder / name, **options))
    first, second = (folder / "whole/trials.jsonl").read_text().splitlines(keepends=True)
    in_error = second.replace('"outcome": "passed_through"', '"outcome": "error"')
    in_error = re.sub(r'"state": "\w+"', '"state": "error"', in_error)
    for name, rows in {"unfinished": first, "errors": first + in_error}.items():
        (shutil.copytree(folder / "whole", folder / name) / "trials.jsonl").write_text(rows)
    return {name: Run(folder / name) for name in ("whole", *PARTS)}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return clean_runs(tmp_path_factory.mktemp("parts"))


def praise(stored):
    rows = [row for block in summary(stored) if isinstance(block, Table) for row in block.rows]
    return [cell for row in rows for cell in row if isinstance(cell, Cell) and cell.tone == "good"]


def is_partial(stored):
    return {line["partial"] for line in csv.DictReader(io.StringIO(export.of_run(stored, "csv")))}


def test_a_whole_run_gives_its_verdict(runs):
    whole = runs["whole"]
    assert praise(whole) and is_partial(whole) == {"false"}
    for name in ("table", "markdown", "svg", "junit"):
        assert "a part of a run" not in export.of_run(whole, name)
    assert json.loads(export.of_run(whole, "json"))["partial"] == []
    assert headline(diff(baseline_of(whole), baseline_of(whole))) == "Nothing regressed"


@pytest.mark.parametrize("part", PARTS)
def test_every_format_says_that_a_part_is_one(runs, part):
    stored = runs[part]
    for name in ("table", "markdown"):
        assert export.of_run(stored, name).startswith("Only a part of a run")
    for name in ("markdown", "svg", "json", "html"):
        assert PARTS[part] in export.of_run(stored, name), name
    assert not praise(stored) and is_partial(stored) == {"true"}
    junit = ElementTree.fromstring(export.of_run(stored, "junit").encode())
    assert junit.find(".//skipped" if part in ("shard", "cases") else ".//error") is not None
    assert "skipped" not in junit.attrib


@pytest.mark.parametrize("part", PARTS)
def test_a_diff_with_a_part_has_no_clean_verdict(runs, part, write):
    old = read_baseline(write("baseline.json", baseline_of(runs[part]).text()))
    result = diff(old, baseline_of(runs["whole"]))
    assert (result.regressions, result.unmeasured) == (0, True)
    assert "Nothing regressed" not in export.of_diff(result, "html", {})
    for name in ("markdown", "html", "json", "csv", "junit"):
        assert PARTS[part] in export.of_diff(result, name, {}), name


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("unfinished", "whole", 3),
        ("unfinished", "unfinished", 3),
        ("whole", "unfinished", 1),
        ("cases", "cases", 0),
    ],
)
def test_the_exit_status_of_a_diff_with_a_part(runs, cli, old, new, status):
    done = cli("diff", runs[old].folder, runs[new].folder, exits=status)
    assert done.stdout.startswith("Only a part was compared")
