"""`arena rules --verify`, against endpoints on loopback that keep the rules, or do not."""

import json
import os
import re

import pytest

from arena.commands import verify as verify_command
from arena.commands.rules import targets
from arena.dialects.neutral import Response
from arena.server.http import serving_in_a_thread
from arena.server.local import LocalProvider

KEY = "sk-verify-0123456789abcdef"
KEYED = os.environ | dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), KEY)


def verify(cli, name, url, exits=0):
    done = cli("rules", name, "--verify", "--base-url", url, env=KEYED, exits=exits)
    assert KEY not in done.stdout + done.stderr
    return " ".join((done.stderr + done.stdout).split())


@pytest.mark.parametrize(
    ("name", "dialect"), [("anthropic", "anthropic"), ("openai", "openai-chat")]
)
def test_a_provider_that_keeps_the_rules_agrees_and_gets_the_number_of_requests_said(
    cli, name, dialect
):
    with LocalProvider("{}", enforcing=True, max_calls=None) as provider:
        words = verify(cli, name, provider.base_url(dialect))
    assert " 0 in disagreement" in words and " 0 with no answer" in words
    assert int(re.search(r"Sending (\d+) requests", words)[1]) == len(provider.requests)
    limits = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    asked = {r.body[n] for r in provider.requests for n in limits if n in r.body and not r.thinking}
    assert asked == {16}


def test_a_provider_that_takes_everything_disagrees(cli):
    with LocalProvider("{}", max_calls=None) as provider:
        words = verify(cli, "anthropic", provider.base_url("anthropic"), exits=1)
    assert re.search(
        r"The provider disagrees A-THINKING, .*AS-CLOSED.*: it takes the example", words
    )


@pytest.mark.parametrize(
    ("status", "message", "is_hopeless"),
    [(401, f"Incorrect API key {KEY}", True), (400, "Invalid schema, whatever it is", False)],
)
def test_an_error_that_every_request_gets_is_no_answer(cli, status, message, is_hopeless):
    heard = []

    async def fail(http):
        heard.append(http)
        return Response(status, f'{{"error": {{"message": "{message}"}}}}')

    with serving_in_a_thread(fail) as address:
        words = verify(cli, "anthropic", address, exits=3)
    assert "0 in agreement, 0 in disagreement" in words
    assert (len(heard) == 1) == is_hopeless


def ollama(version, fails):
    """A server that tells this version, and gives a 500 for each request that `fails`."""

    async def answer(http):
        if http.path == "/api/version":
            return Response(200, json.dumps({"version": version}))
        if fails(http.body):
            return Response(500, '{"error": "model runner has unexpectedly stopped"}')
        return Response(200, '{"message": {"role": "assistant", "content": "{}"}, "done": true}')

    return serving_in_a_thread(answer)


@pytest.mark.parametrize(
    ("version", "untried"),
    [
        ("0.9.1", {"OF-OLD-REGEX": False, "OF-REGEX": True}),
        ("0.31.0", {"OF-OLD-REGEX": True, "OF-REGEX": True}),
        ("0.41.0-rc1", {"OF-OLD-REGEX": True, "OF-REGEX": False}),
        ("0.0.0", {"OF-OLD-REGEX": True, "OF-REGEX": True}),
    ],
)
def test_a_server_is_held_to_the_rules_of_its_own_release(cli, version, untried):
    with ollama(version, lambda body: False) as address:
        words = verify(cli, "ollama", address, exits=1)
    others = words.partition("For other releases:")[2]
    assert {rule: rule in others for rule in untried} == untried
    assert ("does not tell its release" in words) == (version == "0.0.0")


@pytest.mark.parametrize(("stays_down", "agreement"), [(False, "agrees"), (True, "no answer")])
def test_a_crash_is_a_refusal_only_if_the_server_goes_on(monkeypatch, stays_down, agreement):
    monkeypatch.setattr(verify_command, "TRIES", 1)
    crashes = []

    def fails(body):
        if is_fatal := '"maxLength": 5000' in body:
            crashes.append(body)
        return is_fatal or (stays_down and crashes)

    with ollama("0.24.0", fails) as address:
        results = verify_command.verify(targets("ollama", "m", address), "", 5, print)
    [found] = [each for each in results if each.rule.id == "OF-OLD-REPEATS"]
    assert found.agreement == agreement


def test_a_self_hosted_server_needs_an_address(cli):
    assert "vllm needs an address" in cli("rules", "vllm", "--verify", exits=2).stderr


def test_without_a_key_nothing_is_sent(cli):
    keyless = {name: value for name, value in os.environ.items() if name != "GROQ_API_KEY"}
    done = cli(
        "rules", "groq", "--verify", "--base-url", "http://127.0.0.1:9", env=keyless, exits=2
    )
    assert "set GROQ_API_KEY" in done.stderr


def test_the_list_names_each_rules_evidence(cli):
    assert re.search(r"groq +\d+", cli("rules").stdout)
    words = " ".join(cli("rules", "groq", "--full").stdout.split())
    assert "GQ-MINITEMS, may be refused: minItems is not supported (this rests on one" in words
    assert "evidence: vendor, 2026-12 https://console.groq.com/docs/structured-outputs" in words
    assert 'did you mean "groq"' in cli("rules", "grok", exits=2).stderr
