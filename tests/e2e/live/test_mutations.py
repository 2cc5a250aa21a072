import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena import scorer
from arena.generate.mutations import PUBLIC_SEED, tasks
from arena.judge import graders
from arena.load.arenas import load_arena
from tests.paths import ROOT

PUBLIC = ROOT / "arenas" / "schema_mutation"


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_public_split_regenerates_byte_for_byte(cli, tmp_path):
    cli("generate", "schema_mutation", "--seed", 20261015, "--output", "split")
    assert files(tmp_path / "split") == files(PUBLIC)
    assert "not an empty" in cli("generate", "schema_mutation", "--output", "split", exits=2).stderr


def test_a_hidden_split_runs_and_keeps_itself_out_of_git(cli, tmp_path):
    cli("generate", "schema_mutation", "--seed", "random", "--output", "hidden")
    made = files(tmp_path / "hidden")
    assert made[".gitignore"] == b"*\n" and b"hidden split" in made["PROVENANCE.md"]
    assert len(load_arena(tmp_path / "hidden").cases) == 60


@settings(max_examples=10)
@given(st.integers(0, 2**63))
def test_in_any_split_only_the_migrated_call_fits(seed):
    made = tasks(seed)
    assert set(Counter(task["kind"] for task in made).values()) == {12} and len(made) == 60
    for task in made:
        assert list(task) == ["id", "kind", "prompt", "expected", "metadata"]
        schemas = {tool["name"]: tool["parameters"] for tool in task["metadata"]["tools"]}
        expected, stale = task["expected"], task["metadata"]["stale"]
        assert scorer.is_valid(schemas[expected["name"]], expected["arguments"])
        assert not scorer.is_valid(schemas.get(stale["name"], False), stale["arguments"])
        *given_values, _ = stale["arguments"].values()
        assert all(str(value) in task["prompt"].partition("Now:")[2] for value in given_values)


def test_another_seed_changes_values_variants_names_and_enum_targets():
    pairs = list(zip(tasks(PUBLIC_SEED), tasks(7), strict=True))
    assert all(one["expected"] != other["expected"] for one, other in pairs)
    changed = Counter(
        a["kind"] for a, b in pairs if a["metadata"]["variant"] != b["metadata"]["variant"]
    )
    assert len(changed) == 5 and changed.total() >= 30


@pytest.mark.parametrize(
    ("verdict", "name", "arguments"),
    [
        ("correct", "pay", '{"to": ["a", "b"], "cents": 4550.0, "at": "2026-01-01T00:00:00Z"}'),
        ("wrong", "pay", '{"cents": "4550", "to": ["a", "b"], "at": "2026-01-01T00:00:00Z"}'),
        ("wrong", "pay", '{"cents": 4550, "to": ["b", "a"], "at": "2026-01-01T00:00:00Z"}'),
        ("wrong", "pay", '{"cents": 4550, "to": ["a", "b"], "at": "2026-01-01T01:00:00+01:00"}'),
        ("wrong", "Pay", '{"cents": 4550, "to": ["a", "b"], "at": "2026-01-01T00:00:00Z"}'),
        ("stale", "old", '{"now": 1.0}'),
        ("wrong", "old", '{"now": true}'),
        ("wrong", "old", '{"now": 1, "more": null}'),
    ],
)
def test_the_grader_is_canonical_equality(verdict, name, arguments):
    right = {"cents": 4550, "to": ["a", "b"], "at": "2026-01-01T00:00:00Z"}
    calls = {"name": "pay", "arguments": right}, {"name": "old", "arguments": {"now": 1}}
    assert graders.mutation(*calls, name, json.loads(arguments)) == verdict
