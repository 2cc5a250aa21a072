import json

import pytest

from arena.dialects.neutral import WireSchema
from arena.server.enforce import constrained
from arena.traffic.channel import Channel
from tests.schema.test_rules import TEXT, record

SCHEMA = record(kind={**TEXT, "enum": ["arch", "tower"]}, tag={**TEXT, "const": "old town"})


def enforced(answer, provider, model):
    channel = Channel("tool", WireSchema(SCHEMA, SCHEMA, provider, strict=True), "save")
    return json.loads(constrained(json.dumps(answer), channel, model))


@pytest.mark.parametrize(
    ("provider", "model", "kept"),
    [
        ("anthropic", "claude-sonnet-4-6", True),
        ("anthropic", "claude-haiku-4-5-20251001", True),
        ("anthropic", "claude-opus-5-5", True),
        ("anthropic", "claude-opus-5-6", False),
        ("openai-chat", "gpt-4.1", False),
    ],
)
def test_earlier_claude_models_do_not_enforce_capitals(provider, model, kept):
    answer, exact = {"kind": "Tower", "tag": "old Town"}, {"kind": "tower", "tag": "old town"}
    assert enforced(answer, provider, model) == (answer if kept else exact)


def test_all_but_the_capitals_is_still_enforced():
    answer = {"kind": "Towers", "tag": "Old town", "more": 1}
    fitted = enforced(answer, "anthropic", "claude-sonnet-4-6")
    assert fitted == {"kind": "tower", "tag": "Old town"}
