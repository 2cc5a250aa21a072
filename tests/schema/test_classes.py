import json

import pytest
from pydantic import ValidationError

from arena.schema.classes import NoClassError, class_source
from arena.schema.classes.generator import LIBRARY
from arena.schema.classes.guard import check_only_declares
from arena.schema.classes.tidy import parsed
from arena.scoring import validation
from arena.worker.classes import load
from arena.worker.encode import encode
from tests.paths import DATA, ROOT


def made(schema):
    return load(vars(class_source(schema, "answer")))


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
NODE = record("n", n=WHOLE, next={"$ref": "#"})
NAMES = ["class", "_x", "a-b", "model_config", "Field", "MISSING", "str", "list", "json", "1", "é"]

MEANINGS = {
    "optional": (record(a={**WHOLE, "minimum": 1}), [{}, {"a": 1}], [{"a": None}, {"a": 0}]),
    "nullable": (record("a", a={"type": ["string", "null"]}), [{"a": None}], [{}]),
    "closed": ({**record(a=TEXT), "additionalProperties": False}, [{}], [{"b": 1}]),
    "open": (record(a=TEXT), [{"a": "x"}], [{"a": []}]),
    "enum": (record(a={"enum": ["x", 1, None]}), [{"a": 1}, {"a": None}], [{"a": "X"}]),
    "lookahead": (record(a={**TEXT, "pattern": "^(?!a)"}), [{"a": "b"}], [{"a": "a"}]),
    "recursive": (NODE, [{"n": 1, "next": {"n": 2}}], [{"n": 1, "next": {}}]),
    "list": ({"type": "array", "items": WHOLE, "maxItems": 1}, [[1]], [[1, 2], {}]),
    "scalar": ({**TEXT, "minLength": 2}, ["ab"], ["a"]),
    "union": (
        record(a={"anyOf": [{**WHOLE, "maximum": 3}, record("k", k={"const": "v"})]}),
        [{"a": 3}, {"a": {"k": "v"}}],
        [{"a": 4}, {"a": {"k": "w"}}, {"a": None}],
    ),
    "all_of": ({"allOf": [record("a", a=TEXT), record("b", b=WHOLE)]}, [{"a": "", "b": 1}], [{}]),
    "pointer": (
        record(a={**WHOLE, "maximum": 1}, b={"$ref": "#/properties/a"}),
        [{"b": 1}],
        [{"b": 2}],
    ),
    "anchor": (
        {**record(a={"$ref": "#n"}), "$defs": {"x": {**WHOLE, "$anchor": "n"}}},
        [{"a": 1}],
        [{"a": "x"}],
    ),
    "object_default": (record(a={**record(b=TEXT), "default": {}}), [{"a": {}}], [{"a": {"b": 1}}]),
    "unusable_default": (record(a={**record("b", b=TEXT), "default": {}}), [{}], [{"a": {}}]),
    "map_by_pattern": (
        record(a={"type": "object", "patternProperties": {"^x": {**TEXT, "maxLength": 1}}}),
        [{"a": {"x": "y"}}],
        [{"a": {"x": "yy"}}],
    ),
    "members_by_pattern": (
        {**record("a", a=TEXT), "patternProperties": {"^a_": TEXT}},
        [{"a": "x", "a_fr": "y"}],
        [{"a_fr": "y"}],
    ),
    "closed_but_for_a_pattern": (
        {**record(a=TEXT), "patternProperties": {"^n": WHOLE}, "additionalProperties": False},
        [{"a": "x", "n1": 1}],
        [{"n1": "x"}],
    ),
    "hides_a_builtin": (
        record(list=record(a=TEXT), b={"type": "array", "items": WHOLE}),
        [{"list": {"a": "x"}, "b": [1]}],
        [{"b": ["x"]}],
    ),
    "draft_4_id": (
        {
            "$schema": "http://json-schema.org/draft-04/schema#",
            **record("a", a={"type": "array", "items": record("id", id={"$ref": "#/x"})}),
            "x": WHOLE,
        },
        [{"a": [{"id": 1}]}],
        [{"a": [{"id": "x"}]}],
    ),
    "names": (
        record(**dict.fromkeys(NAMES, TEXT)),
        [{}, dict.fromkeys(NAMES, "x")],
        [{name: []} for name in NAMES],
    ),
}


@pytest.mark.parametrize(("schema", "valid", "invalid"), MEANINGS.values(), ids=MEANINGS)
def test_the_class_means_what_the_schema_means(schema, valid, invalid):
    model = made(schema)
    for value in valid:
        assert json.loads(encode(model.model_validate(value))) == value
        assert not validation.errors(model.model_json_schema(), value)
    for value in invalid:
        assert validation.errors(model.model_json_schema(), value)
        with pytest.raises(ValidationError):
            model.model_validate(value)


def test_an_optional_field_gains_no_default_and_dumps_no_null():
    model = made(record(a=WHOLE))
    assert model.model_json_schema()["properties"]["a"] == {"title": "A", "type": "integer"}
    assert model().model_dump() == {}


def test_a_default_that_holds_its_own_class_is_left_out():
    branch = {"$ref": "#", "default": {}}
    schema = record(
        left=branch, right=branch, more={"type": "array", "items": branch, "default": []}
    )
    source = class_source(schema, "answer").source
    assert "= {}" not in source and "= []" in source  # or else loading it would never end
    assert made(schema)().model_dump() == {"more": []}


def test_the_class_is_lax():
    assert made(record(a=WHOLE)).model_validate({"a": "3"}).a == 3


@pytest.mark.parametrize(
    ("title", "name"),
    [("a land mark", "ALandMark"), ("地标", "Answer"), ("Field", "FieldModel"), (None, "Answer")],
)
def test_the_name_comes_from_the_title(title, name):
    assert class_source({**record(a=TEXT), "title": title}, "answer").name == name


@pytest.mark.parametrize("quote", ["'", '"', '"""', "'''", "\\", "\r", "\n", "\0", "{{"])
def test_text_stays_text(quote, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    text = f"{quote}\n{code}\n{quote}+{code}+{quote}"
    extensions = ["customTypePath", "customBasePath", "x-python-type", "default_factory"]
    field = {"title": text, "description": text, "default": text, "examples": [text]}
    field |= {**TEXT, "format": text, **dict.fromkeys(extensions, code)}
    schema = record(**{"a": field, text: {"enum": [text]}}) | {"title": text, "description": text}
    model = made(schema)
    assert model.model_validate({text: text}).a == text
    assert model.model_json_schema()["properties"]["a"]["description"] == text
    assert not (tmp_path / "ran").exists()


def test_no_reference_is_read_from_outside(tmp_path):
    (file := tmp_path / "part.json").write_text(json.dumps(TEXT))
    for reference in (str(file), file.as_uri(), "part.json", "#/$defs/absent"):
        with pytest.raises(NoClassError, match="leads outside"):
            class_source(record(a={"$ref": reference}), "answer")


@pytest.mark.parametrize(
    "code",
    [
        "import os",
        "from os import system",
        "x: int = print()",
        "x: int = Field(default_factory=exit)",
        "x: list['print()']",
        "x: int = Field.__globals__",
        "X = TypeAliasType('X', list['print()'])",
        "x: int = cast('int', print())",
        "from builtins import exec as Field",
        "@print\nclass A: pass",
    ],
)
def test_code_that_does_more_than_declare_is_refused(code):
    with pytest.raises(NoClassError):
        check_only_declares(parsed(code))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["github-mcp-tools.jsonl", "livemcpbench-tools.jsonl"])
def test_published_tools_get_a_class(name):
    if not (DATA / name).exists():
        pytest.skip("the corpus is absent")
    for line in (DATA / name).read_text(encoding="utf-8").splitlines():
        schema = json.loads(line)["inputSchema"]
        described = made(schema).model_json_schema()
        assert set(described.get("properties", ())) >= set(schema.get("properties", ()))


def test_every_python_uses_one_release_of_the_generator():
    assert f'"{LIBRARY};' in (ROOT / "pyproject.toml").read_text()
