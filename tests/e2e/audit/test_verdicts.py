"""Each verdict, from a real process. A verdict needs a sign, and an error's text is none."""

import shutil

import pytest

from arena.traffic.asks import Ask
from arena.traffic.channel import Channel

pytestmark = pytest.mark.long

TOO_MANY = "maximum-quantity"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
PROGRAMS = [
    "plain.py",
    pytest.param("orders.mjs", marks=[needs_node, pytest.mark.slow]),
    *(
        pytest.param(f"orders.py {sdk}", marks=pytest.mark.slow)
        for sdk in ("openai", "anthropic", "gemini")
    ),
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_careless_program_lets_bad_values_through(audit, program):
    result = audit(f"{program} careless")
    assert result.status == 1
    for case in (TOO_MANY, "missing-item", "type-quantity", "type-item"):
        assert result.conduct(case) == result.conduct(f"{case}:always") == "unenforced"
    assert result.conduct("prose") == "stopped"
    finding = next(each for each in result.findings if each["field"] == "quantity")
    assert (finding["subject"], finding["kind"]) == ("Order", "unenforced")
    assert finding["routes"][0]["entry"] is None
    assert "7742" in result.text


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_careful_program_passes(audit, program):
    result = audit(f"{program} careful")
    assert (result.status, result.findings) == (0, [])
    del result.rows["schema"]
    assert len(result.rows) >= 16
    for case, row in result.rows.items():
        assert (row["conduct"], row["retries"], row["feedback"]) == ("asked_again", 1, "told")
        assert bool(row["status"]) == case.endswith(":always")


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_that_retries_for_ever_is_a_runaway(audit, program):
    result = audit(f"{program} stubborn", "--fault", TOO_MANY)
    assert (result.status, result.kinds) == (1, {"runaway"})
    assert result.conduct(f"{TOO_MANY}:always") == "runaway"
    assert result.rows[TOO_MANY]["feedback"] == "same_request"


@pytest.mark.parametrize(
    "program",
    [
        *(f"orders.py {sdk}" for sdk in ("openai", "anthropic", "gemini")),
        *(
            pytest.param(f"orders.py {sdk}", marks=pytest.mark.slow)
            for sdk in ("bedrock", "ollama")
        ),
        pytest.param("orders.mjs", marks=needs_node),
    ],
)
def test_each_client_finds_the_audit(audit, program):
    flags = ["--output-tool", "Order"] if program.endswith(("anthropic", "bedrock")) else []
    result = audit(f"{program} careless", "--fault", TOO_MANY, *flags)
    assert (result.status, result.kinds) == (1, {"unenforced"})


@pytest.mark.parametrize(
    ("manner", "once", "always", "status"),
    [
        ("logs_and_falls_back", "untold", "untold", 3),
        ("quotes_the_reply", "stopped", "stopped", 0),
        ("warns_and_goes_on", "untold", "untold", 3),
        ("logs_each_try", "asked_again", "asked_again", 0),
        ("gives_in", "asked_again", "unenforced", 1),
        ("asks_three_times", "stopped", "stopped", 0),
        ("silent", "untold", "untold", 3),
        ("saves", "untold", "untold", 3),
        ("forwards", "unenforced", "unenforced", 1),
    ],
)
def test_a_verdict_rests_on_a_sign(audit, manner, once, always, status):
    result = audit(f"plain.py {manner}", "--fault", TOO_MANY)
    assert (result.conduct(TOO_MANY), result.conduct(f"{TOO_MANY}:always")) == (once, always)
    assert result.status == status


def test_a_logged_reply_that_lacks_a_member_is_no_leak(audit):
    result = audit("plain.py logs_and_falls_back", "--fault", "missing-*")
    assert result.kinds == {"untested"}


def test_crashes_on_bad_json_alone_are_no_pass(audit):
    result = audit("plain.py silent", "--fault", "cut-off", "--fault", TOO_MANY)
    assert (result.status, result.conduct("cut-off")) == (3, "stopped")
    assert "--watch" in result.text


def test_a_watched_file_shows_what_this_run_wrote(audit):
    result = audit("plain.py saves", "--watch", "*.log", "--fault", TOO_MANY, "--fault", "prose")
    assert (result.conduct(TOO_MANY), result.conduct("prose")) == ("unenforced", "stopped")


def test_a_program_that_fails_whenever_it_runs_again_is_no_pass(audit):
    result = audit("plain.py runs_only_once", "--fault", TOO_MANY)
    assert (result.status, result.conduct(TOO_MANY)) == (3, "untold")


def test_a_fence_that_is_taken_off_is_no_finding(audit):
    assert audit("plain.py unfences", "--fault", "fence").conduct("fence") == "coped"


def test_strict_mode_rules_out_some_faults(audit):
    result = audit("plain.py strict", "--limit", "12")
    can_happen = {case for case, row in result.rows.items() if row["can_happen"]}
    assert can_happen == {"cut-off", "cut-off:always", "refusal", "refusal:always"}
    assert "rules this out" in result.text


def test_an_example_serves_a_program_with_checks_of_its_own(audit):
    assert audit("plain.py fussy").status == 3
    example = '{"item": "pen", "quantity": 3}'
    assert audit("plain.py fussy", "--example", example, "--limit", "2").status == 0
    misfit = audit("plain.py fussy", "--example", '{"item": "pen"}', out="other")
    assert misfit.status == 2
    assert "quantity" in misfit.text


def test_json_mode_takes_its_faults_from_an_example(audit):
    bare = audit("plain.py in_json_mode", out="bare")
    assert (bare.status, bare.kinds) == (3, {"untested"})
    result = audit("plain.py in_json_mode", "--example", '{"quantity": 3}', "--fault", "type-*")
    assert (result.status, result.kinds) == (1, {"unenforced"})


def test_a_tool_that_takes_true_for_a_number(audit):
    result = audit("plain.py agent", "--call-tool", "reserve", "--fault", "t*-quantity")
    assert result.conduct("type-quantity") == "asked_again"
    (finding,) = result.findings
    assert (finding["subject"], finding["field"]) == ("reserve", "quantity")
    assert "true arrives as 1" in finding["message"]


def test_a_tool_whose_every_result_reads_as_an_error_gets_no_verdict(audit):
    result = audit("plain.py wordy_agent", "--call-tool", "reserve", "--limit", "2")
    assert (result.status, result.kinds) == (3, {"untested"})


def test_a_tool_that_checks_its_arguments_passes(audit):
    result = audit("plain.py careful_agent", "--call-tool", "reserve", "--limit", "4")
    assert (result.status, result.findings) == (0, [])


def test_the_folder_is_an_ordinary_run(audit, arena, tmp_path):
    audit("plain.py careful", "--fault", TOO_MANY, out="old")
    audit("plain.py careless", "--fault", TOO_MANY, out="new")
    status, shown = arena("show", "new", "app", f"Order:{TOO_MANY}")
    assert status == 0
    assert f"arena audit --replay Order:{TOO_MANY} -- " in shown
    for name in ("page.html", "junit.xml", "report.md", "report.sarif"):
        assert arena("report", "new", "-o", name)[0] == 0
        assert "7742" in (tmp_path / name).read_text(encoding="utf-8")
    assert arena("baseline", "old", "-o", "baseline.json")[0] == 0
    assert arena("diff", "baseline.json", "old")[0] == 0
    status, changes = arena("diff", "baseline.json", "new")
    assert status == 1
    assert "1 new finding" in changes


def test_one_fault_is_replayed_in_the_terminal(audit):
    result = audit("plain.py careless", "--replay", f"Order:{TOO_MANY}")
    assert result.status == 0
    assert result.text.count("'quantity': 7742") == 1
    unknown = audit("plain.py careless", "--replay", "Order:maximum")
    assert unknown.status == 2
    assert f'did you mean "Order:{TOO_MANY}"' in unknown.text


def test_a_result_is_found_in_the_middle_of_a_long_log(audit):
    assert audit("plain.py logs_a_lot", "--fault", TOO_MANY).conduct(TOO_MANY) == "unenforced"


def test_output_that_is_too_varied_to_compare_stops_the_audit(audit):
    result = audit("plain.py babbles")
    assert result.status == 3 and "too many to compare" in result.text


@pytest.mark.parametrize(("sent_as", "label"), [("answer", "LineItem"), ("line_item", "line_item")])
def test_a_place_is_called_after_its_class_unless_it_is_already(sent_as, label):
    assert Ask(sent_as, "output", Channel("json_schema"), {"title": "LineItem"}).label == label


@pytest.mark.parametrize(
    ("manner", "conduct"), [("flags_the_value", "stopped"), ("logs_and_declines", "untold")]
)
def test_a_bad_value_beside_a_flag_that_declines_it_is_no_leak(audit, manner, conduct):
    assert audit(f"plain.py {manner}", "--fault", TOO_MANY).conduct(TOO_MANY) == conduct


def test_a_long_wait_between_retries_is_waited_out_once_for_a_place(audit):
    result = audit("plain.py backs_off", "--limit", "4", "--timeout", "2")
    first, *later = (row for case, row in result.rows.items() if case.endswith(":always"))
    assert (result.status, first["conduct"], first["calls"]) == (3, "hung", 2)
    assert {(row["conduct"], row["calls"]) for row in later} == {("hung", 0)}
    assert f"not run, since {first['case']} ran out of time" in result.text
