"""The local server takes HTTP/2 on its one port, from Node's own client and from AWS's."""

import asyncio
import json
import os
import shutil
import subprocess

import pytest

from arena.dialects.neutral import Response
from arena.server.http import serving, serving_in_a_thread
from arena.server.steps import BrokenStream, HttpError
from arena.testing import LocalProvider
from tests.conftest import needs_node, npm_install
from tests.paths import FIXTURES

LONG = "The lift is safe. " * 20_000  # than HTTP/2's first window
each_way = pytest.mark.parametrize("way", ["plain", "stream"])

# Leaves one request waiting, and resets it once a second one has been answered.
TWO_STREAMS = """
const session = require("node:http2").connect(process.argv[1]);
const post = (path) =>
  session.request({ ":method": "POST", ":path": path, ":authority": "llm.example.test" }).end("Hi");
const waiting = post("/waits").on("error", () => {});
post("/echo?a=1").on("data", (data) => {
  console.log(String(data));
  waiting.close(8);
  post("/cancelled").on("data", () => session.close());
});
"""


@pytest.fixture(scope="module")
def converse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("aws")
    npm_install(folder, "@aws-sdk/client-bedrock-runtime@3.1199.0")
    program = shutil.copy(FIXTURES / "programs/converse.mjs", folder)

    def run(way, reply):
        with LocalProvider(reply) as provider:
            variables = os.environ | provider.environment
            command = ["node", program, way]
            done = subprocess.run(
                command, env=variables, capture_output=True, text=True, timeout=60
            )
        (request,) = provider.requests
        assert len(request.messages[0].text) == 200_000
        return done

    return run


@needs_node
@each_way
def test_awss_client_gets_a_long_reply_whole(converse, way):
    done = converse(way, LONG)
    assert done.stdout == LONG, done.stderr


@needs_node
@each_way
def test_awss_client_sees_that_a_reply_broke_off(converse, way):
    done = converse(way, BrokenStream("The lift is safe."))
    assert done.returncode == 1, done.stdout


@needs_node
def test_awss_client_gets_an_error_by_its_name(converse):
    assert "ThrottlingException" in converse("plain", HttpError(429, retry_after=1)).stderr


@needs_node
def test_streams_are_answered_apart_and_a_reset_cancels_its_handler():
    cancelled = asyncio.Event()

    async def handler(http):
        if http.path == "/waits":
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()
        if http.path == "/cancelled":
            await cancelled.wait()
        return Response(200, json.dumps([http.method, http.path, http.headers, http.body]))

    with serving_in_a_thread(handler) as address:
        printed = subprocess.check_output(["node", "-e", TWO_STREAMS, address], timeout=60)
    assert json.loads(printed) == ["POST", "/echo?a=1", {"host": "llm.example.test"}, "Hi"]


def test_frames_that_cannot_be_read_are_the_servers_failure():
    heard = []

    async def handler(http):
        heard.append(http.unreadable)
        return Response(400, "")

    async def send():
        async with serving(handler) as address:
            reader, writer = await asyncio.open_connection(*address[7:].split(":"))
            writer.write(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes(9))  # data with no stream
            await asyncio.wait_for(reader.read(), 60)
            writer.close()

    asyncio.run(send())
    assert heard == ["HTTP/2: ProtocolError"]
