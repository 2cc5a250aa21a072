"""A fault is a reply that the schema rejects, made from one that it accepts."""

import json

import pytest
from hypothesis import given
from pydantic import BaseModel, Field, ValidationError, field_validator

from arena import scorer
from arena.generate.faults import valid_and_faults
from arena.schema.values.search import NOTHING
from arena.testing import faults
from tests.paths import DATA
from tests.schema.strategies import quick, schemas

CORPUS = DATA / "real-schemas.jsonl"


def check(schema, slot):
    valid, found = valid_and_faults(schema, slot)
    if valid is NOTHING:
        return 0
    assert scorer.is_valid(schema, valid)
    assert len({fault.id for fault in found}) == len(found)
    for fault in found:
        if fault.field and fault.finish == "stop":
            assert not scorer.is_valid(schema, json.loads(fault.answer)), fault.id
    return len(found)


@quick
@given(schemas)
def test_a_bad_value_is_invalid(schema):
    check({"type": "object", "properties": {"it": schema}, "required": ["it"]}, "tool")


def test_a_number_far_beyond_a_bound_stays_out_of_another_branch():
    ranges = [{"type": "integer", "maximum": 10}, {"type": "integer", "minimum": 100}]
    assert check({"type": "object", "properties": {"n": {"anyOf": ranges}}}, "output")


class Address(BaseModel):
    code: str
    floor: int = Field(ge=1)

    @field_validator("code")
    @classmethod
    def is_local(cls, code):
        assert code.startswith("NL-")
        return code


class Parcel(BaseModel):
    sender: Address
    receiver: Address


def test_a_class_that_two_fields_share_is_broken_in_both():
    ids = {fault.id for fault in faults(Parcel)}
    for sort in ("missing", "type", "minimum"):
        assert {f"{sort}-sender.floor", f"{sort}-receiver.floor"} <= ids


def test_the_class_objects_to_a_fault_at_its_own_place_alone():
    found = [fault for fault in faults(Parcel) if fault.keyword]
    assert Parcel.model_validate_json(found[0].valid)
    for fault in found:
        with pytest.raises(ValidationError) as caught:
            Parcel.model_validate_json(fault.answer)
        assert [each["loc"] for each in caught.value.errors()] == [fault.path]


@pytest.mark.slow
@pytest.mark.skipif(not CORPUS.exists(), reason="it is not here")
def test_published_schemas():
    lines = sorted(CORPUS.read_text("utf-8").splitlines(), key=len)[:40]  # the rest take minutes
    published = (json.loads(line)["schema"] for line in lines)
    counts = [check(each.get("parameters", each), "tool") for each in published]
    assert sum(count > 0 for count in counts) >= 25  # some tools take no arguments
