"""Request bodies, OpenAPI documents, and files that only look as if they held a schema."""

import io
import json

import pytest

from arena import scorer
from arena.commands.lint import lint
from arena.errors import InputError
from arena.load import text
from arena.load.schemas import read_schemas
from arena.load.sources.named import notes_of

QUERY = {"type": "object", "properties": {"words": {"type": "string"}}}
LOAN = {"type": "object", "properties": {"days": {"type": "integer"}}}
FUNCTION = {"name": "find", "parameters": QUERY}
FORMAT = {"type": "json_schema", "schema": LOAN}

REQUESTS = {
    "openai-chat": {
        "tools": [{"type": "function", "function": FUNCTION}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "loan", "schema": LOAN}},
    },
    "openai-responses": {"tools": [{"type": "function", **FUNCTION}], "text": {"format": FORMAT}},
    "anthropic": {
        "tools": [{"name": "find", "input_schema": QUERY}],
        "output_config": {"format": FORMAT},
    },
    "gemini": {
        "tools": [{"functionDeclarations": [FUNCTION]}],
        "generationConfig": {"responseJsonSchema": LOAN},
    },
    "gemini-sdk": {
        "config": {"tools": {"function_declarations": [FUNCTION]}, "response_schema": LOAN}
    },
    "bedrock": {
        "toolConfig": {"tools": [{"toolSpec": {"name": "find", "inputSchema": {"json": QUERY}}}]},
        "outputConfig": {"textFormat": {"structure": {"jsonSchema": {"schema": json.dumps(LOAN)}}}},
    },
    "ollama": {"tools": [{"type": "function", "function": FUNCTION}], "format": LOAN},
}


@pytest.mark.parametrize("body", REQUESTS.values(), ids=REQUESTS)
def test_a_request_gives_its_tools_and_its_output_format(read, body):
    found = read({"model": "m", "messages": [], **body})
    assert [(named.slot, named.schema) for named in found] == [("tool", QUERY), ("output", LOAN)]
    assert notes_of(found) == []


@pytest.mark.parametrize(
    ("tool", "name"),
    [
        ({"type": "code_interpreter", "container": {"type": "auto"}}, "code_interpreter"),
        ({"type": "bash_20250124", "name": "bash"}, "bash"),
        ({"type": "custom", "name": "sql", "format": {"type": "text"}}, "sql"),
        ({"googleSearch": {}}, "googleSearch"),
    ],
)
@pytest.mark.parametrize("holder", [lambda tools: {"tools": tools}, list])
def test_a_built_in_tool_is_skipped_with_a_note(read, tool, name, holder):
    [found] = read(holder([tool, FUNCTION]))
    [note] = found.notes
    assert found.name == "find" and f'item 1: "{name}" was skipped' in note


@pytest.mark.parametrize("kind", [{}, {"type": "function"}, {"type": "custom"}])
def test_a_misspelt_key_does_not_make_a_tool_that_takes_nothing(read, kind):
    with pytest.raises(InputError, match='"paramters" holds a schema'):
        read({"tools": [{**kind, "name": "find", "paramters": QUERY}]})


def test_a_tool_may_take_anything_and_a_note_says_so(read):
    [found] = read({"name": "ping", "inputSchema": {}})
    assert 'every value fits the schema of "ping"' in found.notes[0]


def test_geminis_spelling_is_read_and_is_judged_as_written(read):
    days = {"type": "INTEGER", "nullable": True}
    [found] = read({"name": "lend", "parameters": {"type": "OBJECT", "properties": {"days": days}}})
    assert found.schema["properties"] == {"days": {"type": ["integer", "null"]}}
    assert "as Gemini does" in found.notes[0]
    [result] = lint([found.file], ["gemini-openapi"])
    assert result.verdict("gemini-openapi") == "accepted"


def test_nullable_outside_openapi_is_named(read):
    schema = {"type": "object", "properties": {"a": {"type": "string", "nullable": True}}}
    [found] = read(schema)
    assert found.schema == schema and '"nullable"' in found.notes[0]


def library(prefix, nullable):
    book = {
        "type": "object",
        "properties": {
            "price": {"type": "number", "minimum": 0, "exclusiveMinimum": True, nullable: True},
            "author": {"$ref": f"{prefix}/Author"},
        },
    }
    books = {"type": "array", "items": {"$ref": f"{prefix}/Book"}}
    return {"Book": book, "Author": {"type": "object", "properties": {"books": books}}}


OPENAPI = {
    "openapi": "3.0.3",
    "components": {"schemas": library("#/components/schemas", "nullable")},
    "paths": {"/": {"post": {"requestBody": {"content": {"application/json": {"schema": LOAN}}}}}},
}
SWAGGER = {
    "swagger": "2.0",
    "definitions": library("#/definitions", "x-nullable"),
    "paths": {"/": {"post": {"parameters": [{"in": "body", "schema": LOAN}]}}},
}


def test_every_place_where_an_api_spells_a_body_out_is_read(read):
    def post(name, **more):
        return {"post": OPENAPI["paths"]["/"]["post"] | {"operationId": name, **more}}

    paths = {"/": post("lend", callbacks={"due": {"{$url}": post("remind")}})}
    api = {"openapi": "3.1.0", "paths": paths, "webhooks": {"back": post("returned")}}
    assert [each.name.split()[0] for each in read(api)] == ["lend", "remind", "returned"]
    [body] = read({"swagger": "2.0", "paths": {"/": SWAGGER["paths"]["/"]["post"]}})
    assert body.schema == LOAN


def test_openapi_3_0_takes_null_only_as_its_specification_says(read):
    members = {
        "listed": {"type": "string", "enum": ["a", None], "nullable": True},
        "unlisted": {"type": "string", "enum": ["a"], "nullable": True},
        "untyped": {"allOf": [{"type": "string"}], "nullable": True},
        "beside": {"$ref": "#/components/schemas/B", "nullable": True, "maxLength": 0},
    }
    schemas = {"A": {"properties": members}, "B": {"type": "string"}}
    schema = read({"openapi": "3.0.3", "components": {"schemas": schemas}})[0].schema
    assert [name for name in members if scorer.is_valid(schema, {name: None})] == ["listed"]
    assert scorer.is_valid(schema, {"beside": "long"})


@pytest.mark.parametrize("document", [OPENAPI, SWAGGER])
def test_each_schema_of_an_api_document_stands_alone(read, document):
    book, author, body = read(document)
    assert [each.name for each in (book, author, body)] == ["Book", "Author", "post / request"]
    assert body.schema == LOAN and len(notes_of([book, author, body])) == 1
    for price, fits in ((None, True), (1, True), (0, False)):
        assert scorer.is_valid(book.schema, {"author": {"books": [{"price": price}]}}) == fits
        assert scorer.is_valid(author.schema, {"books": [{"price": price}]}) == fits


@pytest.mark.parametrize(
    ("content", "likeness"),
    [
        ({}, "no constraint"),
        (
            {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A"},
            "no constraint",
        ),
        ({"$defs": {"Loan": LOAN}}, r"only definitions\n.*FILE#/\$defs/Loan"),
        ({"name": "shop", "type": "module", "dependencies": {"zod": "^4"}}, "package.json"),
        ({"title": "Emma", "format": "hardback", "pages": 474}, "sample of data"),
        ({"type": "novel", "items": [{"page": 1}], "total": 1}, "sample of data"),
        ({"$schema": "https://example.invalid/settings.json", "tabs": 4}, "data that follows"),
        ({"days": {"type": "integer"}}, "properties with no object around them"),
        ({"name": "lend", "parameters": {"days": {"type": "integer"}}}, "no object around them"),
        ({"model": "m", "messages": [], "format": "json"}, "request with no tool"),
        ({"id": "1", "choices": []}, "model's response"),
        ({"tools": [{"type": "web_search"}]}, "holds no schema. .*built-in"),
        ({"openapi": "3.1.0", "paths": {}}, "holds no schema"),
    ],
)
def test_a_file_that_constrains_nothing_is_refused_for_what_it_is(read, content, likeness):
    with pytest.raises(InputError, match=likeness):
        read(content)


@pytest.mark.parametrize(
    "schema",
    [{"minimum": 1}, {"items": {"type": "string"}, "example": []}, {"maxLength": 3, "label": "A"}],
)
def test_a_schema_needs_no_type(read, schema):
    assert read(schema)[0].schema == schema


def test_standard_input_is_not_read_past_the_limit(monkeypatch):
    piped = io.BytesIO(b" " * 5000)
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    with pytest.raises(InputError, match="over the limit"):
        read_schemas("-")
    assert piped.tell() == 101
