"""The real engines, which the first run downloads."""

import json
import subprocess
import sys

import pytest

from arena import api
from arena.commands import engine_table
from arena.engines import ENGINES, process
from arena.engines.measure import measure
from arena.findings.check import Check
from arena.runtimes.environment import READY
from arena.runtimes.python.install import pinned_folder
from tests.paths import ROOT

pytestmark = pytest.mark.slow


def record(**members):
    return {"type": "object", "properties": members, "required": list(members)}


def arena(*words):
    command = [sys.executable, "-m", "arena", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def lapses(engine, schema):
    [[found]] = measure([engine], [schema])
    return [(each.kind, each.keyword, each.part) for each in found.lapses]


STARS = record(stars={"type": "integer", "minimum": 1})
UNIQUE = record(tags={"type": "array", "items": {"type": "string"}, "uniqueItems": True})


def test_each_engine_has_its_own_verdict_on_a_bound():
    assert {engine: lapses(engine, STARS) for engine in ENGINES} == {
        "llguidance": [],
        "xgrammar": [],
        "outlines": [("ignored", "minimum", "0")],
    }


def test_a_blocked_value_is_named():
    taxi = record(seats={"type": "integer"}) | {"type": ["object", "null"]}
    assert lapses("outlines", record(taxi=taxi)) == [("blocks", "", "null")]


@pytest.mark.parametrize("engine", ENGINES)
def test_order_and_spelling_block_nothing(engine):
    members = {
        "z": {"enum": ["é", "b c"]},
        "fixed": {"const": {"b": 1, "a": [2.5, None]}},
        "a": {"type": "number"},
    }
    schema = record(**members) | {"required": ["a", "fixed", "z"]}
    [[found]] = measure([engine], [schema])
    assert found.lapses == []
    assert found.valid and found.stopped


@pytest.mark.parametrize(("limit", "setting"), [("MAX_SECONDS", 0.5), ("MAX_MEGABYTES", 100)])
def test_a_compile_meets_a_limit_and_the_next_schema_is_measured(monkeypatch, limit, setting):
    monkeypatch.setattr(process, limit, setting)
    huge = record(text={"type": "string", "maxLength": 500_000})
    [first], [second] = measure(["outlines"], [huge, STARS])
    assert [each.kind for each in first.lapses] == ["limit"]
    assert str(setting) in first.lapses[0].why
    assert second.stopped


def test_lint_fails_on_a_refusal_and_shows_what_got_through(tmp_path):
    (file := tmp_path / "tags.json").write_text(json.dumps(UNIQUE))
    done = arena("lint", file, "--provider", "llguidance", "--provider", "outlines-core", "--json")
    [schema] = json.loads(done.stdout)["schemas"]
    assert done.returncode == 1
    assert schema["verdicts"] == {"llguidance": "refused", "outlines": "ignored"}
    [ignored] = [each for each in schema["findings"] if each["effect"] == "ignored"]
    first, second = json.loads(ignored["value"])["tags"]
    assert (ignored["field"], ignored["keyword"], first) == ("tags", "uniqueItems", second)


def test_xgrammar_comes_without_torch():
    api.lint(STARS, providers="xgrammar")
    ready = pinned_folder(process.as_adapter("xgrammar")) / READY
    assert {"torch", "transformers"}.isdisjoint(json.loads(ready.read_text())["packages"])


def test_an_engine_judges_what_each_framework_sent(tmp_path):
    schema = STARS | {"title": "Rating", "additionalProperties": False}
    entries = ["raw", "vanilla_typed", "pydantic_ai_typed"]
    api.check(schema, entries=entries, engines="outlines", jobs=1, out=tmp_path / "run")
    findings = Check(api.Run(tmp_path / "run")).findings

    def routes(words):
        [found] = [each for each in findings if words in each.message]
        return found.kind, found.field, {route.entry for route in found.routes}

    assert routes("Nobody enforces the `minimum`") == ("unenforced", "stars", {"raw"})
    assert routes("does not enforce the `minimum`") == (
        "ignored",
        "stars",
        set(entries[1:]),
    )


@pytest.mark.parametrize(("dialects", "level"), [((), "warning"), ("openai-chat", "error")])
def test_openais_rules_are_only_assumed_of_a_server_with_an_engine(tmp_path, dialects, level):
    options = {"entries": "raw_strict", "dialects": dialects, "jobs": 1, "out": tmp_path / "run"}
    run = api.check(STARS | {"title": "Rating"}, engines="outlines", **options)
    assert [each.level for each in Check(run).findings if each.rule == "OS-CLOSED"] == [level]


def test_the_table_of_features_is_current():
    stored = ROOT / engine_table.PAGE
    assert stored.read_text(encoding="utf-8") == engine_table.page()
