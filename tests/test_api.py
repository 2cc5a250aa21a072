import asyncio
import json

import pytest
from pydantic import BaseModel

from arena import api
from tests.paths import FIXTURES

LANDMARK = FIXTURES / "project" / "arenas" / "landmark"
ONE_OF = {"type": "object", "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}


class Pet(BaseModel):
    age: int


def test_load_run_and_read(tmp_path):
    arena = api.load(LANDMARK)
    api.run(arena, entries="raw", repeats=2, out=tmp_path)
    stored = api.Run(tmp_path)
    first, second = stored.rows()
    assert (first["outcome"], first["caught_by"], second["repeat"]) == (
        "passed_through",
        "scorer",
        1,
    )
    assert json.loads(stored.evidence(first).exchanges[0].request)["model"] == "gpt-4.1"
    assert stored.arenas["landmark"] == arena


def test_a_run_works_inside_a_notebooks_event_loop(tmp_path):
    async def cell():
        return api.run(LANDMARK, entries="raw", out=tmp_path)

    assert [row["calls"] for row in asyncio.run(cell()).rows()] == [1]


def test_lint_takes_a_schema_a_file_or_a_class(write):
    [refused] = api.lint(ONE_OF, providers="anthropic")
    assert refused.failed and refused.verdict("anthropic") == "refused"
    [same] = api.lint(write("s.json", json.dumps(ONE_OF)), providers="anthropic")
    assert same.findings == refused.findings
    assert not api.lint(Pet, providers="anthropic")[0].failed


def test_check_says_what_was_sent(tmp_path):
    stored = api.check(Pet, entries="raw", dialects="openai-chat", out=tmp_path)
    sent = {row["arena"]: row["verdicts"] for row in stored.rows() if row["kind"] == "wire"}
    assert sent == {"Pet_wire": ["verbatim"], "Pet_wire_with_tool": ["verbatim"]}


def test_bad_input_is_one_exception():
    class Local(BaseModel):
        pass

    with pytest.raises(api.InputError, match="schema_violation"):
        api.load("schema_violations")
    with pytest.raises(api.InputError, match="cannot be imported"):
        api.lint(Local)
