"""`arena check` on a project, with the real frameworks."""

import json

import pytest

from arena.findings.check import Check
from arena.store.reader import Run

TOOLS = '''
from langchain.tools import tool


@tool("pay_back")
def refund(order: str, cents: int) -> str:
    """Refunds an order."""
    raise SystemExit("a real refund")
'''
DISHES = [
    {"name": name, "input_schema": {"type": "object", "properties": {"n": {"type": "integer"}}}}
    for name in ("soup", "salad")
]


@pytest.mark.long
def test_a_decorated_tool_goes_as_it_is_and_its_body_never_runs(cli, write, tmp_path):
    write("tools.py", TOOLS)
    entries = ("--entry", "langchain", "--entry", "vanilla", "--dialect", "openai-chat")
    cli("check", "tools.py", *entries, "--out", "run", "-o", "found.json")
    whole = json.loads((tmp_path / "found.json").read_text())
    ran = [row for row in whole["trials"] if row["case"] == "valid_full"]
    assert [row["value"] for row in ran] == [{"order": "alpha", "cents": 7}] * 2
    lax = next(each for each in whole["findings"] if each["kind"] == "class")
    assert (lax["subject"], lax["field"], lax["line"]) == ("pay_back", "cents", 6)


def test_many_subjects_give_one_table_and_one_that_fails_is_no_pass(cli, write):
    write("tools.json", json.dumps(DISHES))
    write("bad.py", "raise RuntimeError('no database')")
    done = cli("check", "tools.json", "bad.py", "--entry", "raw", "--dialect", "gemini", exits=3)
    words = " ".join(done.stdout.split())
    assert (
        "soup lets bad data in salad lets bad data in" in words
        and "RuntimeError: no database" in words
    )


def test_a_subject_that_no_entry_is_for_is_no_pass(cli, write, tmp_path):
    write("tools.json", json.dumps(DISHES))
    cli("check", "tools.json", "--entry", "raw", "--dialect", "gemini", "--out", "run")
    assert not Check(Run(tmp_path / "run")).lacks_a_subject
    header = json.loads((tmp_path / "run/run.json").read_text())
    header["subjects"][1]["entries"] = ["vanilla_typed"]
    write("run/run.json", json.dumps(header))
    checked = Check(Run(tmp_path / "run"))
    assert checked.lacks_a_subject
    assert [each.subject for each in checked.findings if each.kind == "untested"] == ["salad"]
