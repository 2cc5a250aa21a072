"""The recipe in docs/architecture.md: a package, its maker's file and one line of the registry."""

import hmac
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

import arena
from arena.store.evidence import EvidenceReader

TOY = Path(__file__).parent / "toy_dialect"
KEY = "the-key-of-the-toyshop"
ARENA = """
id = "toys"
kind = "answer"
prompt = "Name a toy."
dialects = ["toy"]
entries = ["toy_client"]
schema = { type = "object", properties.age.type = "integer" }

[[cases]]
id = "quoted"
replies = ['{"age": "3"}']

[[cases]]
id = "pattern"
schema = { type = "object", properties.name = { type = "string", pattern = "^k" } }
replies = ['{"name": "kite"}']
"""
RUN = ("run", "toys.toml", "--adapter", TOY / "adapter", "--stream", "--out", "run")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Of a command that runs a copy of the harness, to which the recipe has been applied."""
    copy = shutil.copytree(Path(arena.__file__).parent, tmp_path_factory.mktemp("toy") / "arena")
    shutil.copytree(TOY / "toy", copy / "dialects/toy")
    shutil.copy(TOY / "toyshop.toml", copy / "providers")
    registry = copy / "dialects/__init__.py"
    registry.write_text(registry.read_text().replace('"ollama",\n', '"ollama",\n    "toy",\n'))
    return os.environ | {"PYTHONPATH": str(copy.parent), "TOY_KEY": KEY}


@pytest.fixture
def toy(cli, environment, write):
    write("toys.toml", ARENA)
    return lambda *arguments, exits=0: cli(*arguments, env=environment, exits=exits).stdout


def rows(folder):
    lines = (folder / "run/trials.jsonl").read_text().splitlines()
    return {row["case"]: row for row in map(json.loads, lines)}


def test_it_is_served_judged_stored_and_shown(toy, tmp_path):
    toy(*RUN, "--provider", "mock-enforcing")
    quoted, pattern = (rows(tmp_path)[case] for case in ("quoted", "pattern"))
    assert (quoted["model"], quoted["calls"], quoted["caught_by"]) == ("yo-yo", 1, "provider")
    assert json.loads(quoted["value"]) == {"age": 3}
    assert pattern["outcome"] == "provider_rejected" and "TOY-PATTERN" in pattern["reason"]
    (exchange,) = EvidenceReader(tmp_path / "run/evidence.jsonl").read(quoted["key"]).exchanges
    assert exchange.reply.startswith(b"\xff\x00\x00\x00")
    assert r"\xff\x00\x00\x00" in toy("show", "run", "toy_client", "quoted", "--full")
    assert "toy_client" in toy("report", "run", "--format", "html")


def test_help_file_formats_and_lint_know_it(toy, write):
    assert "ollama, toy, or all" in " ".join(toy("run", "--help").split())
    assert '"toy"' in toy("schema", "targets")
    write("name.json", json.dumps({"type": "object", "properties": {"n": {"pattern": "^k"}}}))
    assert "patterns are not supported" in toy("lint", "name.json", "--provider", "toy", exits=1)


def test_a_live_request_is_signed_and_its_binary_reply_comes_back_whole(toy, tmp_path):
    seen = []

    class Toyshop(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            seen.append((self.path, body, self.headers["x-toy-signature"]))
            self.send_response(200)
            self.send_header("content-type", "application/vnd.toy.frames")
            self.end_headers()
            self.wfile.write(b'\xff\x00\x00\x00\x0a{"age": 4}')

    with HTTPServer(("127.0.0.1", 0), Toyshop) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        target = f"toyshop:kite,base_url={address}/toy,temperature=0.5"
        toy(*RUN, "--case", "quoted", "--target", target)
    ((path, body, signature),) = seen
    assert (path, json.loads(body)["heat"]) == ("/toy/kite/stream", 0.5)
    expected = hmac.new(KEY.encode(), f"{address}{path}".encode() + body, "sha256")
    assert signature == expected.hexdigest()
    assert rows(tmp_path)["quoted"]["value"] == '{"age": 4}'


def test_serve_answers_it(environment, tmp_path):
    command = [sys.executable, "-m", "arena", "serve", "--reply", "hi"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    fetch = build_opener(ProxyHandler({})).open
    with subprocess.Popen(command, env=environment, cwd=tmp_path, **pipes) as server:
        try:
            url = next(line for line in server.stderr if "TOY_URL" in line).strip().split("=")[1]
            assert fetch(f"{url}/models").read() == b'["yo-yo"]'
            reply = fetch(f"{url}/m/stream", b'{"words": "Hello.", "shape": {}}').read()
            logged = json.loads(server.stdout.readline())
        finally:
            server.terminate()
    assert reply == b"\xff\x00\x00\x00\x02hi"
    assert (logged["path"], logged["reply"]) == ("/toy/m/stream", repr(reply))
