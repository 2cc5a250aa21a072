"""YAML, JSON with comments, Markdown, other files, pointers, and the line of each part."""

import json

import pytest

from arena import scorer
from arena.errors import InputError
from arena.load.schemas import read_schemas, schemas_in
from arena.load.sources import yaml_text

TEXT = {"type": "string"}
SHELF = {
    "type": "object",
    "properties": {"no": {"enum": ["on", "2024-05-01", 1000.0]}, "1": {"pattern": "//,]/*"}},
}
YAML = """\
# A shelf
type: object
properties:
  no:
    enum:
      - on
      - 2024-05-01
      - 1e3
  1: {pattern: "//,]/*"}
"""
COMMENTED = """\
// A "shelf
{ "type": "object", /* and now
  its members */ "properties": {
    "no": {
      "enum": [
        "on",
        "2024-05-01", // the first day
        1e3, ]},
    "1": {"pattern": "//,]/*"},
  },
}
"""
FILES = {  # each with the number of lines before its own first
    "yaml": ("shelf.yaml", YAML, 0),
    "yaml_by_its_start": ("shelf", YAML, 0),
    "comments": ("shelf.json", COMMENTED, 0),
    "fenced": ("shelf.json", f"Here it is:\n```json\n{COMMENTED}```\n", 2),
    "fenced_yaml": ("shelf.yaml", f"```yaml\n{YAML}```\n", 1),
    "markdown": ("shelf.md", f"# Shelf\n\n```sh\nls\n```\n\n```yaml\n{YAML}```\n", 7),
}


@pytest.mark.parametrize(("name", "content", "before"), FILES.values(), ids=FILES)
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_each_kind_of_file_gives_the_schema_and_its_lines(
    read, name, content, before, newline, encoding
):
    [found] = read(content.replace("\n", newline), name, encoding)
    assert (found.name, found.schema) == ("shelf", SHELF)
    lines = {"": 2, "/properties/no": 4, "/properties/no/enum/1": 7, "/properties/1/absent": 9}
    assert {at: found.locate(at).line - before for at in lines} == lines


def test_a_line_is_found_inside_a_request_and_in_json_lines(read):
    tool = {"name": "shelve", "parameters": SHELF}
    [found] = read({"tools": [tool]})
    written = json.dumps({"tools": [tool]}, indent=1).split("\n")
    assert written[found.locate("/properties/1").line - 1].strip() == '"1": {'
    several = read(f"{json.dumps(tool)}\n\n{json.dumps(tool)}", "tools.jsonl")
    assert [each.locate("/properties/1").line for each in several] == [1, 3]


def test_a_value_that_is_in_no_file_has_no_line():
    [found] = schemas_in({"tools": [{"name": "shelve", "inputSchema": SHELF}]}, "the server")
    assert (found.schema, found.request, found.locate()) == (SHELF, "the server", None)


def test_a_block_of_markdown_that_is_no_schema_is_skipped_with_a_note(read):
    [found] = read(f'```json\n{{"shelf": 4}}\n```\n\n```json\n{COMMENTED}```\n', "notes.md")
    assert "line 2: the block was skipped, as it looks like a sample of data" in found.notes[0]


def test_yamls_aliases_merges_and_several_documents(read):
    content = "type: object\nproperties:\n  a: &a {type: string, maxLength: 1}\n"
    first, second = read(
        f"{content}  b: {{<<: *a, maxLength: 2}}\n---\ntype: array\n---\n", "a.yml"
    )
    assert first.schema["properties"]["b"] == {"type": "string", "maxLength": 2}
    assert first.locate("/properties/b/type").line == 3
    assert (second.schema, second.place) == ({"type": "array"}, "line 6")


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.yaml", "type: object\n\tproperties: {}", "line 2, column 1: not valid YAML"),
        ("a.yaml", "type: object\ntype: array", 'line 2: the key "type" appears twice'),
        ("a.yaml", "type: number\nmaximum: .inf", "line 2: '.inf' has no form in JSON"),
        ("a.yaml", "type: !!python/name:os.getcwd ''", "no form in JSON"),
        ("a.yaml", "&a {items: *a}", "nested"),
        ("a.yaml", "[" * 5000, "nested"),
        ("a.json", '/* one */\n{"type": "array",, }', "line 2, column 18: not valid JSON"),
        ("a.json", '{"enum": [,]}', "not valid JSON"),
        ("a.md", "# Title\n\n```json\n{type: 1}\n```", "line 4, column 2: not valid JSON"),
        ("a.md", "# No block", "holds no schema"),
    ],
)
def test_a_file_that_cannot_be_read_says_where(read, name, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(content, name)


def test_a_long_text_behind_aliases_or_a_long_file_is_refused(read):
    many = ", ".join(["*text"] * 400)
    with pytest.raises(InputError, match="over 32 MB, with each alias"):
        read(f"type: string\ntitle: &text {'a' * 100_000}\nexamples: [{many}]", "a.yaml")
    with pytest.raises(InputError, match="over the limit for YAML"):
        read("enum:\n" + "- 1\n" * 500_000, "a.yaml")


def test_only_the_numbers_of_yaml_1_2_are_numbers(read):
    [found] = read("enum: [1_000, 0b11, 1_0.5, -0x1, 0x1F, 0o17, 010, -1.5e3, .5]", "a.yaml")
    assert found.schema["enum"] == ["1_000", "0b11", "1_0.5", "-0x1", 31, 15, 10, -1500, 0.5]


def test_aliases_cannot_fill_the_memory(read, monkeypatch):
    monkeypatch.setattr(yaml_text, "MAX_VALUES", 1000)
    doubling = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(60))
    with pytest.raises(InputError, match="each alias written out"):
        read(f"k0: &k0 1\n{doubling}", "a.yaml")


def holding(**references):
    members = {name: {"$ref": reference} for name, reference in references.items()}
    return {"type": "object", "properties": members}


def test_references_to_other_files_are_gathered(read, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/shelf mark.yaml").write_text("$defs:\n  Mark:\n    maxLength: 2\n")
    book = holding(mark="shelf%20mark.yaml#/$defs/Mark", loan="../loan.json", n="#/$defs/Mark")
    book["$defs"] = {"Mark": {"type": "integer"}}
    (tmp_path / "parts/book.json").write_text(json.dumps(book))
    [found] = read(holding(book="parts/book.json"), "loan.json")
    assert list(found.schema["$defs"]) == ["book", "Mark", "Mark_2"]
    assert scorer.is_valid(found.schema, {"book": {"n": 1, "loan": {"book": {"mark": "ab"}}}})
    assert not scorer.is_valid(found.schema, {"book": {"loan": {"book": {"mark": "abc"}}}})
    assert found.locate("/$defs/Mark/maxLength") == (str(tmp_path / "parts/shelf mark.yaml"), 3)


def test_a_tools_schema_and_an_address_beside_the_id_find_the_file(read, tmp_path):
    (tmp_path / "mark.json").write_text(json.dumps(TEXT))
    schema = {"$id": "https://example.invalid/s/a.json", "$defs": {"n": {"type": "integer"}}}
    schema |= holding(a="https://example.invalid/s/mark.json", n="#/$defs/n")
    [found] = read({"name": "shelve", "parameters": schema})
    assert found.schema["$defs"] == {"n": {"type": "integer"}, "mark": TEXT}


@pytest.mark.parametrize(
    ("reference", "complaint"),
    [
        ("gone.json", r"line 5: .*gone.json, which is no file"),
        ("mark.json#/$defs/gone", "line 5: .* leads nowhere"),
        ("lost.json", r'lost.json, line 1: the \$ref "#/properties/a" leads nowhere'),
        ("https://example.invalid/mark.json", "nothing is ever fetched"),
        ("{folder}/mark.json", "nothing is ever fetched"),
    ],
)
def test_a_reference_that_finds_no_file_beside_it(read, tmp_path, reference, complaint):
    (tmp_path / "mark.json").write_text(json.dumps(TEXT))
    (tmp_path / "lost.json").write_text(json.dumps({"items": {"$ref": "#/properties/a"}}))
    with pytest.raises(InputError, match=complaint):
        read(holding(a=reference.format(folder=tmp_path)))


def test_an_api_document_in_several_files(read, tmp_path):
    (tmp_path / "book.yaml").write_text("type: string\nnullable: true\n")
    answer = "{content: {application/json: {schema: {$ref: book.yaml}}}}"
    (tmp_path / "books.yaml").write_text(f"get:\n  responses:\n    200: {answer}\n")
    [found] = read("openapi: 3.0.0\npaths:\n  /books: {$ref: books.yaml}\n", "api.yaml")
    assert found.name == "get /books 200"
    assert scorer.is_valid(found.schema, None) and not scorer.is_valid(found.schema, 1)


PARTS = {"$defs": {"Mark": TEXT, "Book": holding(mark="#/$defs/Mark")}}


@pytest.mark.parametrize(
    ("content", "fragment"),
    [
        (PARTS, "/$defs/Book"),
        (PARTS, "/%24defs/Book"),
        ({"tools": [{"name": "a", "inputSchema": PARTS}]}, "/tools/0/inputSchema/$defs/Book"),
        ({"a/b": {"Book": {**PARTS["$defs"]["Book"], "$defs": {"Mark": TEXT}}}}, "/a~1b/Book"),
        ({"openapi": "3.1.0", **PARTS}, "/$defs/Book"),
    ],
)
def test_a_pointer_names_one_schema(tmp_path, content, fragment):
    (tmp_path / "a.json").write_text(json.dumps(content))
    [found] = read_schemas(f"{tmp_path / 'a.json'}#{fragment}")
    assert (found.name, found.schema) == (
        "Book",
        PARTS["$defs"]["Book"] | {"$defs": {"Mark": TEXT}},
    )


def test_a_pointer_may_name_a_table_or_a_tool_and_a_wrong_one_gets_a_guess(tmp_path):
    file = tmp_path / "a.json"
    file.write_text(json.dumps({**PARTS, "tools": [{"name": "shelve", "parameters": SHELF}]}))
    assert [found.name for found in read_schemas(f"{file}#/$defs")] == ["Mark", "Book"]
    assert [(f.name, f.slot) for f in read_schemas(f"{file}#/tools/0")] == [("shelve", "tool")]
    with pytest.raises(InputError, match=r'no "Bok" at #/\$defs\n.*did you mean "Book"'):
        read_schemas(f"{file}#/$defs/Bok")
