"""Bad input names the file, the place and the fix. A file reads the same however it is saved."""

import pytest

from arena.errors import InputError
from arena.load import arenas, text
from arena.load.arenas import arena_headers, load_arena
from tests.paths import FIXTURES

LANDMARK = FIXTURES / "project" / "arenas" / "landmark"
TOML, SCHEMA = ((LANDMARK / name).read_text() for name in ("arena.toml", "schema.json"))


@pytest.fixture
def load(write):
    def load(toml=TOML, schema=SCHEMA):
        write("landmark/schema.json", schema)
        return load_arena(write("landmark/arena.toml", toml))

    return load


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("prompt", "promt", ['unknown key "promt"', 'did you mean "prompt"']),
        ("intended", "intend", ['case "year_as_text_then_valid"', 'did you mean "intended"']),
        ('"answer"', '"answers"', ['unknown kind "answers"', 'did you mean "answer"']),
        ('kind = "answer"', "", ['"kind" is missing']),
        ('kind = "answer"', "kind = [1]", ["unknown kind"]),
        ('"stop"', '"lenght"', ["finish", 'did you mean "length"']),
        ('"landmark"', '"../up"', ["id:", "letters, digits"]),
        ("title =", "title\xa0=", ["line 3", r"at '\xa0="]),
        ('"A landmark record"', "5", ["title: must be a string"]),
        ('"A landmark record"', '"open', ["line 3", "not valid TOML"]),
        ("schema.json", "shema.json", ['no file "shema.json"', 'did you mean "schema.json"']),
        ("schema.json", "../schema.json", ["outside the arena's folder"]),
        ("schema.json", "/schema.json", ["outside the arena's folder"]),
        ('schema = "schema.json"', "", ['"schema" is missing']),
        ('"schema.json"', "{ const = 2020-01-01 }", ["JSON lacks"]),
        ("1889}'\nfinish", "true}'\nfinish", ["intended", "breaks the schema at /year"]),
        ("1889}'\nfinish", "'\nfinish", ["intended", "not valid JSON"]),
        ("replies = [", "replies = [{ calls = [{ tool = 'x', arguments = '' }] },", ['tool "x"']),
        ("replies = [", "replies = [{ name = 'A' },", ['unknown key "name"']),
        ("replies = [", "replies = [5,", ["must be a string or a table"]),
        ("replies = [", f"replies = ['{'x' * 1_000_001}',", ["over 1,000,000 characters"]),
        ("[[cases]]", "[[cases]]\nid = 'a'\nreplies = ['']\n" * 2 + "[[cases]]", ["2 cases have"]),
        ('"A landmark record"', "[" * 200 + "]" * 200, ["nested over 100"]),
        ('"A landmark record"', "[" * 9000 + "]" * 9000, ["nested over 100"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_broken_arena_says_where_and_how_to_mend_it(load, old, new, told):
    assert old in TOML
    with pytest.raises(InputError) as raised:
        load(TOML.replace(old, new, 1))
    for words in ["arena.toml", "fix: ", *told]:
        assert words in str(raised.value)


@pytest.mark.parametrize(
    ("schema", "told"),
    [
        ('{\n"type": }', "line 2"),
        ('{"type": "object", "type": "array"}', "appears twice"),
        ('{"properties": {"a": {"type": "strnig"}}}', "/properties/a"),
        ('{"$ref": "#/$defs/gone"}', "gone"),
        ("[]", "object"),
        (b"\xff{}", "save it as UTF-8"),
    ],
)
def test_a_broken_schema_names_its_own_file(load, schema, told):
    with pytest.raises(InputError) as raised:
        load(schema=schema)
    assert "schema.json" in str(raised.value) and told in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_file_as_people_save_it_reads_the_same(load, encoding, newline):
    toml = TOML.replace("Describe the Eiffel Tower.", '""Décris\nla tour 🗼""')
    saved = (content.replace("\n", newline).encode(encoding) for content in (toml, SCHEMA))
    assert load(*saved) == load(toml)


def test_a_link_cannot_lead_out_of_the_folder(load, write, tmp_path):
    load()
    (tmp_path / "landmark" / "link.json").symlink_to(write("secret.json", "{}"))
    with pytest.raises(InputError, match="outside the arena's folder"):
        load(TOML.replace("schema.json", "link.json"))


def test_limits_are_refusals(load, monkeypatch):
    monkeypatch.setattr(arenas, "MAX_CASES", 0)
    with pytest.raises(InputError, match="over 0 cases"):
        load()
    with pytest.raises(InputError, match="over the limit of 32 MB"):
        load(" " * (text.MAX_FILE_BYTES + 1))


@pytest.mark.parametrize("name", arena_headers())
def test_a_bundled_arena_loads(name):
    assert load_arena(name).cases


@pytest.mark.parametrize("name", ["schema_violation", "tool_arguments"])
def test_a_follow_up_is_valid_and_cannot_pass_for_a_repair(name):
    from arena import scorer

    for case in load_arena(name).cases:
        first, last = (scorer.extract_json(case.turns[n].answer) for n in (0, -1))
        if case.group == "valid":
            assert first.step == "whole" and scorer.is_valid(case.schema, first.value), case.id
        if case.id.endswith("_then_valid"):
            assert last.step == "whole" and scorer.is_valid(case.schema, last.value), case.id
            assert last != first, case.id
            assert not case.intended or scorer.parse_json(case.intended) != last.value, case.id


def test_each_fault_comes_once_and_for_ever():
    cases = {case.id: case for case in load_arena("schema_violation").cases}
    faults = [name.removesuffix("_always") for name in cases if name.endswith("_always")]
    assert len(faults) >= 24
    for fault in faults:
        assert cases[f"{fault}_always"].turns == cases[f"{fault}_then_valid"].turns[:1], fault
