import http.server
import shlex
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from arena.errors import InputError
from arena.project.mcp import read_server

SERVER = Path(__file__).with_name("server.py")
NAMES = [f"tool_{number}" for number in range(5)]


def command(*words):
    return shlex.join(map(str, (sys.executable, SERVER, *words)))


def plain(mode):
    return shlex.join((sys.executable, str(SERVER.with_name("plain_server.py")), mode))


def problem(server, **settings):
    with pytest.raises(InputError) as raised:
        read_server(server, **settings)
    return str(raised.value)


def test_every_page_is_read_past_a_banner(capfd):
    found = read_server(command("prints"))
    assert [named.name for named in found] == NAMES
    assert found[0].schema["properties"] == {"n": {"type": ["integer", "null"], "default": None}}
    assert {(named.mcp, named.slot, named.request) for named in found} == {
        (True, "tool", "MCP server tracker")
    }
    assert capfd.readouterr() == ("", "")


@pytest.mark.long
def test_a_token_among_the_servers_arguments_is_not_stored(cli, tmp_path):
    where = ("--entry", "raw", "--dialect", "gemini", "--out", "run", "-o", "page.html")
    cli("check", "--mcp", command("prints", "hunter2"), *where)
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert len(files) > 3
    assert [file.name for file in files if b"hunter2" in file.read_bytes()] == []


@pytest.mark.slow
def test_streamable_http():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, number = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        with subprocess.Popen(shlex.split(command("http", number)), pass_fds=[number]) as process:
            try:
                assert [named.name for named in read_server(f"{address}/mcp")] == NAMES
                wrong = problem(f"{address}/other?key=hunter2")
            finally:
                process.kill()
    assert "streamable HTTP" in wrong
    assert "hunter2" not in wrong


@pytest.mark.slow
def test_a_server_that_never_answers_is_ended(tmp_path):
    said = problem(command("silent", tmp_path / "pid"), seconds=2)
    assert "did not list its tools in 2 s" in said
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


@pytest.mark.slow
def test_pages_that_never_end():
    assert "go round in a circle" in problem(command("circles"))


@pytest.mark.parametrize(
    ("server", "words"),
    [
        (command("exits"), "ended before it listed its tools. It last printed: TRACKER_TOKEN"),
        ("no-such-program --token hunter2", "did not start"),
        ("python 'server.py", "no closing quotation"),
        (" ", "--mcp is empty"),
    ],
    ids=["exits", "missing", "quote", "empty"],
)
def test_a_server_that_does_not_run(server, words):
    said = problem(server)
    assert words in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "server",
    [
        "TRACKER=swordfish no-such-program",
        "env TRACKER=swordfish no-such-program",
        shlex.join([sys.executable, "-c", "import sys; exit(str(sys.argv))", "-k", "swordfish"]),
        shlex.join([sys.executable, "-c", "import os; exit(os.environ['TRACKER_TOKEN'])"]),
        "http://127.0.0.1:{port}/s/swordfish/mcp",
    ],
    ids=["program", "first argument", "printed", "variable", "path"],
)
def test_the_failure_of_a_server_holds_no_token(server, monkeypatch):
    monkeypatch.setenv("TRACKER_TOKEN", "swordfish-42")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "swordfish" not in problem(server.format(port=closed.getsockname()[1]))


def test_an_empty_cursor_and_tools_that_the_sdk_refuses_lose_nothing():
    first, untyped, headed = read_server(plain("odd"))
    assert (first.name, untyped.name, headed.name) == ("first", "untyped", "headed")
    assert untyped.schema == {"properties": {"n": {"type": "integer"}}}
    assert "drop headed" in headed.notes[0]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_flood_is_refused_at_the_limit(stream):
    assert "sent over 32 MB" in problem(plain(stream))


def test_a_flood_over_http_is_refused_at_the_limit():
    class Flood(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n")
            with suppress(OSError):
                for _ in range(100):
                    self.wfile.write(b" " * 2**20)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Flood) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        said = problem(f"http://127.0.0.1:{server.server_port}/mcp")
        server.shutdown()
    assert "sent over 32 MB" in said


@pytest.mark.long
def test_a_server_and_its_child_end_with_a_killed_arena(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "arena", "lint", "--mcp", plain("parent")], cwd=tmp_path
    ) as arena:
        while not (tmp_path / "started").exists() and arena.poll() is None:
            time.sleep(0.05)
        family = psutil.Process(arena.pid).children(recursive=True)
        arena.kill()
    assert len(family) >= 2
    _, left = psutil.wait_procs(family, timeout=5)
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []


def test_no_other_command_imports_the_sdk():
    code = "import sys, arena.commands.check, arena.commands.lint; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_lint_reads_a_server(cli):
    done = cli("lint", "--mcp", command("stdio"), "--provider", "openai-chat", "--strict", exits=1)
    assert all(name in done.stdout for name in NAMES)
