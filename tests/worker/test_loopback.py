"""Each guard is told that nothing is local, and then aimed at the test's own listener."""

import json
import socket
import subprocess
import sys

import pytest

from arena.worker.loopback import _is_local
from tests.conftest import needs_node
from tests.paths import ROOT

PYTHON = """
import json, socket, sys
from arena.worker import loopback

loopback._is_local = lambda host: False
blocked, here = loopback.allow_nothing_else(), ("127.0.0.1", int(sys.argv[1]))
for attempt in (
    lambda: socket.socket().connect(here),
    lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"", here),
    lambda: socket.getaddrinfo(*here),
):
    try:
        attempt()
    except ConnectionRefusedError:
        continue
    sys.exit("it got through")
print(json.dumps(blocked))
"""
NODE = """
import { createSocket } from "node:dgram";
import { lookup } from "node:dns";
import assert from "node:assert";
import { allowNothingElse, isLocal } from "GUARD";

assert.deepEqual(["127.0.0.1", "::1", "localhost.example"].map(isLocal), [true, true, false]);
const blocked = allowNothingElse(() => false);
const port = Number(process.argv[1]);
await assert.rejects(fetch(`http://127.0.0.1:${port}`));
assert.throws(() => createSocket("udp4").send("", port, "127.0.0.1"), /loopback only/);
assert.throws(() => lookup("127.0.0.1", () => {}), /loopback only/);
console.log(JSON.stringify(blocked));
""".replace("GUARD", (ROOT / "arena/worker/node/loopback.mjs").as_uri())


@pytest.mark.parametrize(
    "command",
    [
        pytest.param([sys.executable, "-c", PYTHON], id="python"),
        pytest.param(["node", "--input-type=module", "-e", NODE], id="node", marks=needs_node),
    ],
)
def test_a_refused_host_is_listed_and_never_reached(command):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        printed = subprocess.check_output([*command, str(listener.getsockname()[1])], timeout=60)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert json.loads(printed) == ["127.0.0.1"] * 3


def test_only_this_machine_is_local():
    assert all(map(_is_local, ["127.0.0.1", "::1", "localhost"]))
    assert not any(map(_is_local, ["192.0.2.1", "localhost.example", "127.0.0.1.example"]))
