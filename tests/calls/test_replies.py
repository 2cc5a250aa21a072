"""A bad reply is judged by what the user's own function returns or raises."""

import pytest

from tests.conftest import needs_confinement

pytestmark = [needs_confinement, pytest.mark.long]

APP = """
import json
from openai import OpenAI
from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator

class Careless(BaseModel):
    sacks: int = Field(le=9)
class Careful(Careless): ...
class Flagged(Careless): ...
class Endless(Careless): ...
class Later(Careless): ...
class Text(Careless): ...
class Mapped(Careless): ...

class Picky(BaseModel):
    code: str

    @field_validator("code")
    def has_a_prefix(cls, code):
        assert code.startswith("LOT-"), "must start with 'LOT-'"
        return code

class Stocked(BaseModel):
    grain: str

    @field_validator("grain")
    def is_stocked(cls, grain, info: ValidationInfo):
        assert grain in info.context["stock"]
        return grain

def ask(kind):
    form = {"type": "json_schema", "json_schema": {"name": "r", "schema": kind.model_json_schema()}}
    asked = [{"role": "user", "content": "Go."}]
    reply = OpenAI().chat.completions.create(model="gpt-4.1", messages=asked, response_format=form)
    return reply.choices[0].message.content

def careless():
    return json.loads(ask(Careless))

def careful():
    return Careful.model_validate_json(ask(Careful))

def flagged():
    value = json.loads(ask(Flagged))
    return {"value": value, "ok": isinstance(value.get("sacks"), int) and value["sacks"] < 10}

def endless():
    while True:
        try:
            return Endless.model_validate_json(ask(Endless))
        except ValidationError:
            continue

def later():
    return json.loads(ask(Later))

def checks_later():
    return Later(**later())

def mapped(text):
    return json.loads(ask(Mapped))

def checks_each(texts: list[str]):
    return [Mapped(**each) for each in map(mapped, texts)]

def text():
    return ask(Text)

def picky():
    return Picky.model_validate_json(ask(Picky))

def stocked():
    return Stocked.model_validate_json(ask(Stocked), context={"stock": ["rye"]})
"""


def test_the_codes_own_checks_and_retries_count(check):
    done = check(APP, "--full", exits=1)
    assert done.found("error") == {("unenforced", "Careless", "sacks"), ("runaway", "Endless", "")}
    assert done.found("warning") == {("unenforced", "Mapped", "sacks")}  # its caller was not seen
    unjudged = done.words.split("Only the request of ")[1:]
    assert [each.split()[0] for each in unjudged] == ["Text", "Stocked"]
    assert "a validator reads its context" in unjudged[1]
