"""The user's class is the truth: what it rejects or changes is never held against a framework."""

import json
from datetime import date
from pathlib import Path
from typing import Annotated, Optional

import pytest

from arena import api
from arena.findings.check import Check
from arena.generate.accepted import Acceptor
from arena.generate.values import derive
from arena.schema import fields
from arena.worker import constants, readings
from arena.worker.annotations import left_as_json
from tests.e2e.check import shop

pytestmark = pytest.mark.long

SHOP = Path(shop.__file__)


def values_of(model):
    def read(values):
        return [readings.reading(model, json.dumps(value)) for value in values]

    schema = model.model_json_schema()
    return derive(schema, "output", [], 40, Acceptor(schema, read, constants.constants(model)))


def found(tmp_path, source, entry, dialect="openai-chat", **options):
    run = api.check(source, entries=entry, dialects=dialect, out=tmp_path / "run", **options)
    return [(each.kind, each.field) for each in Check(run).findings if each.kind != "cosmetic"]


@pytest.mark.parametrize("model", [shop.Receipt, shop.Basket, shop.ShownVoucher])
def test_every_valid_value_is_one_that_the_class_accepts(model):
    values = values_of(model)
    assert values.valid and values.invalid and not values.unreached
    for example in values.valid:
        model.model_validate_json(json.dumps(example.value))
    bases = [valid.value for valid in values.valid]
    assert all(json.loads(each.valid) in bases for each in values.invalid)


def test_validators_aliases_and_decimals_earn_a_framework_no_blame(tmp_path):
    (only,) = found(tmp_path, f"{SHOP}:Receipt", "pydantic_ai_typed")
    assert only[0] == "class"


def test_a_validator_about_something_else_does_not_hide_a_constraint(tmp_path):
    assert ("unenforced", "weights") in found(
        tmp_path, f"{SHOP}:Basket", "pydantic_ai_typed", "anthropic"
    )


def test_a_class_that_accepts_nothing_found_asks_for_an_example(cli):
    check = ("check", f"{SHOP}:Voucher", "--entry", "vanilla_typed", "--dialect", "openai-chat")
    said = " ".join(cli(*check, exits=3).stdout.split())
    assert "(vanilla_typed) not tested" in said and "--example" in said
    assert "Voucher rejects it" in cli(*check, "--example", '{"code": "x"}', exits=2).stderr


def test_a_member_that_is_offered_under_another_name_is_one_finding(tmp_path):
    kinds = found(tmp_path, f"{SHOP}:Restock", "langchain_typed_tool", slot="tool")
    assert [each for each in kinds if each[0] != "class"] == [("broken", "dueOn")]


def test_a_map_that_is_closed_on_the_way_is_emptied(tmp_path):
    stock = {"type": "object", "additionalProperties": {"type": "integer"}}
    schema = {"type": "object", "properties": {"stock": stock}, "required": ["stock"]}
    assert found(tmp_path, schema, "pydantic_ai_typed_native", "anthropic")[0] == (
        "emptied",
        "stock",
    )


def test_a_tool_with_no_arguments_is_given_none(tmp_path):
    tool = {"name": "close_till", "inputSchema": {"type": "object"}}
    assert found(tmp_path, tool, "pydantic_ai_typed") == []


def test_what_our_own_class_loses_is_not_the_frameworks(tmp_path):
    members = {"a": {"type": "integer"}, "b": {"type": "integer"}}
    schema = {"type": "object", "properties": members, "dependentRequired": {"a": ["b"]}}
    assert {kind for kind, _ in found(tmp_path, schema, "pydantic_ai_typed")} == {"untested"}


@pytest.mark.parametrize(
    ("value", "annotation", "expected"),
    [
        ([{"count": 1}], list[shop.Line], ["x[]"]),
        ({"count": 1}, Annotated[Optional[shop.Line], "a line"], ["x"]),  # noqa: UP045
        ({"a": "2024-05-11"}, dict[str, date], ["x.*"]),
        ([shop.Line(count=1, eachEuro=2)], list[shop.Line], []),
        ({"count": 1}, shop.Line | dict, []),
        ("2024-05-11", date | str, []),
        (None, shop.Line, []),
    ],
)
def test_plain_json_in_place_of_a_class_is_seen(value, annotation, expected):
    assert [each["field"] for each in left_as_json(value, annotation, "x")] == expected


@pytest.mark.slow
def test_a_body_that_gets_dicts_for_its_classes_is_a_finding(tmp_path):
    kinds = found(tmp_path, f"{SHOP}:Restock", "llama_index", slot="tool")
    assert ("wrong-value", "lines[]") in kinds


def test_a_field_is_named_as_its_author_would():
    schema = shop.Receipt.model_json_schema()
    assert fields.field_at(schema, "/$defs/Line/properties/count/minimum") == "lines[].count"
    assert fields.field_at(schema, "/required/0") == ""
