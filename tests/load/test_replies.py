"""`--reply` reads a response as people log it, and never takes an answer for one."""

import json
import pprint
from dataclasses import replace

import anthropic
import ollama
import openai
import pytest
from google.genai import types

from arena import dialects
from arena.bodies import as_bytes
from arena.dialects.logged import unfinished
from arena.dialects.neutral import Reply, ReplyForm, Request
from arena.errors import InputError
from arena.generate.logged import answer_in, as_meant_for, fit
from arena.load.replies import read_replies
from arena.model import Call
from arena.testing import LocalProvider

TEXT = '{"dish": "dal {hot}", "heat": 3}'
SCHEMA = {
    "type": "object",
    "properties": {"dish": {"type": "string"}, "heat": {"type": "integer", "maximum": 5}},
    "required": ["dish", "heat"],
}
EVERY_DIALECT = pytest.mark.parametrize("dialect", dialects.BY_NAME)
SDK_TYPES = {
    "openai-chat": openai.types.chat.ChatCompletion,
    "openai-responses": openai.types.responses.Response,
    "anthropic": anthropic.types.Message,
    "gemini": types.GenerateContentResponse,
    "ollama": ollama.ChatResponse,
}


def response(dialect, reply, stream=False):
    form = ReplyForm(thinking_in="reasoning")
    request = Request("a-model", (), stream=stream, reply_form=form)
    return dialects.BY_NAME[dialect].write_reply(request, reply)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "log").write_bytes(as_bytes(content))
        return read_replies([str(tmp_path / "log")])

    return read


def said(logged):
    return logged.dialect, logged.text, logged.finish, logged.ends_early


@EVERY_DIALECT
@pytest.mark.parametrize("stream", [False, True])
def test_a_body_or_a_stream_of_each_dialect(read, dialect, stream):
    (cut,) = read(response(dialect, Reply(TEXT[:20], finish="length"), stream).body)
    assert said(cut) == (dialect, TEXT[:20], "length", False)
    reply = Reply(None, (Call("save", TEXT),), thinking="Hm.")
    (called,) = read(response(dialect, reply, stream).body)
    assert [(c.tool, json.loads(c.arguments)) for c in called.calls] == [("save", json.loads(TEXT))]
    assert (called.thinking is not None) == (dialect != "ai-gateway")


@EVERY_DIALECT
def test_a_stream_that_ends_early(read, dialect):
    stream = response(dialect, Reply(TEXT[:20], finish="length"), stream=True)
    (early,) = read(unfinished(stream).body)
    assert said(early) == (dialect, TEXT[:20], "stop", True)
    assert answer_in(early, SCHEMA, ()).cause == "ended-early"
    whole = response(dialect, Reply(TEXT * 3), stream=True).body
    (torn,) = read(whole[: len(whole) // 2])  # in the middle of an event
    assert torn.ends_early and torn.text and (TEXT * 3).startswith(torn.text)


@pytest.mark.parametrize("dialect", SDK_TYPES)
def test_what_an_sdk_dumps_or_prints(read, dialect):
    parsed = SDK_TYPES[dialect].model_validate_json(response(dialect, Reply(TEXT)).body)
    dump = parsed.model_dump_json()
    logs = [
        dump,
        parsed.model_dump_json(indent=2).replace("\n", "\r\n").encode("utf-16"),
        str(parsed),
        f"INFO got {parsed!r}\nINFO done",
        "got:\n" + pprint.pformat(json.loads(dump)),
        str(json.loads(dump)),
        json.dumps(dump),
        f"2026-01-05 12:00:01 [INFO] app: got {dump} in 2 s\n",
        f"HTTP/1.1 200 OK\ncontent-type: application/json\n\n{dump}",
        json.dumps({"level": "info", "response": {"status": 200, "body": json.loads(dump)}}),
        json.dumps({"level": "info", "message": f"got {dump}"}),
    ]
    for log in logs:
        assert list(map(said, read(log))) == [(dialect, TEXT, "stop", False)], log
    two = f"{dump}\n{dump.replace('dal', 'rice')}\n"
    assert [each.name for each in read(two)] == ["log #1", "log #2"]


def test_the_events_of_an_sdks_stream_helper_and_a_message_alone(read):
    asked = {"model": "a-model", "messages": [{"role": "user", "content": "Go."}], "max_tokens": 9}
    with LocalProvider(TEXT) as local:
        chat = openai.OpenAI(base_url=local.base_url(), api_key="none").chat.completions
        claude = anthropic.Anthropic(base_url=local.base_url("anthropic"), api_key="none").messages
        for sdk in (chat, claude):
            with sdk.stream(**asked) as events:
                assert [each.text for each in read("\n".join(map(repr, events)))] == [TEXT]
        assert read(chat.create(**asked).choices[0].message.model_dump_json())[0].text == TEXT


@pytest.mark.parametrize("dialect", ["openai-chat", "openai-responses", "anthropic", "gemini"])
def test_the_events_of_a_stream_with_no_framing(read, dialect):
    lines = response(dialect, Reply(TEXT), stream=True).body.splitlines()
    events = [json.loads(line[5:]) for line in lines if line.startswith("data: {")]
    for log in (json.dumps(events, indent=1), "\n".join(map(json.dumps, events))):
        assert list(map(said, read(log))) == [(dialect, TEXT, "stop", False)]
    assert len(read("\n".join(map(json.dumps, events * 2)))) == 2


@pytest.mark.parametrize(
    "answer",
    [
        {"choices": [{"message": "Yes"}, {"message": "No"}], "model": "T"},
        {"candidates": [{"content": {"parts": ["cv"]}, "name": "Ada"}]},
        {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "Hi"}]},
        {"model": "T", "response": "Yes", "done": True},
        {"output": [], "status": "completed"},
        {"error": "none"},
    ],
)
def test_an_answer_that_resembles_a_body_is_text(read, answer):
    (logged,) = read(json.dumps(answer))
    assert (logged.dialect, logged.problem, logged.text) == ("", "", json.dumps(answer))


def test_a_body_is_the_answer_where_the_schema_describes_it(read):
    body = response("anthropic", Reply(TEXT)).body
    (logged,) = read(body)
    schema = {"type": "object", "properties": dict.fromkeys(json.loads(body), True)}
    assert as_meant_for(logged, schema).text == body
    assert as_meant_for(logged, SCHEMA).text == TEXT


def test_what_holds_no_reply_says_so(read):
    body = response("openai-chat", Reply(TEXT)).body
    assert "only a part" in read(body[:-150])[0].problem
    assert (
        "slow down"
        in read(dialects.BY_NAME["anthropic"].write_error(429, "slow down").body)[0].problem
    )
    with pytest.raises(InputError, match="no such file"):
        read_replies(["logs/reply.json"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT, "valid"),
        (TEXT[:14] + "\n", "cut"),
        ('```json\n{"dish": "dal", "sides": [{"a": 1}], "hea', "cut"),
        ("<think>It is", "cut"),
        (f'<think>Perhaps {{"heat": 9}}.</think>\n{TEXT}', "think-tag"),
        (f"So it is dal.</think>{TEXT}", "think-tag"),
        (TEXT.replace("hot", "</think>"), "valid"),
        (f"```json\n{TEXT}\n```", "fence"),
        (f"Here it is: {TEXT}", "in-prose"),
        ("It is dal.", "prose"),
        (TEXT.replace('"', "'"), "not-json"),
        (TEXT.replace("3", "9"), "keyword"),
        (" ", "empty"),
    ],
)
def test_the_cause(read, text, cause):
    (logged,) = read(text)
    assert answer_in(logged, SCHEMA, ()).cause == cause
    assert answer_in(replace(logged, finish="refusal"), SCHEMA, ()).cause == "refusal"


def test_a_reply_fits_a_schema_by_its_members():
    texts = (TEXT, TEXT[:12], "No.", '{"dish": 1, "cost": 2}', '{"cost": 2}', "[1, 2]")
    assert [fit(text, SCHEMA) for text in texts] == [1, 1, 1, 0.5, 0, 0]
    assert fit(TEXT, {"type": "object", "properties": {}}) == 0
    assert fit(TEXT, {"type": "object", "additionalProperties": {"type": "integer"}}) == 0.5


def test_a_number_that_never_ends_is_a_reply_like_any_other():
    (reply,) = read_replies(['{"a": ' + "9" * 5000])
    assert answer_in(reply, {}, ()).cause == "not-json"
