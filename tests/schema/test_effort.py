"""Large schemas end by counting, not by the clock."""

from arena import scorer
from arena.schema import effort
from arena.schema.compare import compare
from arena.schema.tree import Tree
from arena.schema.values.examples import examples
from arena.schema.values.violations import violations
from tests.schema.test_rules import TEXT, record


def wide(kind):
    return record(**{f"{kind}{n}": {"type": "integer", "minimum": n} for n in range(60)})


def test_an_analysis_that_runs_out_keeps_what_it_has_verified(monkeypatch):
    everything = violations(wide("a"))
    monkeypatch.setattr(effort, "MAX_EFFORT", 3000)
    some = violations(wide("b"))
    assert 0 < len(some) < len(everything) == 182
    assert not any(scorer.is_valid(wide("b"), each.value) for each in some)
    respelt = {f"c{n}": {"type": "integer", "exclusiveMinimum": n - 1} for n in range(60)}
    comparison = compare(wide("c"), record(**respelt))
    assert (comparison.verdicts, comparison.complete) == (["rebuilt"], False)


def test_two_long_enums_are_intersected_by_value():
    numbers = {"enum": [True, *range(2, 20_000), 1.0]}
    assert examples({"allOf": [numbers, {"enum": [*range(-20_000, 0), 1]}]})[0].value == 1


def test_fan_out_counts_each_way_to_a_definition():
    either = {"anyOf": [{"$ref": "#/$defs/text"}] * 2}
    schema = {**record(a={"allOf": [{"$ref": "#/$defs/either"}] * 3}), "$defs": {}}
    schema["$defs"] = {"text": TEXT, "either": either}
    count, where = Tree(schema).fan_out()
    assert (count, where.pointer) == (19, "/properties/a")
