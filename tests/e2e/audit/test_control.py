"""`arena serve`, scripted over HTTP."""

import json
import os
import shutil
import subprocess
import urllib.error
import urllib.request

import pytest

from arena.commands.serve import serve
from tests.paths import FIXTURES


@pytest.fixture
def server():
    with serve((), enforcing=False, output_tool=None, port=0, log=lambda line: None) as provider:
        yield provider


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_nodes_test_runner_scripts_it(server):
    file = FIXTURES / "programs" / "orders.test.mjs"
    command = ["node", "--test", "--test-reporter=tap", file]
    variables = os.environ | server.environment
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "# pass 10\n" in done.stdout


@pytest.mark.parametrize(
    ("route", "body", "status", "words"),
    [
        ("script", '{"replies": [{"quantity": 3}]}', 400, "unknown field `quantity`"),
        ("script", '{"replies": [{"status": 200}]}', 400, "replies[0].status"),
        ("script", "{", 400, "truncated"),
        ("faults", '{"schema": {"type": "text"}}', 400, "No valid value"),
        ("scrip", "{}", 404, "POST /arena/script"),
    ],
)
def test_a_bad_order_is_explained_and_changes_nothing(server, route, body, status, words):
    server.script("kept")
    url = f"{server.base_url('anthropic')}/arena/{route}"
    with pytest.raises(urllib.error.HTTPError) as refused:
        urllib.request.urlopen(url, body.encode())
    assert refused.value.status == status
    assert words in json.load(refused.value)["error"]
    assert server.has_unused_script
