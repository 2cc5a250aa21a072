"""Whose failure a live endpoint's complaint is: the schema's, the model's, or nobody's."""

import json

import pytest
from aiohttp import web

from arena.analysis.statistics import Rate
from arena.analysis.studies import pairings_of
from arena.dialects import BY_NAME
from arena.dialects.neutral import MalformedError, Reply
from arena.model import Call
from tests.e2e.live.endpoint import error

STUDY = """
id = "counting"
kind = "tool_call"
study = "fidelity"

[[tools]]
id = "count"
name = "count"
description = "Counts."
schema = { type = "object", properties.n.type = "integer", required = ["n"] }
prompt = "Count three."
"""
GOOD = Reply(None, (Call("count", '{"n": 3}'),))


@pytest.fixture
def study(live, endpoint, write):
    """Four trials, of which the first and the third get `failure()`."""

    def run(failure, **options):
        server = endpoint(lambda seen: failure() if len(server.seen) % 2 else GOOD)
        options = {"entries": ["raw"], "repeats": 4, "concurrency": 1} | options
        stored = live(write("counting.toml", STUDY), server, **options)
        assert len(server.seen) == 4
        (pairing,) = pairings_of(stored, stored.arenas["counting"])
        (counts,) = pairing.cases.values()
        return counts, next(stored.rows())

    return run


def groq(generation):
    return {"message": "It failed.", "code": "tool_use_failed", "failed_generation": generation}


@pytest.mark.parametrize("message", ["Bad Request", "The input token count (9) exceeds 8"])
def test_a_400_that_names_no_schema_is_in_no_rate(study, message):
    counts, first = study(lambda: error(400, message))
    assert (counts.honoured, counts.verdicts) == (Rate(2, 2), {"honoured": 2, "error": 2})
    assert message in first["reason"]


@pytest.mark.parametrize(
    ("generation", "graded"),
    [
        ('<function=count>{"n": "three"}</function>', {"n": "three"}),
        ('{"name": "count", "arguments": {}}', {}),
        ('<function=count>{"n": 3}</function>', None),  # the host's word stands
        ("One, two, three.", None),
    ],
)
def test_a_call_that_groq_turns_down_is_the_models_failure(study, generation, graded):
    counts, first = study(lambda: error(400, **groq(generation)))
    assert (counts.accepted, counts.filled) == (Rate(4, 4), Rate(2, 4))
    assert (first["verdict"], first["value"], first["caught_by"]) == ("invalid", graded, "provider")


@pytest.mark.parametrize(
    "message", ["error parsing tool call: raw='{]'", "Failed to parse input at pos 18: {]"]
)
def test_so_is_one_that_a_local_server_reports_as_its_own_failure(study, message):
    counts, _ = study(lambda: error(500, message))
    assert counts.filled == Rate(2, 4)


def test_so_is_one_that_it_turns_down_in_a_stream(study):
    event = f"event: error\ndata: {json.dumps({'error': groq('')})}\n\n"
    counts, _ = study(lambda: web.Response(text=event), stream=True)
    assert counts.filled == Rate(2, 4)


def test_so_is_a_call_that_anthropic_leaves_out(study):
    reply = {"content": [], "stop_reason": "schema_enforcement_failed"}
    counts, _ = study(lambda: web.json_response(reply), dialects=["anthropic"])
    assert counts.filled == Rate(2, 4)


def test_a_withheld_answer_is_no_refusal_of_the_schema(live, endpoint, landmark):
    server = endpoint(lambda seen: error(400, "Bad JSON.", code="json_validate_failed"))
    (row,) = live(landmark, server).rows()
    assert (row["outcome"], row["caught_by"]) == ("raised", "provider")


def gemini_reply(reason):
    return BY_NAME["gemini"].read_reply(json.dumps({"candidates": [{"finishReason": reason}]}))


def test_each_of_geminis_reasons_to_stop():
    assert gemini_reply("CONTINUATION").finish == "length"
    assert gemini_reply("ESCALATION").finish == gemini_reply("PUP_LIMITED_DISABLED").finish
    assert gemini_reply("ESCALATION").finish == "refusal"
    assert gemini_reply("MALFORMED_RESPONSE").withheld
    assert not gemini_reply("STOP").withheld
    with pytest.raises(MalformedError, match="OTHER"):
        gemini_reply("OTHER")
