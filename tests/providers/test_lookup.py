import json

import pytest

from arena import dialects
from arena.providers import BOOKS, NO_RULES, PROVIDERS, lookup
from arena.schema.rules import requests
from arena.schema.rules.catalogue import PORTABILITY, all_rules


@pytest.mark.parametrize(
    ("host", "provider"),
    [
        ("eu.api.openai.com:443", "openai"),
        ("europe-west4-aiplatform.googleapis.com", "vertex"),
        ("aiplatform.eu.rep.googleapis.com", "vertex"),
        ("bedrock-runtime-fips.us-east-1.amazonaws.com", "bedrock"),
        ("localhost:11434", "ollama"),
        ("API.Groq.com", "groq"),
        ("ollama.com", None),
        ("api.openai.com.example.test", None),
    ],
)
def test_a_host_names_its_provider(host, provider):
    assert lookup.provider_at(host) == provider


@pytest.mark.parametrize(
    ("model", "found"),
    [
        ("gpt-4.1", [("openai-chat", "gpt-4.1"), ("openai-responses", "gpt-4.1")]),
        ("openai-responses:o3", [("openai-responses", "o3")]),
        ("google-gla:gemini-2.5-pro", [("gemini", "gemini-2.5-pro")]),
        ("groq/llama-3.3", []),
        ("gpt-oss:20b", []),
    ],
)
def test_a_models_name_points_to_its_dialects(model, found):
    assert lookup.dialects_for(model) == found


@pytest.mark.parametrize(
    ("host", "provider"),
    [
        ("LocalHost:8000", "groq"),
        ("localhost:9000", "mistral"),
        ("localhost:11434", "ollama"),
        ("a.example.test:443", "xai"),
        ("api.openai.com", "azure"),
        ("example.test", None),
        ("[::1]:9000", "vllm"),
    ],
)
def test_the_users_table_names_a_provider_too(host, provider):
    own = {"localhost": "mistral", "*:8000": "groq", "*.Example.test": "xai", "api.open*": "azure"}
    own["[::1]"] = "vllm"
    assert lookup.provider_at(host, own) == provider


def test_a_key_is_known_by_its_name_or_by_a_word_in_it():
    keys = ["HF_TOKEN", "CO_API_KEY", "MY_CLAUDE_KEY", "AWS_SESSION_TOKEN", "CLOUD_OIDC_TOKEN"]
    assert all(map(lookup.is_a_models_key, keys))
    assert not any(map(lookup.is_a_models_key, ["STRIPE_KEY", "OPENAI_MODEL", "GITHUB_TOKEN"]))


@pytest.mark.parametrize("name", ["APP_OIDC_SIGNING_KEY", "AWS_SESSION_COOKIE_KEY"])
def test_an_applications_own_key_is_no_models(name):
    assert not lookup.is_a_models_key(name)


@pytest.mark.parametrize(
    ("host", "is_known"),
    [
        ("production.api.cohere.com", True),
        ("eu.api.deepinfra.com:8443", True),
        ("integrate.api.nvidia.com", True),
        ("eu-aiplatform.eu.rep.googleapis.com", True),
        ("myapi.nvidia.com", False),
        ("eu.api.example.test", False),
    ],
)
def test_a_host_under_a_providers_api_host_serves_models_too(host, is_known):
    assert lookup.serves_models(host) is is_known


@pytest.mark.parametrize(
    ("host", "book"),
    [("aiplatform.googleapis.com", "vertex"), ("models.example.test", NO_RULES)],
)
def test_a_request_to_vertex_ai_gets_its_rules_only_there(host, book):
    path = "/v1/publishers/google/models/gemini-2.5-pro:generateContent"
    config = {"responseMimeType": "application/json", "responseSchema": {"type": "STRING"}}
    body = {"contents": [{"parts": [{"text": "Go."}]}], "generationConfig": config}
    request = dialects.for_path(path).read_request(path, json.dumps(body))
    assert requests.under_rules_of(lookup.provider_at(host), request).output.rule_book == book


def test_the_files_name_only_dialects_and_books_that_exist():
    of_dialects = {book for each in dialects.BY_NAME.values() for book in each.rule_books}
    for provider in PROVIDERS.values():
        assert set(provider.books) <= of_dialects
        assert not provider.live or set(provider.live.dialects) <= set(dialects.DIALECTS)
    assert {book for rule in all_rules() for book in rule.books} == {*BOOKS, PORTABILITY}


def test_the_gateway_is_no_choice_for_a_trial_a_move_or_a_lint_of_all(cli, write):
    write("pyproject.toml", "")
    write("note.json", '{"type": "object", "properties": {}}')
    assert lookup.dialects_for("ai-gateway:gpt-5") == []
    assert "cannot judge a move" in cli("check", "--provider", "ai-gateway", exits=2).stderr
    assert "AG-HOST" in cli("lint", "note.json", "--provider", "ai-gateway").stdout
    every = cli("lint", "note.json", "--provider", "all", "--fail-on", "none").stdout
    assert "openrouter" in every and "ai-gateway" not in every
