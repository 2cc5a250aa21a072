"""Confinement, against files and listeners that each test makes."""

import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest

from arena.processes.confinement import Confinement, why_unconfined
from tests.conftest import needs_confinement

ORDINARY = """
import asyncio, multiprocessing, os, pathlib, shutil, socket, sqlite3, subprocess, tempfile
pathlib.Path("a").touch()
os.mkdir("folder")
shutil.copy("a", "b")
shutil.copy2("b", "c")
os.rename("c", "folder/c")
shutil.copytree("folder", "copy")
sqlite3.connect("data.db").execute("create table t (a)")
tempfile.TemporaryFile(dir=".").close()
socket.socketpair()
asyncio.run(asyncio.to_thread(print))
subprocess.run(["touch", "d"], stdout=subprocess.DEVNULL, check=True)
with multiprocessing.Lock():
    shutil.rmtree("folder")
"""


@pytest.fixture
def scratch(tmp_path: Path) -> Path:
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def port() -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def python(confinement: Confinement, code: str, cwd: Path) -> subprocess.CompletedProcess[str]:
    command = confinement.wrap([sys.executable, "-I", "-S", "-c", code])
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="asks the Linux kernel")
def test_the_probe_passes_where_landlock_has_network_rules() -> None:
    import ctypes

    version = ctypes.CDLL(None).syscall(*map(ctypes.c_long, (444, 0, 0, 1)))
    assert (why_unconfined() is None) == (version >= 4)
    assert (why_unconfined(files=False) is None) == (version >= 4)


def test_the_probe_names_all_that_gets_through(monkeypatch: pytest.MonkeyPatch) -> None:
    def unconfined(self: Confinement, command: Sequence[str]) -> list[str]:
        return list(command)

    monkeypatch.setattr(Confinement, "wrap", unconfined)
    why = why_unconfined.__wrapped__() or ""
    for what in ("loopback port", "UDP", "write outside", "mode", "delete", "child", "Unix socket"):
        assert what in why
    assert "could not" not in why


@needs_confinement
def test_ordinary_code_works_in_the_scratch_folder(scratch: Path) -> None:
    assert python(Confinement([scratch]), ORDINARY, scratch).stderr == ""
    assert sorted(each.name for each in scratch.iterdir()) == ["a", "b", "copy", "d", "data.db"]


@needs_confinement
@pytest.mark.parametrize(
    "change",
    [
        "os.rename('../ledger', 'mine')",
        "os.link('../ledger', 'mine'); open('mine', 'w')",
        "os.symlink('../ledger', 'mine'); open('mine', 'w')",
        "os.utime('../ledger', (1, 1))",
        "os.utime('../ledger')",
        "os.fchmod(os.open('../ledger', os.O_RDONLY), 0)",
        "os.system('rm -f ../ledger')",
    ],
)
def test_a_file_outside_stays_as_it_is(scratch: Path, change: str) -> None:
    def state() -> tuple[str, int, int]:
        return ledger.read_text(), ledger.stat().st_mode, ledger.stat().st_mtime_ns

    ledger = scratch.with_name("ledger")
    ledger.write_text("42")
    before = state()
    assert python(Confinement([scratch]), f"import os; print(1); {change}", scratch).stdout
    assert state() == before


@needs_confinement
def test_the_network_can_be_confined_alone(scratch: Path, port: int) -> None:
    code = (
        "import socket; open('../log', 'w'); socket.socket(socket.AF_UNIX)\n"
        f"socket.create_connection(('127.0.0.1', {port}))"
    )
    assert python(Confinement(None, [port]), code, scratch).stderr == ""
    assert "PermissionError" in python(Confinement(None), code, scratch).stderr
