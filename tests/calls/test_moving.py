"""`arena check --provider` shows what differs at another provider, and nothing else."""

import pytest

from tests.conftest import needs_confinement

pytestmark = [needs_confinement, pytest.mark.long]

SDK = """
from openai import OpenAI
from pydantic import BaseModel, Field

ASK = [{"role": "user", "content": "Go."}]
ROW = {"type": "object", "properties": {"row": {"type": "integer"}}}

class Seed(BaseModel):
    name: str

class Plot(BaseModel):
    name: str

class Label(BaseModel):
    tags: set[str]

class Yield(BaseModel):
    kilos: dict[str, int]

def seed():
    return OpenAI().chat.completions.parse(model="gpt-4.1", messages=ASK, response_format=Seed)

def plot():
    tools = [{"type": "function", "name": "dig", "parameters": ROW}]
    return OpenAI().responses.parse(model="gpt-4.1", input="Go.", text_format=Plot, tools=tools)

def label():
    return OpenAI().chat.completions.parse(model="gpt-4.1", messages=ASK, response_format=Label)

def harvest():
    return OpenAI().chat.completions.parse(model="gpt-4.1", messages=ASK, response_format=Yield)
"""

FRAMEWORK = """
from pydantic import BaseModel
from pydantic_ai import Agent, NativeOutput

class Recipe(BaseModel):
    grams: dict[str, int]

class Menu(BaseModel):
    grams: dict[str, int]

native = Agent("openai-chat:gpt-4.1", output_type=NativeOutput(Recipe))
by_a_tool = Agent("openai-chat:gpt-4.1", output_type=Menu)
"""


def test_a_move_shows_what_is_new_and_what_is_mended_and_counts_what_stays(check, cli):
    done = check(SDK, "--provider", "groq", "--out", "run", exits=1)
    errors = [(f["subject"], f["rule"]) for f in done.findings if f["level"] == "error"]
    assert errors == [("Plot", "GQ-FORMAT-TOOLS")]  # Yield is refused today too
    assert done.route("Plot") == ("run", "groq", "openai/gpt-oss-120b")
    assert done.calls["Plot"]["dialect"] == "openai-chat"
    assert "found today" not in done.words  # Groq does not say whether it takes Label's set
    assert "The move changes nothing for 1 finding of today." in done.words
    assert "Seed" not in done.words
    assert "GQ-FORMAT-TOOLS" in cli("report", "run", "--full").stdout
    cli("report", "run", "-o", "move.html")

    mended = check(None, "--provider", "xai").words.partition("found today, and not there")[2]
    assert "refuses the request over Yield.kilos" in mended
    assert check(None, "--provider", "together").words.count("together openai/gpt-oss-120b") == 4
    other = check(None, "--provider", "groq", "--model", "llama-3.3-70b-versatile", exits=1)
    assert ("rejected", "Seed", "") in other.found("error")
    assert check(None, "--provider", "openai").found("error") == set()


def test_a_vendors_own_sdk_cannot_move_to_another_api_so_that_is_no_pass(check):
    done = check(SDK, "--provider", "anthropic", exits=3)
    assert {call["basis"] for call in done.calls.values()} == {"none"}


def test_a_framework_sends_each_type_in_its_own_mode_to_the_other_api(check):
    done = check(FRAMEWORK, "--provider", "anthropic", framework="pydantic_ai", exits=1)
    assert done.found("error") == {("emptied", "Recipe", "grams")}
    assert done.route("Menu") == ("read", "anthropic", "claude-sonnet-4-6")


def test_a_move_needs_a_known_provider_and_no_source(cli, write):
    write("pyproject.toml", "")
    assert 'did you mean "groq"' in cli("check", "--provider", "grok", exits=2).stderr
    assert "arena lint" in cli("check", "s.json", "--provider", "groq", exits=2).stderr
    assert "--entry" in cli("check", "--provider", "groq", "--entry", "raw", exits=2).stderr
