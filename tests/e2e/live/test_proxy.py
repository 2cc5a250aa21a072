import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from arena.dialects.neutral import Reply
from arena.model import Call
from arena.store.reader import Run
from tests.e2e.live.endpoint import error

pytestmark = pytest.mark.long

GOOD = '{"name": "Eiffel Tower", "year": 1889}'
BAD = '{"name": "Eiffel Tower", "year": "long ago"}'


def outcomes(run):
    return [row["outcome"] for row in run.rows()]


def in_turn(*answers):
    left = list(answers)
    return lambda seen: left.pop(0) if len(left) > 1 else left[0]


@pytest.mark.parametrize(
    ("provider", "dialect", "model", "variable", "header", "path"),
    [
        ("openai", "openai-chat", "m", "OPENAI_API_KEY", "authorization", "/chat/completions"),
        ("openai", "openai-responses", "m", "OPENAI_API_KEY", "authorization", "/responses"),
        ("anthropic", "anthropic", "m", "ANTHROPIC_API_KEY", "x-api-key", "/v1/messages"),
        (
            "gemini",
            "gemini",
            "m",
            "GEMINI_API_KEY",
            "x-goog-api-key",
            "/v1beta/models/m:generateContent",
        ),
        (
            "openrouter",
            "openai-chat",
            "a/m",
            "OPENROUTER_API_KEY",
            "authorization",
            "/chat/completions",
        ),
        ("huggingface", "openai-chat", "a/m:h", "HF_TOKEN", "authorization", "/chat/completions"),
    ],
)
def test_each_provider_gets_its_key_at_its_path(
    live, endpoint, landmark, monkeypatch, provider, dialect, model, variable, header, path
):
    monkeypatch.setenv(variable, "the-key-of-this-test\n")
    server = endpoint(lambda seen: GOOD)
    named = {"providers": [provider], "dialects": [dialect], "models": [model]}
    run = live(landmark, server, base_url=server.root, **named)
    (seen,), (row,) = server.seen, run.rows()
    assert (seen.path, seen.request.model) == (path, model)
    assert seen.headers[header].removeprefix("Bearer ") == "the-key-of-this-test"
    assert "local-key" not in str(seen.headers)
    assert ("anthropic-version" in seen.headers) == (provider == "anthropic")
    assert (row["outcome"], row["value"], row["score"]["valid"]) == ("passed_through", GOOD, True)
    assert json.loads(run.evidence(row).exchanges[0].request) == seen.body


@pytest.mark.parametrize("dialect", ["openai-chat", "openai-responses", "anthropic", "gemini"])
def test_a_streamed_reply_is_judged_like_a_whole_one(live, endpoint, landmark, dialect):
    server = endpoint(lambda seen: BAD)
    (row,) = live(landmark, server, dialects=[dialect], stream=True).rows()
    assert server.seen[0].request.stream
    assert (row["value"], row["silent_failure"]) == (BAD, True)


def test_a_framework_asks_a_live_model_again(live, endpoint, landmark):
    answers = in_turn(BAD, GOOD)
    server = endpoint(lambda seen: Reply(None, (Call(seen.request.tools[0].name, answers(seen)),)))
    run = live(landmark, server, entries=["pydantic_ai_typed"], parameters=["temperature=0.5"])
    (row,) = run.rows()
    assert (row["outcome"], row["calls"], row["caught_by"]) == ("reprompted", 2, "framework")
    assert (row["silent_failure"], row["feedback"]) == (False, "told")
    assert [seen.body["temperature"] for seen in server.seen] == [0.5, 0.5]


def test_cases_that_differ_only_in_their_scripts_are_asked_once(live, endpoint, landmark):
    more = "[[cases]]\nid = 'same'\nreplies = ['x']\n"
    more += "[[cases]]\nid = 'other'\nprompt = 'Another.'\nreplies = ['x']\n"
    landmark.write_text(landmark.read_text() + more)
    run = live(landmark, endpoint(lambda seen: GOOD))
    assert {row["case"] for row in run.rows()} == {"tower", "other"}


def test_transport_failures_are_retried_and_are_no_calls(live, endpoint, landmark):
    in_band = web.json_response({"error": {"message": "Provider returned error", "code": 502}})
    cut = web.Response(text='{"choices": [{"mess', content_type="application/json")
    server = endpoint(in_turn(error(429, "slow down"), error(529, "busy"), in_band, cut, GOOD))
    run = live(landmark, server)
    (row,) = run.rows()
    assert (row["outcome"], row["calls"], row["transport_retries"]) == ("passed_through", 1, 4)
    assert [x.status for x in run.evidence(row).exchanges] == [429, 529, 502, 0, 200]


@pytest.mark.parametrize(
    "limited",
    [
        lambda: error(429, "slow down", {"Retry-After": "1"}),
        lambda: error(429, "slow down", {"retry-after-ms": "1000"}),
        lambda: error(503, "busy", {"Retry-After": formatdate(time.time() + 2, usegmt=True)}),
        lambda: error(429, "You exceeded your current quota", details=[{"retryDelay": "1s"}]),
    ],
)
def test_retry_after_is_honoured(live, endpoint, landmark, limited):
    server = endpoint(lambda seen: limited() if len(server.seen) == 1 else GOOD)
    assert outcomes(live(landmark, server)) == ["passed_through"]
    assert server.seen[1].at - server.seen[0].at >= 0.95


def test_an_endpoint_that_stays_down_gives_errors_and_is_left_alone(live, endpoint, landmark):
    server = endpoint(lambda seen: error(500, "down"))
    run = live(landmark, server, repeats=20, retries=1, concurrency=1)
    assert outcomes(run) == ["error"] * 20
    assert len(server.seen) == 5 * 2


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (lambda: error(401, "Incorrect API key provided"), "the key was refused"),
        (lambda: error(404, "The model `m` does not exist"), "the model is unknown"),
        (lambda: error(429, "Over quota", code="insufficient_quota"), "the balance is empty"),
        (lambda: error(400, "Unsupported value", param="temperature"), "configuration error"),
        (lambda: error(429, "Daily limit", {"Retry-After": "86400"}), "asked to wait 86400 s"),
    ],
)
def test_a_hopeless_target_stops_at_once_and_others_go_on(cli, endpoint, landmark, refusal, words):
    server = endpoint(lambda seen: refusal() if seen.request.model == "m" else GOOD)
    flags = ["--base-url", server.url, "--model", "m", "--model", "fine", "--concurrency", 1]
    done = cli("run", landmark, *flags, "--repeats", 5, "--out", "run", exits=3)
    assert [seen.request.model for seen in server.seen] == ["m"] + ["fine"] * 5
    assert done.stderr.count(words) == 1
    found = {(row["model"], row["outcome"]) for row in Run(landmark.parents[1] / "run").rows()}
    assert found == {("m", "error"), ("fine", "passed_through")}


def test_nobody_listening_stops_the_target(live, endpoint, landmark):
    with socket.socket() as held:  # bound and not listening, so the port is ours and refuses
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        run = live(landmark, endpoint(None), base_url=url, repeats=30)
    assert all("no connection" in row["reason"] for row in run.rows())


def test_a_redirect_is_never_followed(live, endpoint, landmark, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-key-of-this-test")
    elsewhere = endpoint(lambda seen: GOOD)
    moved = {"Location": f"{elsewhere.url}/chat/completions"}
    (row,) = live(landmark, endpoint(lambda seen: web.Response(status=307, headers=moved))).rows()
    assert elsewhere.seen == []
    assert row["outcome"] == "error" and "redirect" in row["reason"]


@pytest.mark.parametrize(("own", "most"), [([], 6), (["concurrency=2"], 2)])
def test_concurrency_is_used_and_bounded(live, endpoint, landmark, own, most):
    async def slow(seen):
        for _ in range(1000):  # until the first batch is all here, however slow the machine
            await asyncio.sleep(0.02)
            if len(server.seen) >= most:
                break
        return GOOD

    server = endpoint(slow)
    live(landmark, server, repeats=18, concurrency=6, parameters=own)
    assert server.most_in_flight == most


def test_a_capped_run_resumes_without_paying_twice(cli, endpoint, landmark, tmp_path):
    server = endpoint(lambda seen: GOOD)
    command = ["run", landmark, "--base-url", server.url, "--model", "m", "--repeats", 20]
    command += ["--out", "run"]
    assert "20 to 500" in cli(*command, "--dry-run").stdout
    assert server.seen == [] and not (tmp_path / "run").exists()
    assert "--max-calls 7" in cli(*command, "--max-calls", 7, exits=3).stderr
    assert len(server.seen) == 7
    assert "13 to 325" in cli(*command, "--resume", "--dry-run").stdout
    cli(*command, "--resume", "--concurrency", 3)
    assert len(server.seen) == 20
    assert outcomes(Run(tmp_path / "run")) == ["passed_through"] * 20


def test_a_replay_puts_recorded_mistakes_through_other_entries(cli, endpoint, landmark, tmp_path):
    server = endpoint(in_turn(GOOD, BAD, error(400, "Invalid schema")))
    flags = ["--base-url", server.url, "--model", "m", "--repeats", 3, "--concurrency", 1]
    cli("run", landmark, *flags, "--out", "live")
    done = cli("replay", "live", "--entry", "raw", "--entry", "vanilla_typed", "--out", "again")
    rows = Run(tmp_path / "again").rows()
    assert {(r["entry"], r["repeat"]): (r["outcome"], r["silent_failure"]) for r in rows} == {
        ("raw", 0): ("passed_through", False),
        ("raw", 1): ("passed_through", True),
        ("raw", 2): ("unsupported", False),
        ("vanilla_typed", 0): ("passed_through", False),
        ("vanilla_typed", 1): ("raised", False),
        ("vanilla_typed", 2): ("unsupported", False),
    }
    assert len(server.seen) == 3
    assert "Replayed" in done.stdout and "Live, on" not in done.stdout
    assert "no live trial" in cli("replay", "again", exits=2).stderr


def test_a_live_trial_is_not_judged_against_the_script(live, endpoint, landmark):
    server = endpoint(lambda seen: error(400, "Invalid schema for response_format 'answer'"))
    (row,) = live(landmark, server).rows()
    assert (row["outcome"], row["caught_by"]) == ("provider_rejected", None)


def test_a_call_is_forced_only_until_the_model_has_replied(live, endpoint):
    search = Reply(None, (Call("search", '{"query": "Big Ben"}'),))
    server = endpoint(in_turn(search, GOOD))
    live(
        "structured_output",
        server,
        entries=["raw"],
        cases=["big_ben"],
        parameters=["tool_choice=required"],
    )
    assert [seen.request.tool_choice for seen in server.seen] == ["required", "auto"]


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_an_interrupted_run_resumes_without_paying_twice(cli, endpoint, landmark, tmp_path):
    async def answer(seen):
        if len(server.seen) == 6:
            while (tmp_path / "run" / "trials.jsonl").read_text().count("\n") < 5:
                await asyncio.sleep(0.01)
            process.send_signal(signal.SIGINT)
            await asyncio.sleep(60)
        return GOOD

    server = endpoint(answer)
    command = ["run", str(landmark), "--base-url", server.url, "--model", "m", "--repeats", "9"]
    command += ["--concurrency", "1", "--out", "run"]
    process = subprocess.Popen([sys.executable, "-m", "arena", *command], cwd=tmp_path)
    assert process.wait() == 130
    cli(*command, "--resume")
    assert len(server.seen) == 9 + 1  # the one that was in flight
    assert outcomes(Run(tmp_path / "run")) == ["passed_through"] * 9
