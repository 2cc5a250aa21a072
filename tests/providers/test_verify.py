"""`arena rules --verify`, against endpoints on loopback that keep the rules, or do not."""

import os
import re

import pytest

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
