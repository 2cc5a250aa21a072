"""A fault is a reply that the schema rejects, made from one that it accepts."""

import json
from pathlib import Path

import pytest
from hypothesis import given

from arena import scorer
from arena.generate.faults import faults_of
from arena.generate.plausible import plausible
from arena.schema.values.search import NOTHING
from tests.schema.strategies import quick, schemas

CORPUS = Path(__file__).parents[3] / "shared/data/real-schemas.jsonl"


def check(schema, slot):
    if (valid := plausible(schema)) is NOTHING:
        return 0
    assert scorer.is_valid(schema, valid)
    faults = faults_of(schema, valid, slot)
    assert len({fault.id for fault in faults}) == len(faults)
    for fault in faults:
        if fault.field and fault.finish == "stop":
            assert not scorer.is_valid(schema, json.loads(fault.answer)), fault.id
    return len(faults)


@quick
@given(schemas)
def test_a_bad_value_is_invalid(schema):
    check({"type": "object", "properties": {"it": schema}, "required": ["it"]}, "tool")


def test_a_number_far_beyond_a_bound_stays_out_of_another_branch():
    ranges = [{"type": "integer", "maximum": 10}, {"type": "integer", "minimum": 100}]
    assert check({"type": "object", "properties": {"n": {"anyOf": ranges}}}, "output")


@pytest.mark.slow
@pytest.mark.skipif(not CORPUS.exists(), reason="it is not here")
def test_published_schemas():
    lines = sorted(CORPUS.read_text("utf-8").splitlines(), key=len)[:40]  # the rest take minutes
    published = (json.loads(line)["schema"] for line in lines)
    counts = [check(each.get("parameters", each), "tool") for each in published]
    assert sum(count > 0 for count in counts) >= 25  # some tools take no arguments
