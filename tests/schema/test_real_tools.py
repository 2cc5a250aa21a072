import pytest

from arena import scorer
from arena.generate import from_schema
from arena.generate.values import derive
from arena.load.schemas import read_schemas
from arena.model import Subject
from arena.schema.keywords import takes_no_arguments
from tests.paths import DATA


@pytest.mark.long
@pytest.mark.skipif(not DATA.is_dir(), reason="the real MCP tools are not here")
def test_check_derives_values_and_violations_for_real_tools():
    tools = [tool for file in DATA.glob("*-tools.jsonl") for tool in read_schemas(str(file))]
    derived = 0
    for tool in (tool for tool in tools if not tool.problems):
        values = derive(tool.schema, "tool", (), Subject.limit, None)
        example = values.valid[0].value
        asked = from_schema.Questions("tool", tool.name, "", tool.schema, "tool", example, values)
        cases = from_schema.values_arena(asked).cases
        for case in cases:
            fits = scorer.is_valid(tool.schema, scorer.parse_json(case.turns[0].answer))
            assert fits == (case.group == from_schema.VALID)
        has_a_violation = any(case.group == from_schema.VIOLATION for case in cases)
        derived += has_a_violation or takes_no_arguments(tool.schema)  # nothing there to break
    assert len(tools) == 644
    assert derived >= 0.98 * len(tools)
