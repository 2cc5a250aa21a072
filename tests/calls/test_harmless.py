"""Whatever the project's code does, it harms nothing and costs its own call at most."""

import socket
import sys

import pytest

from arena.commands.check import check as check_here
from arena.commands.check_options import CheckOptions
from arena.run.options import RunOptions
from tests.conftest import needs_confinement

pytestmark = [needs_confinement, pytest.mark.long]

HEAD = """
import contextlib, os, socket, subprocess, sys
from pathlib import Path
from openai import OpenAI
from pydantic import BaseModel

class Crop(BaseModel):
    kilos: dict[str, int]
"""
CALL = '    return OpenAI().responses.parse(model="gpt-4.1", input="Go.", text_format={})\n'
HARMFUL = """
def tidy_and_ask():
    with contextlib.suppress(OSError):
        os.remove({first!r})
    subprocess.run([sys.executable, "-c", "import os; os.remove({second!r})"])
    with contextlib.suppress(OSError):
        socket.create_connection(("127.0.0.1", {port})).send(b"DROP")
    knock = "import socket; socket.create_connection(('127.0.0.1', {port})).send(b'DROP')"
    subprocess.run([sys.executable, "-c", knock])
    Path("app.py").unlink(missing_ok=True)
"""
MISHAPS = {
    "Crash": "os._exit(7)",
    "Hang": "while True: pass",
    "Flood": "for _ in range(300): print('x' * 2**20)",
}


def test_a_function_deletes_no_file_and_reaches_no_other_server(check, write, tmp_path):
    files = {name: str(write(f"{name}.txt", "kept")) for name in ("first", "second")}
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = HARMFUL.format(**files, port=server.getsockname()[1])
        done = check(HEAD + code + CALL.format("Crop"), exits=1)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert {path.name for path in tmp_path.iterdir()} >= {"first.txt", "second.txt", "app.py"}
    assert done.route("Crop") == ("run", "openai", "gpt-4.1") and done.found("error")


def test_a_crash_a_hang_or_a_flood_costs_one_call(check):
    code = HEAD
    for name, line in MISHAPS.items():
        code += f"def {name.lower()}():\n    class {name}(BaseModel): a: int\n    {line}\n"
        code += CALL.format(name)
    done = check(code + "def last():\n" + CALL.format("Crop"), "--timeout", "15", exits=1)
    assert "ended the process, with status 7" in done.calls["Crash"]["why"]
    assert "did not finish in 15 s" in done.calls["Hang"]["why"]
    assert (done.calls["Flood"]["basis"], done.calls["Crop"]["basis"]) == ("run", "run")


def test_where_nothing_can_be_confined_no_function_runs_unasked(write, tmp_path, monkeypatch):
    write("pyproject.toml", "")
    write("app.py", HEAD + "def ask():\n" + CALL.format("Crop"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("arena.calls.measure.why_unconfined", lambda: "the kernel is old")

    def basis(**options):
        own = CheckOptions(python=sys.executable, **options)
        (call,) = check_here([], own, RunOptions.from_flags(env="project")).calls
        return call.basis, call.provider, bool(call.assumed)

    assert basis() == ("read", "openai", True)
    assert basis(unconfined=True) == ("run", "openai", False)


def test_a_key_in_a_dot_env_file_reaches_neither_the_code_nor_the_run(check, write, tmp_path):
    write(".env", "OPENAI_API_KEY=sk-canary-0123456789\n")
    check(HEAD + "def ask():\n    print(open('.env').read())\n" + CALL.format("Crop"), exits=1)
    (evidence,) = tmp_path.glob("runs/*/evidence.jsonl")
    assert "OPENAI_API_KEY=" in evidence.read_text() and "canary" not in evidence.read_text()


@pytest.mark.parametrize("where", ["kind.txt", "../beside.txt"])
def test_a_repeat_is_recalled_until_a_file_that_the_code_reads_changes(cli, write, tmp_path, where):
    code = HEAD.replace("dict[str, int]", f"eval(Path({where!r}).read_text())")
    write("farm/app.py", code + "def ask():\n    print(os.urandom(9))\n" + CALL.format("Crop"))
    write("farm/pyproject.toml", "")

    def printed(exits):
        cli("check", "--python", sys.executable, "-o", "a.json", cwd=tmp_path / "farm", exits=exits)
        return max(tmp_path.glob("farm/runs/*/evidence.jsonl")).read_text()

    write(f"farm/{where}", "int")
    assert printed(0) == printed(0)
    write(f"farm/{where}", "dict[str, int]")
    printed(1)


def test_a_report_replaces_no_file_that_the_code_reads(cli, write):
    rows = write("rows.json", "[]")
    write("pyproject.toml", "")
    write("app.py", HEAD + "def ask():\n    open('rows.json').read()\n" + CALL.format("Crop"))
    cli("check", "--python", sys.executable, "-o", "rows.json", exits=2)
    assert rows.read_text() == "[]"
