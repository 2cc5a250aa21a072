"""Kinds of trouble from public bug reports about frameworks beyond the core can be seen."""

import json

import pytest

from arena.judge.traffic import Traffic
from arena.run.engine import run
from arena.run.options import RunOptions

pytestmark = pytest.mark.slow


def cell(folder, arena, entry, case, dialect="openai-chat", stream=False):
    options = RunOptions.from_flags(
        entries=[entry], cases=[case], dialects=[dialect], stream=stream, out=folder
    )
    stored = run([arena], options)
    (row,) = stored.rows()
    assert row["outcome"] not in ("error", "unsupported")
    return row, Traffic(stored.trial(row), stored.evidence(row))


def test_a_second_copy_of_the_schema_in_the_prompt_is_judged_too(tmp_path):
    _, traffic = cell(tmp_path / "run", "wire_fidelity", "crewai_typed", "nullable_any_of.output")
    assert sorted(copy.where for copy in traffic.copies[1]) == ["output", "prompt"]


@pytest.mark.parametrize(("stream", "calls"), [(False, 2), (True, 1)])
def test_a_retry_that_streaming_loses_is_seen(tmp_path, stream, calls):
    cell_of = ("schema_violation", "instructor_typed", "pattern_then_valid")
    row, traffic = cell(tmp_path / "run", *cell_of, stream=stream)
    assert traffic.request(traffic.answers[0]).stream == stream
    assert (row["calls"], row["feedback"]) == (calls, None if stream else "told")
    assert (row["outcome"] == "reprompted") != stream


def test_a_tagged_union_in_a_list_is_refused_just_when_it_goes_out_as_one_of(tmp_path):
    cell_of = ("wire_fidelity", "openai_agents_typed", "discriminator.output", "openai-responses")
    row, traffic = cell(tmp_path / "run", *cell_of)
    assert traffic.channel.strict
    assert ("rejected" in row["verdicts"]) == ('"oneOf"' in json.dumps(traffic.channel.wire.sent))
