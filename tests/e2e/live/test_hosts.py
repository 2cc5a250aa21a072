"""Live runs on each host, against a stand-in on loopback."""

import json
import os

import pytest
from aiohttp import web
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from arena.errors import InputError
from arena.model import Target
from arena.providers.access import bedrock as signing
from arena.providers.live import address, base_url

ANSWER = '{"name": "live"}'
MODEL = "eu.anthropic.claude-haiku-4-5-20251001-v1:0"
PROFILE = Credentials("AKIDOFTHETEST", "the-secret-of-the-test", "the-session-token-of-the-test")


@pytest.fixture(autouse=True)
def aws_files(monkeypatch, tmp_path):
    """The chain can find this folder's files, and nothing else."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))
    signing._session.cache_clear()
    yield
    signing._session.cache_clear()


@pytest.fixture
def profile(tmp_path):
    (tmp_path / "AWS_CONFIG_FILE").write_text(
        f"[default]\nregion = eu-west-1\naws_access_key_id = {PROFILE.access_key}\n"
        f"aws_secret_access_key = {PROFILE.secret_key}\naws_session_token = {PROFILE.token}\n"
    )


@pytest.fixture
def on(live, landmark):
    def go(provider, server, path="", **options):
        chosen = {"entries": ["raw"], "providers": [provider], "base_url": server.root + path}
        return live(landmark, server, **chosen | options)

    return go


def stored_text(run):
    return "".join(file.read_text() for file in run.folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("stream", [False, True])
def test_the_proxy_signs_what_it_sends(profile, endpoint, on, stream):
    server = endpoint(lambda seen: ANSWER)
    run = on("bedrock", server, models=[MODEL], stream=stream, parameters=["max_tokens=9"])
    ((row,), (seen,)) = run.rows(), server.seen
    assert (row["value"], seen.request.model) == (ANSWER, MODEL)
    assert seen.body["inferenceConfig"] == {"maxTokens": 9}
    scope, names, signature = seen.headers["authorization"].split(", ")
    assert scope.endswith("/eu-west-1/bedrock/aws4_request") and PROFILE.access_key in scope
    signed = {name: seen.headers[name] for name in names.partition("=")[2].split(";")}
    received = AWSRequest("POST", server.root + seen.path, signed, seen.text.encode())
    received.context["timestamp"] = seen.headers["x-amz-date"]
    signer = SigV4Auth(PROFILE, "bedrock", "eu-west-1")
    text = signer.string_to_sign(received, signer.canonical_request(received))
    assert signature == f"Signature={signer.signature(text, received)}"
    assert PROFILE.secret_key not in stored_text(run)


def test_a_token_that_an_error_quotes_is_not_stored(profile, endpoint, on):
    def refuse(seen):
        message = f"The signature does not match: {seen.headers['x-amz-security-token']}"
        return web.json_response({"message": message}, status=403)

    run = on("bedrock", endpoint(refuse))
    assert "Check your credentials" in next(iter(run.rows()))["reason"]
    assert PROFILE.token not in stored_text(run)


def test_bedrock_says_what_it_lacks_before_anything_is_sent(endpoint, on, monkeypatch):
    server = endpoint(lambda seen: ANSWER)
    with pytest.raises(InputError, match="needs a region"):
        base_url(Target("bedrock"))
    with pytest.raises(InputError, match="no AWS credentials"):
        on("bedrock", server)
    monkeypatch.setattr(signing, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"framework-arena\[bedrock\]"):
        on("bedrock", server)
    assert not server.seen


@pytest.mark.parametrize(
    ("provider", "key", "path", "header"),
    [
        (
            "bedrock",
            "AWS_BEARER_TOKEN_BEDROCK=key",
            "/model/m/converse",
            "authorization=Bearer key",
        ),
        ("ollama", "OLLAMA_API_KEY=", "/api/chat", "authorization="),
        ("azure", "AZURE_OPENAI_API_KEY=key", "/chat/completions", "api-key=key"),
        ("azure", "AZURE_OPENAI_AD_TOKEN=eyJ0", "/chat/completions", "authorization=Bearer eyJ0"),
        (
            *("vertex", "VERTEX_ACCESS_TOKEN=ya29.a"),
            *("/publishers/google/models/m:generateContent", "authorization=Bearer ya29.a"),
        ),
    ],
)
def test_each_host_has_its_route_and_its_key(
    endpoint, on, monkeypatch, provider, key, path, header
):
    monkeypatch.setenv(*key.split("="))
    server = endpoint(lambda seen: ANSWER)
    ((row,), (seen,)) = on(provider, server).rows(), server.seen
    name, value = header.split("=")
    assert (row["value"], seen.path, seen.headers.get(name, "")) == (ANSWER, path, value)


@pytest.mark.parametrize(
    ("provider", "key", "limit", "seed"),
    [
        ("groq", "GROQ_API_KEY", "max_completion_tokens", "seed"),
        ("cerebras", "CEREBRAS_API_KEY", "max_completion_tokens", "seed"),
        ("mistral", "MISTRAL_API_KEY", "max_tokens", "random_seed"),
        ("cohere", "CO_API_KEY", "max_tokens", "seed"),
        ("deepseek", "DEEPSEEK_API_KEY", "max_tokens", "seed"),
        ("fireworks", "FIREWORKS_API_KEY", "max_tokens", "seed"),
        ("moonshot", "MOONSHOT_API_KEY", "max_tokens", "seed"),
        ("together", "TOGETHER_API_KEY", "max_tokens", "seed"),
        ("xai", "XAI_API_KEY", "max_tokens", "seed"),
    ],
)
def test_a_host_gets_its_key_and_its_own_names_for_parameters(
    endpoint, cli, landmark, monkeypatch, provider, key, limit, seed
):
    monkeypatch.setenv(key, "key-of-the-test")
    server = endpoint(lambda seen: ANSWER)
    flags = ["--provider", provider, "--model", "m", "--base-url", server.url]
    cli("run", landmark, *flags, "--param", "max_tokens=50", "--param", "seed=7")
    (seen,) = server.seen
    assert seen.headers["authorization"] == "Bearer key-of-the-test"
    spelt = {name for name in seen.body if name.endswith(("tokens", "seed"))}
    assert (spelt, seen.body[limit]) == ({limit, seed}, 50)


def test_ollamas_500_for_a_bad_format_is_a_refusal_and_is_not_retried(endpoint, on):
    error = json.dumps({"error": "invalid JSON schema in format"})
    server = endpoint(lambda seen: web.json_response(text=error, status=500))
    (row,) = on("ollama", server).rows()
    assert (row["outcome"], len(server.seen)) == ("provider_rejected", 1)


@pytest.mark.parametrize(
    ("provider", "variable", "url"),
    [
        ("ollama", "OLLAMA_HOST=", "http://127.0.0.1:11434"),
        ("ollama", "OLLAMA_HOST=[::1]", "http://[::1]:11434"),
        ("ollama", "OLLAMA_HOST=box:99/a", "http://box:99/a"),
        ("ollama", "OLLAMA_HOST=ollama.com", "https://ollama.com"),
        ("bedrock", "AWS_REGION=eu-west-3", "https://bedrock-runtime.eu-west-3.amazonaws.com"),
        ("azure", "AZURE_OPENAI_ENDPOINT=https://a.example/", "https://a.example/openai/v1"),
    ],
)
def test_an_address_comes_from_the_vendors_own_variable(monkeypatch, provider, variable, url):
    monkeypatch.setenv(*variable.split("="))
    assert base_url(Target(provider)) == url


def test_ollamas_key_leaves_this_machine_unencrypted_only_where_the_user_wrote_http(monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "secret")
    urls = {"box:99": "https://box:99", "http://box": "http://box", "[::1]:99": "http://[::1]:99"}
    for given, url in urls.items():
        monkeypatch.setenv("OLLAMA_HOST", given)
        assert base_url(Target("ollama")) == url


def test_vertex_has_another_host_for_several_regions(monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "shop")
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "eu")
    assert address(Target("vertex")) == "aiplatform.eu.rep.googleapis.com"
