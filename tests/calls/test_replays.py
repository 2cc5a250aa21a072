"""A reply from production is replayed at the user's own call, with its cause and its cure."""

import json

import pytest

from arena import dialects
from arena.dialects.logged import unfinished
from arena.dialects.neutral import Reply, Request
from arena.model import Call
from tests.conftest import needs_confinement

pytestmark = [needs_confinement, pytest.mark.long]

VALUE = '{"grain": "spelt", "sacks": 2, "note": "Keep it dry"}'
LOT = """
import json
from pydantic import BaseModel, Field

class Lot(BaseModel):
    grain: str
    sacks: int = Field(le=9)
    note: str
"""
SDKS = f"""{LOT}
from anthropic import Anthropic, transform_schema
from openai import OpenAI

class Streamed(Lot): ...
class Bill(BaseModel):
    total: int

ASKED = [{{"role": "user", "content": "Go."}}]

def first_block():
    reply = Anthropic().messages.create(
        model="claude-sonnet-4-6", max_tokens=2048, messages=ASKED,
        thinking={{"type": "enabled", "budget_tokens": 1024}},
        output_config={{"format": {{"type": "json_schema", "schema": transform_schema(Lot)}}}},
    )
    return Lot.model_validate_json(reply.content[0].text)

def unchecked():
    form = {{"name": "Streamed", "schema": Streamed.model_json_schema()}}
    chunks = OpenAI().chat.completions.create(
        model="gpt-4.1", messages=ASKED, stream=True, max_completion_tokens=77,
        response_format={{"type": "json_schema", "json_schema": form}},
    )
    return json.loads("".join(chunk.choices[0].delta.content or "" for chunk in chunks))

def bill():
    return OpenAI().responses.parse(model="gpt-4.1", input="Go.", text_format=Bill).output_parsed
"""


def response(dialect, reply, stream=False):
    return dialects.BY_NAME[dialect].write_reply(Request("a-model", (), stream=stream), reply)


@pytest.fixture
def replay(check, write):
    """Checks with these replies, and gives the findings about them by subject and reply."""

    def replay(code, replies, *flags, **options):
        for name, text in replies.items():
            write(name, text)
        done = check(code, *(f"--reply={name}" for name in replies), *flags, **options)
        own = [each for each in done.findings if each["code"].startswith("reply-")]
        return done, {(each["subject"], each["message"].split()[1]): each for each in own}

    return replay


def verdict(finding):
    return finding["level"], finding["kind"]


def test_each_reply_goes_to_the_calls_that_it_fits(replay):
    cut = Reply(VALUE[:-6], finish="length")
    replies = {
        "thought": response("anthropic", Reply(VALUE, thinking="Hm.")).body,
        "cut": response("gemini", cut).body,
        "torn": unfinished(response("openai-chat", cut, stream=True)).body,
        "heavy": VALUE.replace("2", "12"),
        "tagged": f"<think>So {{grain}}.</think>{VALUE}",
    }
    done, found = replay(SDKS, replies, "--limit", "0", exits=1)
    assert {subject for subject, _ in found} == {"Lot", "Streamed"}
    thought = found["Lot", "thought"]
    assert verdict(thought) == ("error", "false-rejection")
    assert "thinking block" in thought["message"] and "AttributeError" in thought["message"]
    assert "leave out `thinking`" in thought["fix"]
    assert "does not fail" in found["Streamed", "thought"]["fix"]
    assert "`max_tokens`, which this call sends as 2048" in found["Lot", "cut"]["fix"]
    assert "`max_completion_tokens`, which this call sends as 77" in found["Streamed", "cut"]["fix"]
    assert "ends before the provider" in found["Streamed", "torn"]["message"]
    assert verdict(found["Streamed", "heavy"]) == ("error", "unenforced")
    assert found["Streamed", "heavy"]["field"] == "sacks"
    assert verdict(found["Streamed", "tagged"]) == ("error", "false-rejection")
    assert "note: Streamed: cut is cut off at the token limit" in done.words


def test_code_that_fails_on_the_thinking_that_it_asks_for_needs_no_reply(replay):
    code = SDKS[: SDKS.index("def unchecked")].replace("from openai import OpenAI", "")
    second = code[code.index("def first_block") :].replace("first", "second").replace("Lot", "Bill")
    careful = "try:\n        return Bill.model_validate_json(reply.content[1].text)"
    careful += "\n    except Exception:\n        return Bill(total=-1)"
    code += second.replace("return Bill.model_validate_json(reply.content[0].text)", careful)
    _, found = replay(code, {"bill": '{"total": 5}'}, "--limit", "1", exits=1)
    assert {key: verdict(each) for key, each in found.items()} == {
        ("Lot", "a"): ("error", "false-rejection"),
        ("Bill", "bill"): ("note", "cosmetic"),  # which relies on the block
    }


def test_a_reply_that_fits_no_call_is_no_pass(replay):
    code = SDKS[: SDKS.index("def first_block")] + SDKS[SDKS.index("def bill") :]
    code = code.replace("from anthropic import Anthropic, transform_schema", "")
    done, found = replay(code, {"other": VALUE}, "--limit", "0", exits=3)
    assert not found and "it fits no call that arena could run" in done.words


AGENT = f"""{LOT}
from pydantic_ai import Agent, PromptedOutput

def weigh():
    return Agent("openai-chat:gpt-4.1", output_type=PromptedOutput(Lot)).run_sync("Go.").output

clerk = Agent("openai-chat:gpt-4.1")

@clerk.tool_plain
def ship(crates: int) -> str:
    return "sent"

@clerk.tool_plain
def rest() -> str:
    return "rested"
"""


def test_a_cure_is_a_mode_that_the_run_measured(replay):
    replies = {
        "prose": "There are two sacks of spelt.",
        "lax": VALUE.replace("2", '"2"'),
        "call": response("anthropic", Reply(None, (Call("ship", '{"crates": "many"}'),))).body,
    }
    _, found = replay(AGENT, replies, "--limit", "0", framework="pydantic_ai")
    assert set(found) == {("Lot", "prose"), ("Lot", "lax"), ("ship", "call")}
    assert "asks again once, then raises" in found["Lot", "prose"]["message"]
    assert "rules this reply out" in found["Lot", "prose"]["fix"]
    assert "does not fail" in found["Lot", "lax"]["fix"]
    assert "the tool does not run on it" in found["ship", "call"]["message"]
    meant = ("--intended", VALUE.replace("2", "3"), "--limit", "0")
    _, found = replay(AGENT, {"lax": replies["lax"]}, *meant, framework="pydantic_ai", exits=1)
    assert verdict(found["Lot", "lax"]) == ("error", "wrong-value")


def test_a_named_schema_takes_a_body_and_keeps_its_thinking(cli, write, tmp_path):
    write("lot.json", json.dumps({"properties": {"grain": {"type": "string"}}, "type": "object"}))
    write("body.json", response("anthropic", Reply(VALUE, thinking="Hm.")).body)
    flags = ("--entry", "raw", "--dialect", "anthropic", "--limit", "0", "--save", "lot.toml")
    done = cli("check", "lot.json", "--reply", "body.json", *flags, "--out", "run")
    assert 'which has a thinking block before its answer: {"grain"' in " ".join(done.stdout.split())
    shown = cli("show", "run", "raw", "reply_1_always", "--full").stdout
    assert "Hm." in shown and 'thinking = "Hm."' in (tmp_path / "lot.toml").read_text()
    cli("validate", "lot.toml")
