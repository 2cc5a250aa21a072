"""`arena lint` on a request body judges its settings too."""

import json

import pytest

NOTE = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
ASK = {"messages": [{"role": "user", "content": "Go."}]}
FORCED = {
    **ASK,
    "model": "claude-sonnet-5-5",
    "tools": [{"name": "note", "input_schema": NOTE}],
    "tool_choice": {"type": "any"},
}
BOTH = {
    **ASK,
    "model": "openai/gpt-oss-120b",
    "tools": [{"type": "function", "function": {"name": "note", "parameters": NOTE}}],
    "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": NOTE}},
}


@pytest.mark.parametrize(
    ("body", "flags", "errors"),
    [
        (FORCED, [], [("rejected", "A-FORCED")]),
        (FORCED, ["--model", "claude-sonnet-4-6"], []),
        ({"custom_id": "1", "params": FORCED}, [], [("rejected", "A-FORCED")]),
        (BOTH, ["--provider", "groq"], [("rejected", "GQ-FORMAT-TOOLS")]),
        (BOTH, ["--provider", "together"], []),
    ],
)
def test_a_bodys_settings_are_judged(cli, write, body, flags, errors):
    write("request.json", json.dumps(body))
    done = json.loads(cli("lint", "request.json", "--json", *flags, exits=len(errors)).stdout)
    assert [(f["kind"], f["rule"]) for f in done["findings"] if f["level"] == "error"] == errors
    refused = {v for each in done["schemas"] for v in each["verdicts"].values()} & {"refused"}
    assert bool(refused) == bool(errors)


def test_a_tool_that_cannot_be_called_is_the_verdict(cli, write):
    write("request.json", json.dumps(BOTH))
    done = cli("lint", "request.json", "--provider", "all", exits=1)
    assert "no known refusal" not in done.stdout
    done = json.loads(cli("lint", "request.json", "--provider", "all", "--json", exits=1).stdout)
    assert {each["verdicts"]["vllm"] for each in done["schemas"]} == {"uncallable"}
