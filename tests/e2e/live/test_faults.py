import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.traffic.complaints import complaint_in

REASONING = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions."
FAILED = "tool_use_failed"
RELAYED = {"raw": '{"message": "tools[0].function.parameters: oneOf is not allowed"}'}


@pytest.mark.parametrize(
    ("kind", "status", "message", "fields"),
    [
        ("transport", 429, "Rate limit reached for requests", {"code": "rate_limit_exceeded"}),
        ("transport", 429, "You exceeded your current quota, check your plan and billing", {}),
        ("transport", 529, "Overloaded", {"type": "overloaded_error"}),
        ("transport", 500, "The schema made us crash", {}),
        ("transport", 408, "Timed out", {}),
        ("transport", 200, "Provider returned error", {"code": 502}),
        ("key", 401, "invalid x-api-key", {}),
        ("key", 400, "API key not valid. Please pass a valid API key.", {"code": 400}),
        ("key", 403, "Forbidden", {}),
        ("balance", 429, "You exceeded your current quota", {"code": "insufficient_quota"}),
        ("balance", 400, "Your credit balance is too low to access the Anthropic API.", {}),
        ("balance", 402, "Insufficient credits.", {"code": 402}),
        ("model", 404, "The model `m` does not exist", {"code": "model_not_found"}),
        ("model", 404, "model: claude-x", {"type": "not_found_error"}),
        ("model", 404, "models/m is not found for API version v1beta", {}),
        ("model", 404, "No endpoints found for a/m.", {}),
        ("model", 400, "a/m is not a valid model ID", {}),
        ("model", 400, "Not served.", {"param": "model", "code": "model_not_supported"}),
        ("address", 404, "File Not Found", {}),
        ("address", 400, "User location is not supported for the API use.", {}),
        ("address", 400, "<html>The plain HTTP request was sent to HTTPS port</html>", {}),
        ("address", 405, "Method Not Allowed", {}),
        ("parameter", 400, REASONING, {"param": "reasoning_effort"}),
        ("parameter", 400, REASONING, {}),
        ("parameter", 400, "Unsupported value: 'temperature' does not support 0", {}),
        ("parameter", 400, "max_tokens: 999999 > 64000, which is the maximum", {}),
        ("parameter", 400, '"auto" tool choice requires --enable-auto-tool-choice', {}),
        ("request", 400, "This model's maximum context length is 8192", {"param": "messages"}),
        ("request", 403, "Your input was flagged by moderation", {}),
        ("not_served", 404, "No endpoints found that support tool use.", {}),
        ("not_served", 404, "No endpoints found that support the provided 'tool_choice' value", {}),
        ("not_served", 400, "Thinking may not be enabled when tool_choice forces tool use.", {}),
        ("not_served", 400, "library/m:latest does not support tools", {}),
        ("rejected", 400, "Invalid schema for function 'f': 'temperature' is missing", {}),
        ("rejected", 400, "Invalid schema for function 'pick_tool_choice'", {}),
        ("rejected", 400, "Invalid schema: model was not found", {"param": "tools[0].function"}),
        ("rejected", 400, "tools.0.custom.input_schema: Extra inputs are not permitted", {}),
        ("rejected", 400, "JSON schema conversion failed:\nUnrecognized schema: false", {}),
        ("rejected", 400, "'response_format' of type 'json_schema' is not supported", {}),
        ("unknown", 400, "Request contains an invalid argument.", {}),
        ("unknown", 400, "Bad Request", {}),
        ("unknown", 400, "Content cannot be empty", {"param": "messages[1].content"}),
        ("conversation", 400, "This model does not support assistant message prefill.", {}),
        ("conversation", 400, "Function call is missing a thought_signature", {}),
        ("not_served", 400, "Function calling with a response mime type: 'a/j' is unsupported", {}),
        ("not_served", 404, "No endpoints found that can handle the requested parameters.", {}),
        ("request", 400, "Filtered.", {"param": "prompt", "code": "content_filter"}),
        ("request", 400, "The input token count (9000) exceeds the maximum number of tokens", {}),
        ("request", 422, "`inputs` must have less than 4096 tokens. Given: 5000", {}),
        ("request", 400, "Output blocked by content filtering policy", {}),
        ("address", 400, "The free tier is not available in your country.", {}),
        ("key", 400, "This organization has been disabled.", {}),
        ("key", 400, "Incorrect API key provided", {}),
        ("model", 400, "It is no longer supported.", {"code": "model_decommissioned"}),
        ("balance", 429, "Your prepayment credits are depleted.", {}),
        ("bad_output", 400, "parameters for tool f did not match schema", {"code": FAILED}),
        ("bad_output", 400, "Tool choice is required, but model did not call a tool", {}),
        ("bad_output", 200, "Provider returned error", {"metadata": {"raw": FAILED}}),
        ("rejected", 200, "Provider returned error", {"code": 400, "metadata": RELAYED}),
    ],
)
def test_what_an_error_means(kind, status, message, fields):
    assert complaint_in(status, json.dumps({"error": {"message": message, **fields}})).kind == kind


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["error", "message", "code", "param", "metadata"]), inner)
    ),
)


@given(st.integers(100, 599), VALUES.map(json.dumps) | st.text())
def test_any_body_can_be_read(status, body):
    assert isinstance(complaint_in(status, body).message, str)
