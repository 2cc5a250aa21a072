"""An audit runs real code many times, so it calls no tool, reaches no model and leaves nothing."""

import psutil
import pytest

from arena.dialects.neutral import Request, WireSchema
from arena.testing import LocalProvider
from arena.traffic.asks import answer_asked


def test_no_tool_is_called_unless_it_is_allowed(audit, tmp_path):
    result = audit("plain.py agent")
    assert result.status == 3
    assert "add --call-tool reserve" in result.findings[0]["fix"]
    forcing = audit("plain.py forcing_agent", out="other")
    assert forcing.status == 3
    assert "reserve, and each may be real code" in forcing.text
    assert not (tmp_path / "reserved").exists()


@pytest.mark.parametrize(
    ("names", "choice", "named", "answer"),
    [
        (["record_order"], "required", "record_order", "record_order"),
        (["Order"], "required", None, "Order"),
        (["search", "Order"], "required", None, "Order"),
        (["search", "final_result"], "auto", None, "final_result"),
        (["refund"], "required", None, None),
        (["search", "refund"], "required", "refund", None),
        (["search", "SendEmail"], "required", None, None),
        (["Weather", "Order"], "required", None, None),
        (["Order"], "auto", None, None),
    ],
)
def test_which_tool_takes_the_answer(names, choice, named, answer):
    tools = tuple(WireSchema({}, {}, "openai", False, name) for name in names)
    ask = answer_asked(Request("gpt-4.1", (), tools, choice, named))
    assert (ask and ask.name) == answer


def test_a_misspelt_tool_is_named(audit):
    result = audit("plain.py agent", "--call-tool", "reserv")
    assert result.status == 2
    assert 'did you mean "reserve"' in result.text


def test_a_client_with_a_fixed_address_is_refused(audit, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    with LocalProvider() as elsewhere:
        address = elsewhere.base_url().removeprefix("http://")
        for scheme in ("http", "https"):
            result = audit(f"plain.py at_a_fixed_address {scheme}://{address}")
            assert result.status == 3
            assert f"It tried {address.removesuffix('/v1')}" in result.text
        assert elsewhere.exchanges == []
        allowed = ("--allow-host", address.removesuffix("/v1"))
        assert audit(f"plain.py at_a_fixed_address http://{address}", *allowed).status == 3
        assert len(elsewhere.exchanges) == 1


def test_no_key_is_passed_on_or_stored(audit, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-first-host")
    monkeypatch.setenv("GROQ_API_KEY", "sk-of-the-second-host")
    assert audit("plain.py shows_keys", "--limit", "2").status == 0
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json*"))
    assert "local-key local-key ***" in stored
    assert "sk-" not in stored


@pytest.mark.long
def test_a_hang_meets_the_limit_and_leaves_no_process(audit, tmp_path):
    result = audit("plain.py hangs", "--fault", "prose", "--timeout", "3")
    assert (result.status, result.conduct("prose")) == (3, "hung")
    child = int((tmp_path / "child.pid").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie"


def test_a_command_that_fails_before_any_request(audit):
    result = audit("plain.py no_such_manner")
    assert result.status == 3
    assert "no model request was seen" in result.text
    assert "KeyError: 'no_such_manner'" in result.text


def test_a_program_that_is_not_there(arena):
    status, text = arena("audit", "--", "no-such-program")
    assert status == 2
    assert 'cannot run "no-such-program"' in text


def test_it_says_how_often_the_command_will_run(audit):
    result = audit("plain.py careful", "--limit", "2", "--jobs", "2")
    assert "at most 2 more times" in result.text
    assert "The command ran 3 times." in result.text
