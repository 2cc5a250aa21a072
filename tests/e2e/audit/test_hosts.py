"""An audit, `serve` and the fixture answer as the host that the client meant."""

import json
import os
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import openai
import pytest
import trustme

from arena.commands.serve import serve
from arena.server import guard
from arena.testing import LocalProvider
from tests.conftest import needs_confinement, needs_node

HELLO = [{"role": "user", "content": "Hello."}]
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
FORMAT = {"type": "json_schema", "json_schema": {"name": "Count", "schema": SCHEMA}}
TOOLS = [{"type": "function", "function": {"name": "count", "parameters": SCHEMA}}]
# OpenAI takes an output format beside tools, and Groq does not.
BOTH = {"model": "gpt-4.1", "messages": HELLO, "response_format": FORMAT, "tools": TOOLS}
RULE = "GQ-FORMAT-TOOLS"
HOSTS = '[tool.arena]\nhosts = { "llm.example.test" = "groq", "localhost:8000" = "groq" }\n'

CLIENTS = {
    "openai": """
import openai
client = openai.OpenAI(base_url=URL, api_key="sk-written-in-the-code", max_retries=0)
print(client.api_key, client.chat.completions.create(**BODY).choices[0].message.content)
""",
    "requests": """
import requests
print(requests.post(f"{URL}/chat/completions", json=BODY).json()["choices"][0]["message"])
""",
    "urllib": """
import json, urllib.request
print(urllib.request.urlopen(f"{URL}/chat/completions", json.dumps(BODY).encode()).read())
""",
}


@pytest.fixture
def audited(audit, write):
    write("pyproject.toml", HOSTS)

    def run(code, url, *flags):
        app = write("app.py", f"URL, BODY = {url!r}, {BOTH!r}\n{code}")
        return audit(str(app), "--limit", "0", *flags)

    return run


def rules(result):
    return {finding["rule"] for finding in result.findings}


@pytest.mark.parametrize(
    ("client", "url"),
    [
        ("openai", "https://llm.example.test/v1"),
        ("requests", "https://llm.example.test:8443/v1"),
        ("urllib", "http://llm.example.test:8000/v1"),
    ],
)
def test_a_fixed_address_is_answered_with_its_hosts_rules(audited, tmp_path, client, url):
    result = audited(CLIENTS[client], url)
    assert result.status == 1 and RULE in rules(result), result.text
    stored = (tmp_path / "run/evidence.jsonl").read_text()
    assert '"provider": "groq"' in stored
    assert "sk-written" not in stored and "PRIVATE KEY" not in stored


def test_the_stored_run_is_judged_alike_with_the_table_gone(audited, arena, tmp_path):
    audited(CLIENTS["urllib"], "https://llm.example.test/v1")
    (tmp_path / "pyproject.toml").unlink()
    assert arena("score", "run")[0] == 0
    assert RULE in (tmp_path / "run/trials.jsonl").read_text()


@needs_node
@pytest.mark.parametrize("scheme", ["https", "http"])
def test_nodes_fetch_is_answered_too(audit, write, scheme):
    if "--use-env-proxy" not in subprocess.check_output(["node", "--help"], text=True):
        pytest.skip("this Node.js reads no proxy variable")
    write("pyproject.toml", HOSTS)
    options = json.dumps({"method": "POST", "body": json.dumps(BOTH)})
    code = (
        f'await (await fetch("{scheme}://llm.example.test/v1/chat/completions", {options})).text()'
    )
    assert RULE in rules(audit(str(write("app.mjs", code)), "--limit", "0"))


@needs_confinement
def test_a_providers_own_host_needs_no_table_and_one_with_no_rules_says_so(audited):
    result = audited(CLIENTS["urllib"], "https://api.deepinfra.com/v1/openai")
    assert "arena has no rules for api.deepinfra.com" in result.text
    assert rules(result) == {None}


@needs_confinement
@pytest.mark.parametrize(
    ("host", "level"), [("api.openai.com", "error"), ("ai-gateway.vercel.sh", "warning")]
)
def test_a_closed_map_is_an_error_only_where_strict_mode_is_known(audited, host, level):
    closed = {"type": "object", "properties": {}, "additionalProperties": False}
    schema = closed | {"properties": {"grams": closed}, "required": ["grams"]}
    wanted = FORMAT | {"json_schema": {"name": "Recipe", "schema": schema, "strict": True}}
    body = {"model": "gpt-4.1", "messages": HELLO, "response_format": wanted}
    result = audited(f"BODY = {body!r}{CLIENTS['urllib']}", f"https://{host}/v1")
    assert [each["level"] for each in result.findings if each["kind"] == "emptied"] == [level]


@needs_confinement
def test_a_route_that_is_not_served_at_a_providers_host_is_no_pass(audited):
    code = CLIENTS["urllib"].replace("/chat/completions", "/v2/chat")
    result = audited(code, "https://api.cohere.com")
    assert result.status == 3
    assert "api.cohere.com/v2/chat" in result.text and "does not serve" in result.text


def test_any_other_host_is_still_refused(audited):
    result = audited(CLIENTS["urllib"], "https://files.example.test/v1")
    assert result.status == 3
    assert "It tried files.example.test:443" in result.text and "`hosts` in" in result.text


def test_a_client_that_distrusts_the_certificate_is_no_pass(audited):
    code = f"""{CLIENTS["urllib"]}
import contextlib, ssl
with contextlib.suppress(OSError):
    urllib.request.urlopen(URL, context=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
"""
    result = audited(code, "https://llm.example.test/v1")
    assert result.status == 3 and "connected to llm.example.test" in result.text


def test_an_allowed_host_keeps_its_roots_and_is_never_answered_for(audit, write, monkeypatch):
    class Real(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(204)
            self.end_headers()

    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    monkeypatch.setenv("SSL_CERT_FILE", str(write("roots.pem", authority.cert_pem.bytes())))
    write("pyproject.toml", '[tool.arena]\nhosts = { "localhost" = "groq" }')
    with HTTPServer(("127.0.0.1", 0), Real) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"https://localhost:{server.server_port}"
        code = f"import urllib.request as r; print('got', r.urlopen({address!r}).status)"
        result = audit(str(write("app.py", code)), "--allow-host", "localhost")
        server.shutdown()
    assert "got 204" in result.text


def test_a_providers_variable_brings_its_rules(arena_provider):
    openai.OpenAI().chat.completions.create(**BOTH)
    arena_provider.assert_schemas_work()
    groq = openai.OpenAI(base_url=os.environ["GROQ_API_BASE"])
    groq.chat.completions.create(**BOTH)
    with pytest.raises(AssertionError, match="refuses the request"):
        arena_provider.assert_schemas_work()
    arena_provider.enforcing = True
    with pytest.raises(openai.BadRequestError, match=RULE):
        groq.chat.completions.create(**BOTH)


def test_azures_routes_bring_its_rules(arena_provider):
    openai.AzureOpenAI(api_version="2024-10-21").chat.completions.create(**BOTH)
    assert arena_provider.exchanges[0].provider == "azure"
    assert arena_provider.requests[0].output.rule_book == "azure"


def test_a_host_with_no_rules_passes_no_check_of_schemas(arena_provider):
    client = openai.OpenAI(base_url=arena_provider.base_url(host="api.deepinfra.com"))
    client.chat.completions.create(**BOTH)
    with pytest.raises(AssertionError, match="no rules"):
        arena_provider.assert_schemas_work()
    with pytest.raises(ValueError, match="`hosts`"):
        arena_provider.base_url(host="llm.example.test")


@pytest.mark.parametrize(
    ("own", "path"),
    [
        ("https://me:secret@api.groq.com/openai/v1", "/api.groq.com/v1"),
        ("http://localhost:8000/v1", "/localhost:8000/v1"),
        ("http://127.0.0.1:1/localhost:8000/v1", "/localhost:8000/v1"),  # set once already
        ("https://api.openai.com/v1", "/v1"),
        ("https://other.example.test/v1", "/other.example.test/v1"),
        ("http://llm/v1", "/llm:80/v1"),
    ],
)
def test_the_users_own_address_keeps_its_host(own, path):
    changes = guard.simulated(
        {"OPENAI_BASE_URL": own}, "http://127.0.0.1:1", {"localhost:8000": "groq"}
    )
    assert changes["OPENAI_BASE_URL"] == changes["OPENAI_API_BASE"] == f"http://127.0.0.1:1{path}"
    assert changes["AZURE_OPENAI_ENDPOINT"] == "http://127.0.0.1:1"


def test_an_unknown_host_in_a_variable_gets_nobodys_rules(monkeypatch):
    refused_by_openai = {**FORMAT, "json_schema": {**FORMAT["json_schema"], "strict": True}}
    monkeypatch.setenv("OPENAI_BASE_URL", "https://other.example.test/v1")
    with LocalProvider(enforcing=True) as provider:
        client = openai.OpenAI(base_url=provider.environment["OPENAI_BASE_URL"], api_key="k")
        client.chat.completions.create(**BOTH | {"response_format": refused_by_openai})
    assert (provider.exchanges[0].host, provider.exchanges[0].status) == ("other.example.test", 200)


def test_serve_stands_in_for_a_server_at_its_own_port(write, monkeypatch):
    with LocalProvider() as free:
        port = int(free.base_url("anthropic").rpartition(":")[2])
    settings = write("pyproject.toml", f'[tool.arena.hosts]\n"127.0.0.1:{port}" = "groq"')
    monkeypatch.chdir(settings.parent)
    log = []
    with (
        serve((), enforcing=True, output_tool=None, port=port, log=log.append) as provider,
        pytest.raises(openai.BadRequestError, match=RULE),
    ):
        openai.OpenAI(base_url=provider.base_url(), api_key="k").chat.completions.create(**BOTH)
    assert json.loads(log[0])["provider"] == "groq"


def test_the_fixture_reads_the_table(write, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as real:
        port = real.getsockname()[1]
        write("pyproject.toml", HOSTS.replace("8000", str(port)))
        test = f"""
import socket, openai, pytest

def test_it(arena_provider):
    arena_provider.enforcing = True
    with pytest.raises(openai.BadRequestError, match="{RULE}"):
        openai.OpenAI().chat.completions.create(**{BOTH!r})
    with pytest.raises(ConnectionRefusedError, match="simulated"):
        socket.create_connection(("localhost", {port}))
"""
        write("test_app.py", test)
        write(".env", "OPENAI_BASE_URL=https://llm.example.test/v1")
        command = [sys.executable, "-m", "pytest", "-q"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('{ "a.test" = "grok" }', 'hosts, "a.test": no provider with rules is called "grok"'),
        ('{ "a.test" = "grok" }', 'did you mean "groq"'),
        ('{ "http://a.test/v1" = "groq" }', "the host and the port alone"),
        ('{ a.test = "groq" }', "in quotes"),
        ('"groq"', "must be a table"),
    ],
)
def test_a_mistake_in_the_table_has_a_place_and_a_fix(arena, write, table, words):
    write("pyproject.toml", f"[tool.arena]\nhosts = {table}")
    status, text = arena("audit", "--", "true")
    assert status == 2 and "pyproject.toml, [tool.arena]" in text and words in text
