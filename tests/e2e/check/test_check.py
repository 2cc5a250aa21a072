"""`arena check`, on entries whose flaws are known."""

import json
import shutil

import pytest

from arena.findings.check import Check
from arena.judge.by_class import still_breaks
from arena.store.reader import Run
from tests.paths import DATA, FIXTURES
from tests.schema.test_examples import fan_out
from tests.schema.test_rules import TEXT, record

LEVEL = {"type": "integer", "minimum": 1, "maximum": 5}
DISH = record(dish=TEXT, level=LEVEL)
QUICK = ("--dialect", "openai-chat", "--env", "current", "--jobs", "1", "--out", "run")


@pytest.fixture
def check(cli, write, tmp_path):
    shutil.copytree(FIXTURES / "adapters", tmp_path / "adapters")

    def run(schema, entries, *options, exits=0):
        source = schema if isinstance(schema, str) else write("dish.json", json.dumps(schema)).name
        named = (word for entry in entries.split() for word in ("--entry", entry))
        done = cli("check", source, *named, *QUICK, *options, exits=exits)
        done.words = " ".join(done.stdout.split())
        return done

    return run


def kinds(folder):
    """By entry, the kinds that were found, without the notes."""
    found = {}
    for verdict in Check(Run(folder)).checked_routes:
        own = {finding.kind for finding in verdict.findings if finding.level != "note"}
        found[verdict.result.entry.id] = own
    return found


def test_one_screen_answers_the_four_questions(check, tmp_path):
    done = check(DISH, "honest trusting unbounded picky fussy")
    for said in (
        "honest ✓ ok trusting lets bad data in unbounded lets bad data in",
        "picky false rejection fussy not sent",
        "error: dish is not checked: most bad values reach your code",
        "error: A bad dish.level reaches your code: 6 breaks its `maximum`",
        "error: dish is never sent: the framework raises TypeError: no schema pleases me",
    ):
        assert said in done.words
    lines = done.stdout.splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 80
    assert kinds(tmp_path / "run") == {
        "honest": set(),
        "trusting": {"unenforced"},
        "unbounded": {"unenforced", "loosened"},
        "picky": {"false-rejection", "untested"},  # it rejects bad values for no fault of theirs
        "fussy": {"unsent", "untested"},
    }


def test_a_refusal_comes_with_its_fix_and_can_fail_the_command(check):
    optional = {**DISH, "required": ["dish"]}
    done = check(optional, "honest", "--full", "--fail-on", "rejected", exits=1)
    assert "honest refused" in done.words and "help: require it" in done.words


@pytest.mark.parametrize(
    ("entry", "options", "exits", "said"),
    [
        ("honest", "--fail-on any", 0, "honest ✓ ok"),
        ("picky", "--fail-on unenforced", 3, "did not come through either"),
        ("honest", "--limit 0 --fail-on unenforced", 3, "not tested: --limit is 0"),
        ("honest", "--limit 0 --fail-on rejected", 0, "not tested: --limit is 0"),
        ("honest", "--slot tool", 3, "honest not tested"),
        ("honest", "--model azure/gpt-4.1", 3, "not tested on the route that azure/gpt-4.1"),
        ("lossy", "--fail-on any", 1, "with data changed or lost"),
        ("stubborn", "--fail-on runaway", 1, "stubborn never stopped"),
    ],
)
def test_a_gate_passes_only_on_what_was_measured(check, entry, options, exits, said):
    assert said in check(DISH, entry, *options.split(), exits=exits).words


def test_a_repair_is_judged_only_once_the_user_says_what_was_meant(check, tmp_path):
    reply = ("--reply", '{"dish": "dal", "level": "2"}', "--fail-on", "wrong-value")
    done = check(DISH, "mending", *reply)
    assert 'gets {"dish": "dal", "level": 2}, which is not judged' in done.words
    for level, exits in ((2, 0), (3, 1)):
        shutil.rmtree(tmp_path / "run")
        meant = json.dumps({"dish": "dal", "level": level})
        check(DISH, "mending", *reply, "--intended", meant, exits=exits)


def test_a_saved_arena_runs_and_replays_a_reply(check, cli, tmp_path):
    reply = '{"dish": "dal", "level": "hot"}'
    done = check(DISH, "trusting", "--reply", reply, "--save", "kept/dish.toml", "-o", "out.html")
    assert f"gave bad data, silently; the caller gets {reply} [trusting, on" in done.words
    assert "is not checked" in (tmp_path / "out.html").read_text(encoding="utf-8")
    cli("run", "kept/dish.toml", "kept/dish.wire.toml", "--entry", "trusting", *QUICK[:-1], "again")
    rows = {row["case"]: row for row in Run(tmp_path / "again").rows()}
    assert rows["schema"]["verdicts"] == ["verbatim"]
    assert rows["reply_1_always"]["silent_failure"] and not rows["valid_full"]["silent_failure"]


def test_a_stall_on_a_recursive_schema_is_waited_for_once(check, tmp_path):
    tree = record(children={"type": "array", "items": {"$ref": "#"}})
    done = check(tree, "stalling", "--timeout", "1")
    assert "is never sent: the framework hangs" in done.words
    assert [row["outcome"] for row in Run(tmp_path / "run").rows()] == ["hung", "passed_through"]


@pytest.mark.parametrize("entry", ["mismatched", "mismatched_later"])
def test_a_route_that_fails_on_a_trivial_type_is_one_finding_and_no_blame(check, tmp_path, entry):
    several = [DISH | {"title": "Dish"}, record(name=TEXT) | {"title": "Cook"}]
    check(several, entry, "--limit", "2", "--fail-on", "error", exits=3)
    (only,) = Check(Run(tmp_path / "run")).findings
    assert only.kind == "untested" and "no attribute 'connect'" in only.message


def test_a_class_goes_to_the_entry_as_it_is_and_stays_with_the_run(cli, write, tmp_path):
    source = (
        "from pydantic import BaseModel, field_validator\n"
        "class Dish(BaseModel):\n"
        "    name: str\n"
        "    @field_validator('name')\n"
        "    def known(cls, name): return name.upper()\n"
    )
    write("models.py", source)
    check = "check models.py:Dish --entry vanilla_typed --dialect openai-chat --out run"
    cli(*check.split())
    row = next(row for row in Run(tmp_path / "run").rows() if row["case"] == "valid_full")
    assert row["value"] == {"name": "ALPHA"} and not row["silent_failure"]

    show = ("show", "run", "vanilla_typed", "valid_full")
    assert "arena check models.py:Dish" in cli(*show).stdout
    assert "@field_validator" in cli(*show, "--repro").stdout
    write("models.py", source.replace("upper", "lower"))
    assert "models.py" in cli(*show, "--repro", exits=2).stderr
    assert "class › text changed" in " ".join(
        cli(*check.split(), "--resume", exits=2).stderr.split()
    )


def test_a_made_up_tool_name_is_an_identifier(check, write, tmp_path):
    write("2-hot dishes.json", json.dumps(DISH))
    check("2-hot dishes.json", "raw", "--slot", "tool", "--limit", "0")
    cases = [arena.cases[0] for arena in Run(tmp_path / "run").arenas.values()]
    assert {case.tools[0].name for case in cases} == {"tool_2_hot_dishes", "trivial"}


def test_an_example_serves_where_no_value_can_be_derived(check):
    schema = record(code={"type": "string", "pattern": r"^(?=.*a{3})(?=.*7{4})(?=.*Z{2}).{9}$"})
    assert "--example" in check(schema, "trusting", exits=2).stderr
    wrong = check(schema, "trusting", "--example", '{"code": "x"}', exits=2)
    assert "at /code: breaks the schema" in wrong.stderr
    assert (
        "trusting lets bad data in"
        in check(schema, "trusting", "--example", '{"code": "aaa7777ZZ"}').words
    )


@pytest.mark.parametrize(
    ("schema", "complaint"),
    [
        ({"name": "Ada"}, "not a schema"),
        (record(level={**LEVEL, "minimum": 9}), "at /properties/level: no value can satisfy"),
        (record(size={"$ref": "#/$defs/size"}), "at /properties/size/$ref"),
        (record(size={"$ref": "https://example.invalid/size"}), "nothing is ever fetched"),
        (fan_out(40, lambda ref: {"anyOf": [ref, ref]}), "subschemas apply to one value"),
        ({"$ref": "#"}, "leads back to itself"),
        (record(next={"$ref": "#"}), "at /properties/next"),
    ],
)
def test_bad_input_exits_with_2_and_runs_nothing(check, tmp_path, schema, complaint):
    assert complaint in check(schema, "honest", exits=2).stderr
    assert not (tmp_path / "run").exists()


def test_a_constraint_is_unenforced_only_if_that_very_one_is_still_broken():
    card = record(by={"const": "card"}, digits={"type": "string", "pattern": "^[0-9]{4}$"})
    schema = record(pay={"oneOf": [card, record(by={"const": "cash"})]})
    said = {"pay": {"by": "card", "digits": 7}}
    assert still_breaks(schema, said, {"pay": {"by": "card", "digits": 7, "tip": 1}})
    assert not still_breaks(schema, said, {"pay": {"by": "card", "digits": "7"}})


def reports():
    file = DATA / "reported-cases.jsonl"
    return list(map(json.loads, file.read_bytes().splitlines())) if file.exists() else []


@pytest.mark.slow
@pytest.mark.parametrize("report", reports(), ids=lambda report: report["id"])
def test_a_public_bug_report_can_be_put_to_the_command(report, cli, write, tmp_path):
    write("reported.json", json.dumps(report["schema"]))
    options = ["--slot", report["slot"], "--dialect", report["dialect"], "--out", "run"]
    options += ["--entry", report["framework"].replace("-", "_") + "_typed"]
    cli("check", "reported.json", *options, *(f"--reply={text}" for text in report["replies"]))
    (verdict,) = Check(Run(tmp_path / "run")).checked_routes
    assert verdict.is_measured
    assert any(verdict.result.rows("replies")) == bool(report["replies"])
