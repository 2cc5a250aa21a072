"""The JSON Schemas in schemas/ are what the loaders use, and fit the project's own files."""

import json

import pytest
from jsonschema import Draft202012Validator

from arena import api
from arena.load.structure import published_formats, published_schema
from arena.load.text import parse_toml, read_text
from tests.paths import ROOT


def accepts(name, value):
    return Draft202012Validator(published_schema(name)).is_valid(value)


@pytest.mark.parametrize("name", published_formats())
def test_the_published_copy_is_current(name):
    Draft202012Validator.check_schema(published_schema(name))
    stored = json.loads(read_text(ROOT / "schemas" / f"{name}.schema.json"))
    assert stored == published_schema(name), f"arena schema {name} > schemas/{name}.schema.json"


@pytest.mark.parametrize("name", ["arena", "adapter"])
def test_the_bundled_files_fit_and_a_misspelt_key_does_not(name):
    files = list(ROOT.glob(f"{name}s/*/{name}.toml"))
    assert files
    for file in files:
        table = parse_toml(read_text(file), file)
        assert accepts(name, table) and not accepts(name, table | {"titel": ""}), file


def test_every_kinds_rows_fit(tmp_path):
    headers = ROOT.glob("arenas/*/arena.toml")
    arenas = [api.load(file) for file in headers]
    cases = [arena.cases[index].id for arena in arenas for index in (0, -1)]
    rows = list(api.run(*arenas, entries="raw", cases=cases, repeats=1, out=tmp_path).rows())
    assert {row["kind"] for row in rows} == {arena.kind for arena in arenas}
    for row in rows:
        Draft202012Validator(published_schema("trials")).validate(row)
    assert {name for row in rows for name in row} <= set(published_schema("trials")["properties"])
    assert not accepts("trials", rows[0] | {"outcome": "fine"})
