import inspect
import json
import math

import pytest
from pydantic import RootModel, TypeAdapter

from arena.schema.classes import class_source
from arena.worker import InexpressibleError, Tool, classes
from arena.worker.encode import encode

SCHEMA = {
    "type": "object",
    "properties": {
        "limit": {"type": "integer", "minimum": 1, "description": "At most\nthis many."},
        "query": {"type": "string"},
        "exact": {"type": "boolean", "default": True},
    },
    "required": ["query"],
}


def tool(schema=SCHEMA):
    spec = {"name": "find", "description": "Finds.", "schema": schema, "result": "found"}
    runs = []
    return Tool({**spec, "class": vars(class_source(schema, "find"))}, runs), runs


def test_the_function_means_what_the_schema_means():
    described = classes.meaning(tool()[0].input_class, of_function=True)
    assert described["required"] == ["query"]
    assert described["properties"]["limit"]["minimum"] == 1
    assert described["properties"]["limit"]["description"] == "At most\nthis many."


def test_the_body_records_what_it_got_and_checks_nothing():
    find, runs = tool()
    assert find.function(3, limit="many", exact=None) == "found"
    assert json.loads(runs[0]["arguments"]) == {"query": 3, "limit": "many", "exact": None}


@pytest.mark.parametrize("arguments", [{}, {"query": "a", "other": 1}])
def test_a_missing_or_unknown_argument_fails_as_in_any_function(arguments):
    find, runs = tool()
    with pytest.raises(TypeError):
        find.function(**arguments)
    assert not runs


def test_descriptions_can_go_in_the_docstring():
    doc = inspect.getdoc(tool()[0].documented_function)
    assert doc.startswith("Finds.\n\nArgs:\n    limit: At most this many.\n    query: query")


@pytest.mark.parametrize(
    "schema", [{"type": "array"}, {"type": "object", "properties": {"a-b": {"type": "string"}}}]
)
def test_some_schemas_have_no_function(schema):
    with pytest.raises(InexpressibleError):
        _ = tool(schema)[0].function


def test_the_encoder_adds_no_unset_field():
    assert json.loads(encode(tool()[0].input_class(query="a"))) == {"query": "a"}


def test_the_encoder_hides_no_nan():
    model = tool({"type": "object", "properties": {"a-b": {"type": "number"}}})[0].input_class
    assert encode(model.model_validate({"a-b": math.nan})) == '{"a-b": NaN}'


def test_a_generated_root_comes_as_the_type_that_it_wraps():
    schema = {"type": "array", "items": {"type": "integer"}, "maxItems": 2, "description": "Two."}
    assert TypeAdapter(classes.as_type(tool(schema)[0].input_class)).json_schema() == schema
    assert classes.as_type(users_own := RootModel[list[int]]) is users_own


def test_a_generated_root_with_a_lookahead_stays_usable():
    schema = {"type": "array", "items": {"type": "string", "pattern": "^(?!x)"}}
    assert TypeAdapter(classes.as_type(tool(schema)[0].input_class)).validate_python(["a"])


@pytest.mark.parametrize(
    "annotation", ["list['Tree']", "Optional[dict[str, list['Tree']]]", "list['Tree'] | None"]
)
def test_a_function_takes_a_class_that_refers_to_itself(annotation):
    source = (
        "from typing import Literal, Optional\nfrom pydantic import BaseModel\n"
        f"class Tree(BaseModel):\n    kind: Literal['Tree']\n    below: {annotation}\n"
    )
    schema = classes.meaning(classes.load({"name": "Tree", "source": source}), of_function=True)
    assert "#/$defs/Tree" in str(schema["properties"]["below"])
    assert schema["properties"]["kind"]["const"] == "Tree"
