"""A rule about settings holds only where the request itself shows them."""

import json

import pytest

from arena.dialects import BY_NAME
from arena.schema.rules import requests

TOOLS = [{"type": "function", "name": "note", "parameters": {"type": "object", "properties": {}}}]
THINKER = {"model": "deepseek-flash", "tools": TOOLS, "tool_choice": "required"}
FORCED = {"tool_choice": {"type": "function", "name": "gone"}}
JSON_MODE = {"text": {"format": {"type": "json_object"}}}
AGENT = {"agent_reference": {"name": "made-elsewhere"}}


@pytest.mark.parametrize(
    ("provider", "fields", "rules"),
    [
        ("deepseek", THINKER, ["DS-THINKING"]),
        ("deepseek", THINKER | {"reasoning": {"effort": "low"}}, ["DS-THINKING"]),
        ("deepseek", THINKER | {"reasoning": {"effort": "none"}}, []),
        ("openai", FORCED, ["OP-CHOICE"]),
        ("openai", FORCED | {"previous_response_id": "resp_1"}, ["OP-CHOICE"]),
        ("openai", FORCED | {"prompt": {"id": "pmpt_1"}}, []),
        ("azure", FORCED | AGENT, []),
        ("azure", JSON_MODE, ["OP-JSON"]),
        ("azure", JSON_MODE | AGENT, []),
    ],
)
def test_the_settings_of_a_request_to_the_responses_api(provider, fields, rules):
    body = json.dumps({"model": "gpt-4.1", "input": "Go."} | fields)
    request = BY_NAME["openai-responses"].read_request("/v1/responses", body)
    found = requests.about_settings(requests.under_rules_of(provider, request))
    assert [each.rule for each in found] == rules
