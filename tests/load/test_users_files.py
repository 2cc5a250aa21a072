"""A user's files are read as their own tools read them, and none is ever lost."""

import socket
import stat
import subprocess
import sys
import zipfile

import pytest

from arena.cli._output import deliver
from arena.errors import InputError
from arena.load.sources.json_text import json_or_file
from arena.load.text import read_text
from arena.project.layout import find_project
from arena.project.sources import Sources

ONE_ENTRY = ("--adapter", "adapters/probe", "--entry", "probe")


def test_source_is_read_as_its_language_reads_it(write):
    text = "# coding: latin-1\nname = 'Zoë'\n"
    assert read_text(write("a.py", text.encode("latin-1"))) == text
    assert read_text(write("a.ts", "f(); // Zoë".encode("latin-1"))).startswith("f();")
    with pytest.raises(InputError, match="is not Python source"):
        read_text(write("b.py", "name = 'Zoë'".encode("latin-1")))


def test_an_example_may_have_comments_and_trailing_commas(write):
    file = write("example.json", '{\n  "url": "a//b", // ours\n}')
    assert json_or_file(str(file), "--example") == {"url": "a//b"}
    assert json_or_file("7", "--example") == 7


def test_no_file_that_was_read_is_replaced(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "app/seat.json": '{"type": "object", "properties": {"row": {"$ref": "../row.json"}}}',
        "row.json": '{"type": "integer"}',
        "app/hall.py": "import pydantic, rows\nclass Hall(pydantic.BaseModel):\n    rows: int\n",
        "rows.py": "",
        "pyproject.toml": "",
    }
    for name, text in (files | {"app/report.json": '{"findings": []}'}).items():
        write(name, text)
    (tmp_path / "link").symlink_to("row.json")
    with Sources(find_project()) as reader:
        reader.read("app")
    for name in (*files, "link"):
        with pytest.raises(InputError, match="is an input"):
            deliver("report", name)
    assert {name: (tmp_path / name).read_text() for name in files} == files
    (report := tmp_path / "app/report.json").chmod(0o600)
    deliver("report", str(report))
    assert (report.read_text(), stat.S_IMODE(report.stat().st_mode)) == ("report", 0o600)


@pytest.mark.long
def test_no_file_of_a_run_is_replaced(cli, project):
    cli("run", "landmark", *ONE_ENTRY, "--out", "run")
    cli("baseline", "run", "-o", "run/baseline.json")
    for command in (
        ("report", "run", "-o", "run/trials.jsonl"),
        ("baseline", "run", "-o", "run/cases/landmark.json"),
        ("diff", "run/baseline.json", "run", "-o", "run/baseline.json"),
    ):
        before = (project / command[-1]).read_bytes()
        assert "is an input" in cli(*command, exits=2).stderr
        assert (project / command[-1]).read_bytes() == before


def test_pytest_runs_in_a_project_with_its_own_arena_package(write, tmp_path):
    write("arena/__init__.py", "SEATS = 9\n")
    write("test_it.py", "import arena\ndef test_it(): assert arena.SEATS == 9\n")
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path).returncode == 0


@pytest.fixture
def offline(project, write, monkeypatch):
    """The probe needs the package `kit`, and the index is a port of ours where nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{closed.getsockname()[1]}"
        settings = {"UV_DEFAULT_INDEX": index, "UV_NO_CONFIG": "1", "UV_HTTP_RETRIES": "0"}
        for name in ("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"):
            monkeypatch.delenv(name, raising=False)
        for name, value in (settings | {"ARENA_CACHE": str(project / "cache")}).items():
            monkeypatch.setenv(name, value)
        write("adapters/probe/requirements.txt", "kit==1.0\n")
        yield project


def test_a_failed_download_says_that_there_is_no_network(cli, offline):
    said = cli("cache", "fetch", *ONE_ENTRY, exits=3).stderr
    assert "the package index cannot be reached" in said and "Ready" not in said


@pytest.mark.long
def test_a_wheel_that_is_rebuilt_at_the_same_version_is_installed_again(cli, offline, write):
    wheel = offline / "kit-1.0-py3-none-any.whl"
    write("adapters/probe/adapter.py", "import kit\ndef ask(task):\n    return kit.ANSWER\n")
    for answer in ("old", "new"):
        with zipfile.ZipFile(wheel, "w") as files:
            files.writestr("kit.py", f"ANSWER = {answer!r}")
            files.writestr(
                "kit-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: kit\nVersion: 1.0\n"
            )
            files.writestr("kit-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            files.writestr("kit-1.0.dist-info/RECORD", "")
        flags = (*ONE_ENTRY, f"--with=kit @ {wheel.as_uri()}", "--out", answer)
        cli("run", "landmark", *flags, exits=3)  # as the adapter asks no model
        assert rf'"\"{answer}\""' in (offline / answer / "evidence.jsonl").read_text()
