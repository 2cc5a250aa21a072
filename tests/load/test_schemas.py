import json

import pytest

from arena.errors import InputError
from arena.load.schema_checks import check_schema
from arena.schema.tree import Tree

SCHEMA = {"type": "object", "properties": {"café": {"type": "string"}}}
NAMED = {"name": "save", "description": "Saves\u2028it."}
MCP = {**NAMED, "inputSchema": SCHEMA}
DRAFT_4 = "http://json-schema.org/draft-04/schema#"


@pytest.mark.parametrize(
    "content",
    [
        MCP,
        {**NAMED, "input_schema": SCHEMA},
        {"type": "custom", **NAMED, "input_schema": SCHEMA},
        {"type": "function", **NAMED, "parameters": SCHEMA},
        {"type": "function", "function": {**NAMED, "parameters": SCHEMA}},
        {"toolSpec": {**NAMED, "inputSchema": {"json": SCHEMA}}},
        {**NAMED, "inputSchema": {"json": SCHEMA}},
        {"functionDeclarations": [{**NAMED, "parametersJsonSchema": SCHEMA}]},
        {"model": "m", "functions": [{**NAMED, "parameters": SCHEMA}]},
        {"tools": [{"type": "namespace", "name": "files", "tools": [MCP]}]},
        {"custom_id": "1", "body": {"tools": [MCP]}},
        [MCP],
        {"tools": [MCP], "nextCursor": "x"},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
    ],
)
def test_each_form_of_a_tool(read, content):
    [tool] = read(content)
    assert (tool.name, tool.description, tool.schema, tool.slot) == (
        *NAMED.values(),
        SCHEMA,
        "tool",
    )


def test_an_output_format_keeps_its_slot_and_mode(read):
    [found] = read(
        {"type": "json_schema", "json_schema": {**NAMED, "strict": True, "schema": SCHEMA}}
    )
    assert (found.schema, found.slot, found.strict) == (SCHEMA, "output", True)


def test_a_schema_with_a_tools_keys_is_still_a_schema(read):
    schema = {**SCHEMA, "name": "x", "parameters": {}, "tools": []}
    [found] = read(schema, "order.schema.json")
    assert (found.name, found.schema, found.slot) == ("order", schema, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_json_lines_as_windows_saves_them(read, encoding):
    line = json.dumps(MCP, ensure_ascii=False)
    found = read(f"{line}\r\n\r\n{line}\r\n", encoding=encoding)
    assert [(f.place, f.schema) for f in found] == [("line 1", SCHEMA), ("line 3", SCHEMA)]


def test_bad_lines_do_not_stop_the_rest(read):
    lines = ["{oops", json.dumps({**MCP, "inputSchema": {"type": "text"}}), "7", json.dumps(MCP)]
    found = read("\n".join(lines), "tools.jsonl")
    places = [[problem.place for problem in named.problems] for named in found]
    assert places == [["line 1, column 2"], ["line 2, at /type"], ["line 3"], []]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "holds no schema"),
        ([], "holds no schema"),
        ({"name": "Ada", "age": 36}, "not a schema"),
        ("true", "not a schema"),
        ({**NAMED, "inputSchema": "{}"}, "not a schema"),
        ('{"type": "object",\n"type": "array"}', "not valid JSON"),
        ("[" * 500 + "]" * 500, "nested"),
    ],
)
def test_what_is_no_schema(read, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(content)


@pytest.mark.parametrize(
    ("schema", "place", "complaint"),
    [
        ({"properties": {"a/b": {"required": True}}}, "/properties/a~1b/required", "not a valid"),
        ({"properties": {"a": "string"}}, "/properties/a", "not a valid"),
        ({"items": {"exclusiveMinimum": True}}, "/items/exclusiveMinimum", "draft 4"),
        ({"minItems": -1}, "/minItems", "minimum"),
        ({"required": ["a", "a"]}, "/required", "non-unique"),
        ({"anyOf": [{"pattern": "("}]}, "/anyOf/0/pattern", "not valid"),
        ({"pattern": "((a{1000}){1000}){1000}"}, "/pattern", "characters"),
        ({"pattern": "(" * 5000 + ")" * 5000}, "/pattern", "pattern"),
        ({"items": {"$ref": "#/$defs/a"}}, "/items/$ref", "leads nowhere"),
        ({"$ref": "https://example.invalid/a.json"}, "/$ref", "nothing is ever fetched"),
        ({"$schema": DRAFT_4, "$ref": 1}, "/$ref", "must be a string"),
        ({"anyOf": [{"type": "null"}, {"$ref": "#"}]}, "/anyOf/1/$ref", "back to itself"),
        ({"$ref": "#/x", "x": {"type": 1}}, "/x/type", "not a valid"),
    ],
)
def test_a_fault_is_named_with_its_pointer(schema, place, complaint):
    with pytest.raises(InputError, match=complaint) as raised:
        check_schema(schema, "a.json")
    assert raised.value.problems[0].place == f"at {place}"


@pytest.mark.parametrize(
    ("schema", "complaint"),
    [
        ({"properties": {str(n): {} for n in range(20_001)}}, "20,000 subschemas"),
        ({"description": "x" * 2_000_001}, "2,000,000 characters"),
        ({"anyOf": [{"pattern": f"a{{{90_000 + n}}}"} for n in range(300)]}, "MB in all"),
        ({"maximum": float("inf")}, "not JSON"),
    ],
)
def test_limits(schema, complaint):
    with pytest.raises(InputError, match=complaint):
        check_schema(schema, "a.json")


@pytest.mark.parametrize(
    ("reference", "rest", "target"),
    [
        ("#", {}, ""),
        ("#/$defs/a%20b~1c", {"$defs": {"a b/c": {}}}, "/$defs/a b~1c"),
        ("#/anyOf/0", {"anyOf": [{}]}, "/anyOf/0"),
        ("#here", {"$defs": {"a": {"$anchor": "here"}}}, "/$defs/a"),
        ("#here", {"$schema": DRAFT_4, "definitions": {"a": {"id": "#here"}}}, "/definitions/a"),
        ("b", {"$id": "https://example.invalid/a", "$defs": {"b": {"$id": "b"}}}, "/$defs/b"),
        ("#/components/a", {"components": {"a": {}}}, "/components/a"),
    ],
)
def test_where_a_local_reference_leads(reference, rest, target):
    schema = {"items": {"$ref": reference}, **rest}
    check_schema(schema, "a.json")
    tree = Tree(schema)
    assert tree.at("/items").target.pointer == target


def test_only_schema_position_is_walked():
    schema = {"properties": {"items": {"default": {"$ref": "x"}, "enum": [{"type": 1}]}}}
    assert [node.pointer for node in Tree(schema).nodes] == ["", "/properties/items"]
