import pytest

from arena.findings.sent import is_about_a_schema


@pytest.mark.parametrize(
    ("warning", "is_quoted"),
    [
        ("UserWarning: `dict` fields are not supported in strict mode", True),
        ("WARNING LiteLLM: Failed to fetch remote beta headers config", False),
        ("DeprecationWarning: the schema argument has moved", False),
    ],
)
def test_a_finding_quotes_only_a_warning_about_the_schema(warning, is_quoted):
    assert is_about_a_schema(warning) == is_quoted
