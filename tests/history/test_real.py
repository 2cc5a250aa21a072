"""The whole command, with real installs, on a small library whose index lies in a folder."""

import json
import os
from datetime import datetime, timedelta, timezone

import pytest

from arena.commands.history import chosen_entries
from arena.history import files
from tests.adapters.test_versions import wheel

pytestmark = pytest.mark.slow

KIT = """
import checker
def check(value):
    checker.check(value)
    assert {strict} is False or value.get("kind", "tower") == "tower"
"""
CHECKER = "def check(value):\n    assert {strict} is False or value.get('rating', 5) == 5\n"
# By how many days ago each came out. kit 1.1.1 is a late fix to an older line.
RELEASES = {
    "kit": {
        "0.9": (70, ""),
        "1.0": (58, KIT.format(strict=False)),
        "1.1": (20, KIT.format(strict=False)),
        "1.2": (16, KIT.format(strict=False)),
        "1.3": (12, KIT.format(strict=True)),
        "1.1.1": (10, "broken("),
        "1.4": (8, KIT.format(strict=True)),
        "1.5": (4, KIT.format(strict=True)),
    },
    "checker": {
        "1.0": (200, CHECKER.format(strict=False)),
        "2.0": (6, CHECKER.format(strict=True)),
    },
}


@pytest.fixture
def arena(cli, adapter, write, tmp_path):
    now = datetime.now(timezone.utc)
    for name, releases in RELEASES.items():
        (folder := tmp_path / "index" / name).mkdir(parents=True)
        links = []
        for version, (days, code) in releases.items():
            wheel(folder, name, version, code, "Requires-Dist: checker\n" if name == "kit" else "")
            file, day = f"{name}-{version}-py3-none-any.whl", now - timedelta(days=days)
            links.append(f'<a href="{file}" data-upload-time="{day.isoformat()}">{file}</a>')
        (folder / "index.html").write_text("\n".join(links))
    code = "from kit import check\ndef ask(task):\n check(v := json.loads(post(task)))\n return v"
    adapter("mine", code, 'takes = "schema"', 'package = "kit"\ntools = "none"')
    write("adapters/mine/requirements.in", "kit\n")
    variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    variables |= {"UV_DEFAULT_INDEX": (tmp_path / "index").as_uri(), "UV_NO_CACHE": "1"}
    variables["ARENA_CACHE"] = str(tmp_path / "cache")
    return lambda *words, **options: cli(*words, env=variables, **options)


def test_each_change_is_traced_to_its_package_and_nothing_is_measured_twice(arena, tmp_path):
    measure = ("history", "--entry", "mine", "--measure", "--months", "5")
    said = " ".join(arena(*measure).stdout.split())
    stored = (tmp_path / "history/mine.json").read_text()
    causes = [(c["version"], c["packages"], c["cells"]) for c in json.loads(stored)["causes"]]
    assert [cause[:2] for cause in causes] == [
        ("1.3", {"kit": ["1.2", "1.3"]}),
        ("1.5", {"checker": ["1.0", "2.0"]}),
    ]
    assert "enum_always" in str(causes[0][2]) and "range_always" in str(causes[1][2])
    assert "checker 1.0 → 2.0" in said and "1.1.1" not in stored and str(tmp_path) not in stored
    assert not list((tmp_path / "cache/environments").glob("*/environment"))
    assert arena(*measure).stderr == ""
    assert (tmp_path / "history/mine.json").read_text() == stored


def test_an_index_that_cannot_be_read_stops_it_and_makes_no_gap(arena, tmp_path):
    (tmp_path / "index/kit/kit-1.5-py3-none-any.whl").unlink()
    assert "could not be listed" in arena("history", "--entry", "mine", "--measure", exits=3).stderr
    assert not (tmp_path / "history").exists()


def test_it_finds_the_release_where_pydantic_ai_stopped_retrying_a_cut_reply(cli, tmp_path):
    """From the committed history, less that change's bisection."""
    (entry,) = chosen_entries(["pydantic_ai_typed"])
    history = files.read(entry)
    cut = {cell for cell in history.cells() if cell.case.startswith("cut_in_")}
    for sample in history.samples:
        if not sample.is_whole:
            sample.cells = {cell: v for cell, v in sample.cells.items() if cell not in cut}
    history.causes = {key: cause for key, cause in history.causes.items() if key[2] not in cut}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        files.write(history, entry)
    found = "Pydantic AI 2.71.0"
    assert found not in cli("history", "--entry", entry.id).stdout
    assert found in cli("history", "--entry", entry.id, "--measure", "--months", "0").stdout
