"""A finding's words, its key, how findings merge, and the gate that reads them."""

import json
from dataclasses import replace

import pytest

from arena.findings import codes
from arena.findings.finding import CallSite, Cure, Facts, Finding, is_ignored, merged, placed
from arena.findings.flaws import of_flaw
from arena.findings.gate import exit_status
from arena.findings.kinds import GATES, LEVELS
from arena.load.structure import format_schema
from arena.model import Route, SourceLine
from arena.report import findings as listing
from arena.report.formats import annotations, terminal
from arena.report.repository import Repository

CODES = [each for each in vars(codes).values() if isinstance(each, codes.Code)]
CHAT, CLAUDE = Route("one", "openai-chat", "gpt"), Route("two", "anthropic", "claude")
EMPTIED = Finding(codes.EMPTIED, "Crate", "labels", origin="crates.py", routes=(CHAT,))
ASSUMED = replace(EMPTIED, assumed=("the model is gpt",))
UNREAD = Finding(codes.UNREAD, "Pallet")


@pytest.mark.parametrize("language", ["python", "zod", "json"])
def test_every_code_has_its_own_name_and_words_in_each_language(language):
    assert len({code.name for code in CODES}) == len(CODES)
    for code in CODES:
        finding = Finding(code, "Crate", "size", Facts(advice="shrink it."), language=language)
        assert finding.message and finding.fix


def test_a_key_outlives_a_moved_line_a_new_version_and_new_words():
    facts = Facts("maximum", name="engine 1.0", value="6", why="it is too large")
    before = Finding(codes.ENGINE_IGNORES, "Crate", "size", facts, origin="crates.py", line=3)
    after = replace(
        before,
        code=replace(before.code, message="{it} is free"),
        facts=Facts("maximum", name="engine 2.0", value="7", why="too big"),
        origin="./crates.py",
        line=40,
        routes=(CLAUDE,),
        calls=(CallSite("app.py", 9),),
    )
    assert before.key == after.key and before.message != after.message
    others = [
        replace(before, origin="boxes.py"),
        replace(before, field="weight"),
        replace(before, rule="X-1"),
        replace(before, facts=replace(facts, keyword="minimum")),
    ]
    assert len({each.key for each in (before, *others)}) == 5


def test_findings_with_one_key_join_their_calls_and_routes_and_keep_each_reason():
    first = Finding(codes.RAISES_FIRST, "Crate", facts=Facts(why="no tuples"), routes=(CHAT,))
    second = replace(first, facts=Facts(why="no sets"), routes=(CLAUDE,))
    calls = CallSite("a.py", 1), CallSite("b.py", 2)
    (one,) = merged([replace(first, calls=calls[:1]), replace(second, calls=calls[1:])])
    assert (one.calls, one.routes) == (calls, (CHAT, CLAUDE))
    assert one.as_json()["calls"] == [{"file": "a.py", "line": 1}, {"file": "b.py", "line": 2}]
    assert one.message.endswith("no tuples")
    assert "two on anthropic: no sets" in annotations.text_of(one)


def test_a_cure_for_one_call_is_not_claimed_for_another():
    cured = replace(EMPTIED, cure=Cure("tool mode"))
    assert "use tool mode" in merged([cured, cured])[0].fix
    assert "tool mode" not in merged([cured, EMPTIED])[0].fix


def test_an_assumption_makes_a_warning_until_it_is_seen_without_one():
    assert (ASSUMED.level, merged([ASSUMED, EMPTIED])[0].level) == ("warning", "error")
    blocks = list(listing.blocks([ASSUMED], lambda _: "", full=False))
    for text in (
        terminal.render(blocks),
        annotations.sarif([ASSUMED], Repository()),
        annotations.github([ASSUMED], Repository()),
        json.dumps(ASSUMED.as_json()),
    ):
        assert "the model is gpt" in text and "warning" in text


@pytest.mark.parametrize(
    ("findings", "words", "status"),
    [
        ([EMPTIED], "error", 1),
        ([EMPTIED], "tightened", 1),
        ([EMPTIED], "rejected", 0),
        ([EMPTIED, UNREAD], "error", 1),
        ([EMPTIED, UNREAD], "none", 0),
        ([EMPTIED], "none error", 1),
        ([UNREAD], "error", 3),
        ([UNREAD], "any", 1),
        ([ASSUMED], "error", 0),
        ([ASSUMED], "warning", 1),
    ],
)
def test_the_gate(findings, words, status):
    assert exit_status(findings, words.split()) == status
    assert exit_status(findings, words.split(), is_incomplete=True) == (status or 3)


def test_the_settings_know_every_gate_and_kind():
    schema = format_schema("project")
    assert set(schema["properties"]["fail-on"]["items"]["enum"]) == set(GATES)
    assert set(schema["$defs"]["kind"]["enum"]) == set(LEVELS)


def test_a_finding_is_ignored_only_if_each_of_its_routes_is():
    both = replace(EMPTIED, routes=(CHAT, CLAUDE), rule="X-1")
    assert not is_ignored(both, [{"dialect": "anthropic"}])
    assert is_ignored(both, [{"dialect": "anthropic"}, {"entry": "o*"}])
    assert is_ignored(both, [{"rule": "X-*", "field": "labels"}])
    assert not is_ignored(both, [{"rule": "Y-*", "field": "labels"}])


def test_a_finding_stands_at_the_nearest_line_that_is_known():
    schema = {"properties": {"labels": {"items": {"properties": {"text": {}}}}}}
    places = {
        "": SourceLine("crates.py", 1, ""),
        "/properties/labels": SourceLine("base.py", 7, "labels"),
    }
    found = placed(replace(EMPTIED, field="labels[].text"), schema, places, "crates.py")
    assert (found.origin, found.file, found.line) == ("crates.py", "base.py", 7)


@pytest.mark.parametrize(
    ("member", "level", "said"),
    [
        ({"type": "array"}, "note", "can send []"),
        ({"type": "object", "default": {}}, "note", "can send {}"),
        ({"type": "string", "default": ""}, "note", 'can send ""'),
        ({"type": "integer", "default": 3}, "note", "can send 3"),
        ({"type": ["string", "null"]}, "note", "can send null"),
        ({"type": "string"}, "warning", "allow None"),
        ({"type": "string", "default": None}, "warning", "allow None"),
        ({"type": "array", "minItems": 1}, "warning", "allow None"),
    ],
)
def test_an_optional_member_sent_as_required_matters_if_nothing_means_absent(member, level, said):
    schema = {"properties": {"lid": {"$ref": "#/$defs/Lid"}}}
    schema["$defs"] = {"Lid": {"properties": {"x": member}}}
    flaw = {"verdict": "tightened", "keyword": "required", "pointer": "", "field": "lid.x"}
    finding = of_flaw(flaw, "Crate", "python", schema)
    assert finding.level == level and said in finding.fix


@pytest.mark.parametrize(
    ("rule", "keyword", "said"),
    [
        ("OS-CLOSED", "additionalProperties", 'set `model_config = ConfigDict(extra="forbid")`'),
        ("GO-ADDITIONAL", "additionalProperties", 'drop `extra="forbid"`'),
        ("M-REQUIRED", "required", "the rule's own"),
    ],
)
def test_a_rules_fix_is_chosen_by_the_rule_and_not_by_its_words(rule, keyword, said):
    flaw = {"verdict": "rejected", "keyword": keyword, "pointer": "", "field": "", "rule": rule}
    flaw |= {"message": "no", "fix": "the rule's own"}
    assert of_flaw(flaw, "Crate", "python", {}).fix.startswith(said)
