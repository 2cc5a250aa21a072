"""The request is the one that the project's own code makes, judged by its own host's rules."""

import json
import sys

import pytest

from tests.conftest import needs_confinement

pytestmark = [needs_confinement, pytest.mark.long]

ROUTES = """
import os
from anthropic import Anthropic
from google import genai
from openai import OpenAI
from pydantic import BaseModel

ASK = [{"role": "user", "content": "Go."}]
OPEN = {"type": "object", "properties": {"row": {"type": "integer"}}}

class Harvest(BaseModel):
    kilos: dict[str, int]

class Seed(BaseModel):
    name: str

class Soil(BaseModel):
    minerals: dict[str, float]

class Nothing(BaseModel):
    pass

def harvest():
    return Anthropic().messages.parse(
        model="claude-sonnet-4-6", max_tokens=9, messages=ASK, output_format=Harvest
    )

def soil():
    config = {"response_mime_type": "application/json", "response_schema": Soil}
    client = genai.Client()
    return client.models.generate_content(model="gemini-2.5-flash", contents="Go.", config=config)

def seed(is_small=True):
    client = OpenAI(base_url="https://models.example.test/v1", api_key=os.environ["FARM_API_KEY"])
    tools = [{"type": "function", "function": {"name": "sow", "strict": True, "parameters": OPEN}}]
    model = "tiny" if is_small else "gpt-4.1"
    return client.chat.completions.parse(
        model=model, messages=ASK, response_format=Seed, tools=tools
    )

def water():
    tools = [{"type": "function", "function": {"name": "pour", "strict": True, "parameters": OPEN}}]
    return OpenAI().chat.completions.create(model="gpt-4.1", messages=ASK, tools=tools)

def inside():
    class Weed(BaseModel):
        name: str
    return OpenAI().responses.parse(model="gpt-4.1-mini", input="Go.", text_format=Weed)

def nothing():
    return OpenAI().responses.parse(model="gpt-4.1", input="Go.", text_format=Nothing)
"""
WAYS = """
import os
import sqlite3
from openai import OpenAI
from pydantic import BaseModel

REGION = os.environ["FARM_REGION"]

class Top(BaseModel):
    a: int
class Method(BaseModel):
    b: int
class Passed(BaseModel):
    c: int
class Queried(BaseModel):
    d: int
class Viewed(BaseModel):
    g: int
class Spare(BaseModel):
    f: int
class Unused(BaseModel):
    e: dict[str, int]

print(OpenAI().responses.parse(model="gpt-4o", input="Go.", text_format=Top).output_parsed)

class Farm:
    def __init__(self, name: str):
        self.client = OpenAI()

    async def ask(self, rows: list[str]):
        return self.client.responses.parse(model="o3", input=rows[0], text_format=Method)

def passed(client, model):
    return client.responses.parse(model=model, input="Go.", text_format=Passed)

def main():
    sqlite3.connect(":memory:").execute("INSERT INTO log VALUES (1)")
    return passed(OpenAI(), "gpt-5-mini")

def spare():
    try:
        return OpenAI().responses.create(model="gpt-4.1", input="Go.")
    except OSError as error:
        return OpenAI().responses.parse(model="o1", input=f"{error}", text_format=Spare)

def queried():
    (row,) = sqlite3.connect(":memory:").execute("SELECT text FROM notes")
    return OpenAI().responses.parse(model="gpt-4.1", input=row, text_format=Queried)

def view():
    return OpenAI().responses.parse(model="o4-mini", input=os.request.text, text_format=Viewed)
"""
PLAIN = """
from openai import OpenAI
from pydantic import BaseModel

class Crop(BaseModel):
    kilos: dict[str, int]

def ask({}):
    return OpenAI().responses.parse(model={}, input="Go.", text_format={})
"""


def test_one_case_is_printed_with_its_forbidden_reply_marked(check):
    words = check(ROUTES, "--case", "Harvest:schema", exits=1).words
    assert "always empty" in words and "would forbid the scripted reply" in words
    assert "pour" not in words


def test_each_call_is_judged_as_its_own_client_sends_it(check):
    done = check(ROUTES, exits=1)
    assert done.found("error") == {
        ("emptied", "Harvest", "kilos"),
        ("unsent", "Soil", ""),
        ("rejected", "pour", ""),  # and not `sow`, which has the same schema on another host
        ("rejected", "pour", "row"),  # which is optional, too
    }
    assert done.route("Harvest") == ("run", "anthropic", "claude-sonnet-4-6")
    assert done.route("Soil") == ("run", "gemini", "gemini-2.5-flash")
    assert done.route("Seed") == ("run", None, "tiny")
    assert done.route("Weed") == ("run", "openai", "gpt-4.1-mini")
    assert ("untested", "models.example.test", "") in done.found("warning")
    emptied = done.findings[0]
    assert (emptied["line"], emptied["calls"]) == (11, [{"file": "app.py", "line": 24}])
    assert "Measured 7 of 7 calls." in done.words
    check(None, "--fail-on", "none")


def test_a_known_host_with_no_rules_is_named_by_its_label(check):
    seed = ROUTES.partition("def harvest")[0] + "def " + ROUTES.split("\ndef ")[3]
    done = check(seed.replace("models.example.test", "api.perplexity.ai"))
    assert "no rules for Perplexity (api.perplexity.ai)" in done.words


def test_a_call_is_reached_at_import_in_a_method_from_a_caller_and_past_a_failure(check):
    done = check(WAYS)
    routes = {name: done.route(name)[::2] for name in done.calls}
    models = {"Top": "gpt-4o", "Method": "o3", "Passed": "gpt-5-mini", "Queried": "gpt-4.1"}
    models |= {"Spare": "o1", "Viewed": "o4-mini"}
    assert routes == {name: ("run", model) for name, model in models.items()}
    assert not any(call["assumed"] for call in done.calls.values())


def test_what_rests_on_a_stand_in_is_shown_and_is_no_error(check):
    done = check(PLAIN.format("model: str", "model", "Crop"))
    assert "model" in done.calls["Crop"]["assumed"]
    assert "rejected" in {kind for kind, *_ in done.found("warning")}


def test_a_call_that_cannot_be_measured_is_no_pass_until_it_is_ignored(check, write):
    done = check(PLAIN.format("kind", '"gpt-4.1"', "kind"), exits=3)
    assert done.calls["kind"]["basis"] == "none" and "-- COMMAND" in done.calls["kind"]["why"]
    check(None, "--fail-on", "any", exits=3)
    write("pyproject.toml", '[tool.arena]\nignore = [{ kind = "untested", subject = "kind" }]')
    check()


def test_a_command_adds_the_calls_that_only_it_makes(check, write):
    write("tests/try.py", "import sys\nsys.path.append('.')\nimport app\napp.ask(app.Crop)")
    code = PLAIN.format("kind", '"gpt-4.1"', "kind")
    done = check(code, "--", "python", "tests/try.py", exits=1)
    assert (done.calls["Crop"]["line"], done.route("Crop")) == (8, ("run", "openai", "gpt-4.1"))
    assert {subject for _, subject, _ in done.found("error")} == {"Crop"}


def test_a_commands_calls_have_their_lines_with_no_environment(cli, write, tmp_path):
    write("app.py", PLAIN.format("kind", '"gpt-4.1"', "kind"))
    write("requirements.txt", "openai\nploughshare\n")
    script = "import app; app.ask(app.Crop)"
    cli("check", "-o", "out.json", "--", sys.executable, "-c", script, exits=1)
    (call,) = json.loads((tmp_path / "out.json").read_text())["calls"]
    assert (call["subject"], call["line"], call["basis"]) == ("Crop", 9, "run")


def test_a_command_that_fails_is_no_pass(check):
    code = PLAIN.format("", '"gpt-4.1"', "Crop").replace("dict[str, int]", "int")
    done = check(code, "--", "python", "-c", "raise SystemExit('no database')", exits=3)
    assert "it ended with status 1 (no database)" in done.words


def test_a_project_with_no_call_imports_nothing_and_is_no_pass(check):
    code = "import dataclasses\n@dataclasses.dataclass\nclass Options:\n    width: int\n1 / 0"
    done = check(code, exits=3)
    assert done.calls == {} and done.found("warning") == {("untested", "the project", "")}


def test_with_no_environment_each_call_is_listed_with_the_command_for_one(cli, write):
    write("app.py", PLAIN.format("", '"gpt-4.1"', "Crop"))
    write("requirements.txt", "openai\nploughshare\n")
    words = " ".join(cli("check", exits=3).stdout.split())
    assert "Crop at app.py:9" in words and "uv pip install -r requirements.txt" in words


def test_a_file_that_cannot_be_parsed_keeps_the_gate_from_passing(check, write):
    write("new.py", "parse(text_format=Later")
    done = check(PLAIN.format("", '"gpt-4.1"', "Crop").replace("dict[str, int]", "int"), exits=3)
    assert done.found("warning") == {("untested", "new.py", "")}


def test_a_flag_adds_pairings_to_the_projects_own_calls(check):
    code = PLAIN.format("", '"gpt-4.1"', "Crop").replace("dict[str, int]", "int")
    done = check(code, "--entry", "raw", "--dialect", "anthropic", exits=1)
    assert done.route("Crop") == ("run", "openai", "gpt-4.1")
    errors = [each for each in done.findings if each["level"] == "error"]
    assert {route["entry"] for each in errors for route in each["routes"]} == {"raw"}


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("response_format=Crop", "You must use `chat.completions.parse()`"),
        ("tools=[{'type': 'function', 'name': 'a', 'parameters': {'properties': {}}}]", "400"),
        (
            "response_format={'type': 'json_schema', 'json_schema': {'name': 'a', 'schema': b}}",
            "no code",
        ),
    ],
)
def test_a_call_of_the_wrong_form_or_of_a_stand_in_is_neither_blamed_nor_passed(
    check, arguments, why
):
    call = f"OpenAI().chat.completions.create(model='gpt-4.1', messages=[], {arguments})"
    code = PLAIN.partition("def ask")[0] + f"def ask(b: dict):\n    return {call}"
    (call,) = check(code, exits=3).calls.values()
    assert why in call["why"]


def test_an_address_that_is_not_set_does_not_make_another_vendors_model_openais(check):
    code = PLAIN.format("", '"Qwen/Qwen3-8B"', "Crop")
    done = check("import os" + code.replace("OpenAI()", 'OpenAI(base_url=os.getenv("FARM_URL"))'))
    assert "provider" in done.calls["Crop"]["assumed"]
