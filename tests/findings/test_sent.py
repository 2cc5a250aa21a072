"""Which of a check's bad values show that a framework reads null as an absent member."""

import json
from types import SimpleNamespace

import pytest

from arena.findings import sent
from arena.model import Case, Turn

LABEL = {
    "type": "object",
    "properties": {"code": {"type": "integer"}, "note": {"type": "string"}},
    "required": ["code"],
}
TAG = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
REPAIRED = {"outcome": "repaired", "score": {"valid": True, "faithful": True}}


def dropped(label_schema, label):
    schema = {"type": "object", "properties": {"label": label_schema, "owner": {}}}
    answer = json.dumps({"label": label, "owner": None})
    case = Case("bad", "Go.", schema, (Turn(answer),), details={"field": "label.note"})
    return sent._drops_null(SimpleNamespace(rows=lambda group: [(case, REPAIRED)]))


@pytest.mark.parametrize(
    "label_schema",
    [LABEL, {"anyOf": [LABEL, {"type": "null"}]}, {"anyOf": [LABEL, TAG]}],
    ids=["plain", "optional", "union"],
)
def test_a_repaired_null_is_found_at_its_field_and_no_other_repair_is(label_schema):
    assert dropped(label_schema, {"code": 1, "note": None}) == {"label.note"}
    assert dropped(label_schema, {"code": 1, "note": 7}) == set()
