"""--with, pin, diff and bisect, on a small library whose releases lie in a folder."""

import json
import os
import sys
import zipfile

import pytest

from tests.conftest import needs_confinement, rows
from tests.project.test_stored_calls import APP

pytestmark = pytest.mark.long

CHECKS = "def check(value):\n    assert value['kind'] == 'tower'\n"
LETS_PASS = "def check(value):\n    pass\n"
RELEASES = {"1.0": CHECKS, "1.1": CHECKS, "1.2": "broken(", "1.3": LETS_PASS, "1.10": LETS_PASS}
CASES = ("--entry", "mine", "--case", "valid", "--case", "enum_always")


def wheel(folder, name, version, code, requires=""):
    about = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}.py", code)
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}"
        archive.writestr(f"{about}/METADATA", metadata)
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{about}/RECORD", "")


@pytest.fixture
def arena(cli, adapter, write, tmp_path):
    """`kit` depends on `checker`, which stops checking at 1.3. The pins hold 1.0."""
    (index := tmp_path / "index").mkdir()
    for version, code in RELEASES.items():
        wheel(index, "checker", version, code)
    for version in ("1.0", "2.0"):
        wheel(index, "kit", version, "from checker import check", "Requires-Dist: checker\n")
    code = "import kit\ndef ask(task):\n kit.check(value := json.loads(post(task)))\n return value"
    adapter("mine", code, 'takes = "schema"', 'package = "kit"\ntools = "none"')
    write("adapters/mine/requirements.in", "kit\n")
    write("adapters/mine/requirements.txt", "checker==1.0\nkit==1.0\n")
    settings = write("uv.toml", f"no-index = true\nfind-links = [{json.dumps(str(index))}]")
    variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    variables |= {"UV_CONFIG_FILE": str(settings), "ARENA_CACHE": str(tmp_path / "cache")}
    return lambda *words, **options: cli(*words, env=variables, **options)


def packages(folder):
    return json.loads((folder / "run.json").read_text())["environments"]["mine"]["packages"]


@needs_confinement
def test_a_projects_own_calls_run_on_another_version(arena, write, tmp_path):
    """The project's environment is this one, in which pytest's `iniconfig` has no `Heights`."""
    wheel(
        tmp_path / "index", "iniconfig", "99", "from checker import *", "Requires-Dist: checker\n"
    )
    wheel(tmp_path / "index", "checker", "9", "Heights = dict[str, int]")
    write("pyproject.toml", "")
    code = APP.format(heights="getattr(iniconfig, 'Heights', list[int])")
    write("app.py", f"import iniconfig\n{code}")
    here = ("check", "--python", sys.executable, "--limit", "0")
    said = " ".join(arena(*here, "--with", "iniconfig==99", exits=1).stdout.split())
    assert "refuses the request over Tide.heights" in said and "checker none → 9" in said
    assert "has no package" in arena(*here, "--with", "kit==2.0", exits=2).stderr
    assert "iniconfig==98" in arena(*here, "--with", "iniconfig==98", exits=3).stderr


def test_an_upgrade_is_caught_against_a_baseline(arena, tmp_path):
    arena("run", *CASES, "--out", "old")
    arena("baseline", "old", "-o", "baseline.json")
    arena("run", *CASES, "--with", "checker==1.3", "--out", "new")
    assert packages(tmp_path / "new") == {"checker": "1.3", "kit": "1.0"}
    found = json.loads(arena("diff", "baseline.json", "new", "--format", "json", exits=1).stdout)
    (change,) = found["changes"]
    assert (change["verdict"], change["case"]) == ("silent failure", "enum_always")
    assert change["key"] in [row["key"] for row in rows(tmp_path / "new")]
    assert found["packages"] == [["mine", "checker", "1.0", "1.3"]]
    assert "Improved" in arena("diff", "new", "baseline.json").stdout


def test_latest_moves_everything_and_only_pin_writes_it_down(arena, tmp_path):
    file = tmp_path / "adapters/mine/requirements.txt"
    arena("run", *CASES, "--with", "latest", "--out", "new")
    assert packages(tmp_path / "new") == {"checker": "1.10", "kit": "2.0"}
    assert file.read_text() == "checker==1.0\nkit==1.0\n"
    assert "checker 1.0 → 1.10" in arena("adapter", "pin").stdout
    assert file.read_text() == "checker==1.10\nkit==2.0\n"


def test_pin_leaves_out_what_the_overrides_drop(arena, write, tmp_path):
    write("adapters/mine/requirements.overrides.txt", "checker ; sys_platform == 'never'\n")
    arena("adapter", "pin")
    assert (tmp_path / "adapters/mine/requirements.txt").read_text() == "kit==2.0\n"


def test_a_move_that_cannot_be_made_says_why(arena):
    assert 'did you mean "kit"' in arena("run", *CASES, "--with", "kits==1", exits=2).stderr
    assert "kit==9" in arena("run", *CASES, "--with", "kit==9", exits=3).stdout
    assert "installed arena" in arena("adapter", "pin", "vanilla", exits=2).stderr


def test_bisect_names_the_release_of_a_dependency(arena):
    ends = ("--good", "1.0", "--bad", "1.10")
    said = arena("bisect", "mine", "enum_always", *ends, "--package", "checker").stdout
    assert "The cell changed in checker 1.3" in said
    assert "as before in 1.1. These would not run, and may hold the change: 1.2." in said


def test_bisect_needs_a_cell_that_changed(arena):
    done = arena("bisect", "mine", "enum_always", "--good", "1.0", "--bad", "2.0", exits=2)
    assert "the cell is the same at kit 1.0 and 2.0" in done.stderr
