"""What a trial costs the caller, and how a failure that is reported in band is told apart."""

import json
from dataclasses import replace

import pytest

from arena.model import CALL_CAP, Case
from arena.store import migrations
from tests.judge.test_judge import (
    AS_TEXT,
    CONTROL,
    FAILURE,
    FOLLOW_UP,
    GOOD,
    SCHEMA,
    TYPED,
    exchange,
    judged,
)

MEASURED = {**SCHEMA, "properties": {**SCHEMA["properties"], "year": {"type": "number"}}}
TRUE, ONE = '{"name": "A", "year": true}', '{"name": "A", "year": 1}'
NAN, MISSING = '{"name": "A", "year": NaN}', '{"name": "A"}'
LOGGED = "WARNING acme: Failed to parse the reply"


@pytest.mark.parametrize(
    ("answer", "value", "expected"),
    [
        (GOOD, GOOD, None),
        (MISSING, MISSING, "bad_data"),
        (MISSING, json.dumps(MISSING), "bad_data"),
        (MISSING, "null", "nothing"),
        ('{"name": "A", "year": 18', '{"name": "A", "year": 18}', "bad_data"),
        (TRUE, ONE, "lenient"),
        (TRUE, TRUE, "bad_data"),  # Pydantic would have made a number of it
        (AS_TEXT, AS_TEXT, "bad_data"),
        (NAN, NAN, "lenient"),
        ('{"name": "A", "name": "B", "year": 1889}', FOLLOW_UP, "lenient"),
        ('{"name": "A", "name": "B", "year": 1889}', GOOD, "bad_data"),  # Pydantic takes the last
        ('{"name": 1, "year": NaN}', '{"name": 1, "year": NaN}', "bad_data"),
    ],
)
def test_the_harm_of_a_value(answer, value, expected):
    assert judged(exchange(answer), case={"schema": MEASURED}, value=value)["harm"] == expected


@pytest.mark.parametrize(
    ("answer", "expected"), [(TRUE, "lenient"), (AS_TEXT, "lenient"), (MISSING, "bad_data")]
)
def test_text_is_as_harmful_as_pydantic_would_find_it(answer, expected):
    assert judged(exchange(answer), entry=CONTROL, value=json.dumps(answer))["harm"] == expected


def test_an_exception_harms_only_a_valid_reply():
    assert judged(exchange(MISSING), exception=FAILURE)["harm"] is None
    assert judged(exchange(GOOD), exception=FAILURE)["harm"] == "false_rejection"


@pytest.mark.parametrize(
    ("said", "counts"),
    [
        ({"reported": ("refusal: I cannot.",)}, True),
        ({"warnings": (LOGGED,)}, True),
        ({"warnings": ("UserWarning: There was an error with the output",)}, True),
        ({"warnings": ("ERROR acme: no content",)}, True),
        ({"warnings": ("DeprecationWarning: this will be an error in 2.0",)}, False),
        ({"warnings": ("WARNING acme: could not export a trace",)}, False),
        ({"warnings": ("Warning: added a validator, to keep the request from failing",)}, False),
        ({"warnings": ("WARNING acme: the temperature is ignored",)}, False),
    ],
)
def test_a_signal_is_told_apart_from_silence(said, counts):
    for value, harm in (("null", "nothing"), (MISSING, "bad_data")):
        row = judged(exchange(MISSING), value=value, **said)
        assert row["harm"] == (f"signalled_{harm}" if counts else harm)
        assert row["signal"] == (next(iter(said.values()))[0] if counts else None)


def test_an_error_status_for_a_refused_request_is_no_bad_value():
    row = judged(exchange(None, status=400), value='"Bad request"', reported=("status: error",))
    assert (row["outcome"], row["silent_failure"], row["harm"]) == (
        "provider_rejected",
        False,
        "refused",
    )


def test_an_error_status_before_any_request_reads_as_an_exception_would():
    row = judged(value='"No such type"', reported=("status: No such type",))
    assert row["outcome"] == "unsupported" and "No such type" in row["reason"]


@pytest.mark.parametrize(
    ("supplies", "owner", "harm"),
    [
        ((), "framework", "unbounded"),
        (("retry_loop",), "caller", None),
        (("tool_loop",), "caller", None),
    ],
)
def test_a_loop_that_the_adapter_wrote_is_not_the_frameworks(supplies, owner, harm):
    exchanges = [*[exchange(MISSING)] * CALL_CAP, exchange(None, status=400)]
    row = judged(*exchanges, entry=replace(TYPED, supplies=supplies), exception=FAILURE)
    assert (row["outcome"], row["owner"], row["harm"]) == ("runaway", owner, harm)


def test_a_row_of_the_first_release_gets_a_harm_and_a_fault():
    row = judged(exchange(MISSING), case={"id": "missing_always"}, value="null")
    old = {name: v for name, v in row.items() if name not in ("harm", "signal", "fault")}
    new = migrations.row(old, Case("missing_always", "", {}, (), fault="missing"))
    assert (new["harm"], new["fault"]) == ("nothing", "missing")
