"""Published schemas and tool definitions, which the repository does not hold."""

import json

import pytest
from pydantic import ValidationError

from arena import scorer
from arena.commands.lint import lint
from arena.load.schema_checks import check_schema
from arena.schema.classes import NoClassError, class_source
from arena.schema.values.examples import examples
from arena.schema.values.violations import violations
from arena.worker import InexpressibleError
from arena.worker.classes import load
from tests.paths import DATA

CORPUS = DATA / "real-schemas.jsonl"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CORPUS.exists(), reason="it is not here")]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    lines = [json.loads(line)["schema"] for line in CORPUS.read_text("utf-8").splitlines()]
    path = tmp_path_factory.mktemp("real") / "schemas.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    return str(path)


@pytest.fixture(scope="module")
def schemas(file):
    results = lint([file])
    assert len(results) == 300
    assert [problem for result in results for problem in result.named.problems] == []
    return [result.named.schema for result in results]


@pytest.mark.parametrize("strict", [False, True])
def test_each_is_fixed_into_a_valid_schema(file, strict):
    for result in lint([file], strict=strict, fix=True):
        check_schema(result.named.schema, result.named.place)


def test_each_has_valid_values_and_each_violation_is_one(schemas):
    for schema in schemas:
        valid = examples(schema)
        assert valid and all(scorer.is_valid(schema, example.value) for example in valid)
        assert not any(scorer.is_valid(schema, each.value) for each in violations(schema))


def test_nearly_all_get_a_class_that_loads_and_takes_a_full_value(schemas):
    without = []
    for schema in schemas:
        try:
            model = load(vars(class_source(schema, "Answer")))
            model.model_json_schema()
            model.model_validate_json(json.dumps(examples(schema)[0].value))
        except (NoClassError, InexpressibleError, ValidationError) as error:
            without.append(str(error))
    assert len(without) <= len(schemas) // 100, without
