"""An audit runs real code many times, so it calls no tool, reaches no model and leaves nothing."""

import socket
import subprocess

import psutil
import pytest

from arena.dialects.neutral import Request, WireSchema
from arena.load.adapters import answer_tools
from arena.server import guard
from arena.testing import LocalProvider
from arena.traffic.asks import answer_asked
from tests.conftest import needs_confinement
from tests.e2e.audit.conftest import PROGRAMS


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
        (["close_account"], "required", "close_account", None),
        (["ShipCrate"], "required", None, None),
        (["search", "Order"], "required", None, "Order"),
        (["search", "final_result"], "auto", None, "final_result"),
        (["search", "final_result_Cat"], "required", None, "final_result_Cat"),
        (["refund"], "required", None, None),
        (["search", "refund"], "required", "refund", None),
        (["Order", "refund"], "required", "refund", None),
    ],
)
def test_which_tool_takes_the_answer(names, choice, named, answer):
    tools = tuple(WireSchema({}, {}, "openai", False, name) for name in names)
    ask = answer_asked(Request("gpt-4.1", (), tools, choice, named), ["Order", *answer_tools()])
    assert (ask and ask.name) == answer


def test_a_forced_tool_stops_the_audit_with_the_flag_to_add(audit, tmp_path):
    stopped = audit("plain.py forces ShipCrate")
    assert (stopped.status, (tmp_path / "called").exists()) == (3, False)
    assert "add --output-tool ShipCrate" in stopped.text
    assert (
        audit("plain.py forces ShipCrate", "--output-tool", "ShipCrate", "--limit", "1").status == 0
    )


@needs_confinement
def test_a_client_that_ignores_the_proxy_reaches_only_an_allowed_port(audit):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        port = server.getsockname()[1]
        for flags in ([], ["--allow-host", "localhost"]):
            refused = audit(f"plain.py past_the_proxy {port}", *flags)
            assert refused.status == 3 and "--allow-host HOST:PORT" in refused.text
        with pytest.raises(BlockingIOError):
            server.accept()
        for name, allowed in {"one": f"localhost:{port}", "any": "localhost:*"}.items():
            flags = ["--allow-host", allowed, "--limit", "1"]
            assert audit(f"plain.py past_the_proxy {port}", *flags, out=name).status == 0


def test_a_host_with_no_port_is_reached_through_the_proxy_and_no_other_is(audit):
    with LocalProvider() as elsewhere:
        address = elsewhere.base_url().removeprefix("http://")
        by_name = address.replace("127.0.0.1", "localhost")
        allowed = ("--allow-host", "localhost")
        assert (
            f"It tried {address}"
            in audit(f"plain.py at_a_fixed_address http://{address}", *allowed).text
        )
        assert elsewhere.exchanges == []
        audit(f"plain.py at_a_fixed_address http://{by_name}", *allowed)
        assert [each.path for each in elsewhere.exchanges] == ["/v1/chat/completions"]
        # It speaks no TLS, so only a tunnel to it gives this error.
        assert "SSL" in audit(f"plain.py at_a_fixed_address https://{by_name}", *allowed).text


def test_an_allowed_host_that_is_a_url_is_bad_usage(audit):
    result = audit("plain.py careful", "--allow-host", "https://localhost/")
    assert result.status == 2 and "HOST:PORT" in result.text


@pytest.mark.parametrize(
    "name",
    ["MOONSHOTAI_API_KEY", "GOOGLE_GENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SESSION_TOKEN"],
)
def test_a_providers_key_is_replaced_and_no_other_variable(name):
    others = {"SHOP_API_KEY": "real", "OPENAI_MAX_TOKENS": "5"}
    changes = guard.simulated({name: "real", **others}, "http://127.0.0.1:1")
    assert changes[name] == "local-key"
    assert not changes.keys() & {*others, "GROQ_API_KEY"}


def test_a_user_of_azure_alone_gets_none_of_openais_own_addresses(write, monkeypatch):
    azure = {"AZURE_OPENAI_ENDPOINT": "x"}
    assert not guard.simulated(azure, "").keys() & {"OPENAI_BASE_URL", "OPENAI_API_BASE"}
    assert "OPENAI_BASE_URL" in guard.simulated(azure | {"OPENAI_API_KEY": "x"}, "")
    monkeypatch.chdir(write(".env", "AZURE_OPENAI_ENDPOINT=x\nOPENAI_API_KEY=\n").parent)
    assert "OPENAI_BASE_URL" not in guard.simulated({}, "")


def test_an_empty_key_stays_empty_beside_one_that_is_set(write, monkeypatch):
    monkeypatch.chdir(write(".env", "OPENAI_API_KEY=\nAZURE_OPENAI_API_KEY=\n").parent)
    assert guard.simulated({}, "")["AZURE_OPENAI_API_KEY"] == "local-key"
    changes = guard.simulated({"OPENAI_API_KEY": "real"}, "")
    assert (changes["OPENAI_API_KEY"], changes["AZURE_OPENAI_API_KEY"]) == ("local-key", "")


def test_which_hosts_are_a_models():
    models = ["api.groq.com:443", "api.x.ai", "aiplatform.eu.rep.googleapis.com", "api.cohere.com"]
    assert all(map(guard.leads_to_a_model, models))
    assert not any(map(guard.leads_to_a_model, ["files.test:443", "api.zendesk.com", "localhost"]))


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
    monkeypatch.setenv("DATABASE_URL", "postgres://shop:sk-in-a-url-7@db/shop")
    monkeypatch.setenv("SHOP_TOKEN", "sk-of-no-model-7")
    monkeypatch.setenv("DB_PASSWORD", "quantity")  # too plain to mask: the schema has it
    assert audit("plain.py shows_keys --token sk-given", "--limit", "2").status == 0
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json*"))
    assert "local-key local-key ***" in stored
    assert "postgres://shop:***@db/shop *** quantity" in stored
    assert "sk-" not in stored


def test_nor_is_one_from_a_dotenv_file(audit, write, tmp_path):
    write(".env", "export GROQ_API_KEY='sk-of-groq'\r\nSHOP_TOKEN=sk-of-the-shop-7 # ours\n")
    shows = "import os; print(os.environ['GROQ_API_KEY'], open('.env').read().split('='))"
    write("app.py", f"{shows}\n{(PROGRAMS / 'plain.py').read_text()}")
    assert audit(f"{tmp_path / 'app.py'} careful", "--limit", "1").status == 0
    stored = (tmp_path / "run/evidence.jsonl").read_text()
    assert "local-key ['export GROQ_API_KEY'" in stored and "sk-" not in stored


def test_git_ignores_the_run_folder(audit, tmp_path):
    audit("plain.py careful", "--limit", "1")
    subprocess.run(["git", "init", "-q"], check=True)
    added = subprocess.run(["git", "add", "-An"], capture_output=True, text=True, check=True).stdout
    assert (tmp_path / "run" / "evidence.jsonl").exists()
    assert added == "add 'run.json'\n"  # the report, which is beside the folder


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
    assert "The command ran 4 times." in result.text
