"""The local server takes what real APIs take, and owns up to what it cannot read."""

import asyncio
import gzip
import json

import pytest

from arena.judge import judge
from arena.model import Arena, Case, Entry, Evidence, Raised, Target, Trial, Turn
from arena.server.conversation import Conversation
from arena.server.http import Lanes, serving
from arena.server.responders import responder_for

CASE = Case("c", "Go.", {}, (Turn("{}"),))
TRIAL = Trial(Arena("a", "answer", "", (CASE,), {}), CASE, Entry("e", "a", "f", "call"), Target())
BODY = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Go."}]}).encode()
GET = b"GET /lane/v1/files HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n"


def post(*headers, body=BODY):
    lines = ("POST /lane/v1/chat/completions HTTP/1.1", "Host: h", "Connection: close", *headers)
    return "\r\n".join([*lines, f"Content-Length: {len(body)}", "", ""]).encode() + body


def converse(*requests):
    """The last reply's bytes, and the row of a framework that then raises."""
    conversation, lanes = Conversation(TRIAL, responder_for(TRIAL)), Lanes()
    lanes.running["lane"] = conversation.respond

    async def send():
        async with serving(lanes) as address:
            for request in requests:
                reader, writer = await asyncio.open_connection(*address[7:].split(":"))
                writer.write(request)
                reply = await reader.read()
                writer.close()
        return reply

    reply, raised = asyncio.run(send()), Raised("ClientError", "no")
    seen = Evidence(tuple(conversation.exchanges), exception=raised, error=conversation.error)
    return reply, judge(TRIAL, seen)


@pytest.mark.parametrize(
    "requests",
    [
        [post("User-Agent: one", "User-Agent: two")],
        [post("Content-Type: application/json", "content-type: application/json")],
        [post(f"Baggage: {'x' * 20_000}")],
        [post("Expect: 100-continue")],
        [post("Content-Encoding: gzip", body=gzip.compress(BODY))],
        [GET, post()],
    ],
    ids=["two agents", "two types", "long header", "expect", "gzip", "does without a route"],
)
def test_an_untidy_request_is_served(requests):
    reply, row = converse(*requests)
    assert b"HTTP/1.1 200" in reply
    assert (row["outcome"], row["calls"]) == ("raised", 1)


@pytest.mark.parametrize(
    "sent",
    [
        post("no colon sk-secret"),
        post("Content-Encoding: zstd"),
        post("Content-Encoding: gzip"),
        post(body=BODY.replace(b'"user"', b'"narrator"')),
        GET,
    ],
    ids=["bad header", "unknown encoding", "bad gzip", "unknown role", "unknown route"],
)
def test_what_the_server_cannot_serve_is_an_error_and_no_finding(sent):
    reply, row = converse(sent)
    assert reply.startswith(b"HTTP/1.1 40")
    assert (row["outcome"], row["false_rejection"]) == ("error", False)
    assert row["reason"].startswith("the local provider")
    assert "sk-secret" not in row["reason"]


def test_a_post_that_is_not_served_is_an_error_even_beside_a_model_call():
    _, row = converse(post(), post().replace(b"/chat/completions", b"/images/generations"))
    assert row["outcome"] == "error" and "POST /v1/images/generations" in row["reason"]
