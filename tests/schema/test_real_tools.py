from pathlib import Path

import pytest

from arena import scorer
from arena.generate import from_schema
from arena.load.arenas import arena_from_files
from arena.load.schemas import read_schemas

DATA = Path(__file__).parents[2] / "../shared/data"


@pytest.mark.long
@pytest.mark.skipif(not DATA.is_dir(), reason="the real MCP tools are not here")
def test_check_derives_values_and_violations_for_real_tools():
    tools = [tool for file in DATA.glob("*-tools.jsonl") for tool in read_schemas(str(file))]
    derived = 0
    for tool in (tool for tool in tools if not tool.problems):
        subject = from_schema.Subject(tool.name, tool.description, tool.schema, "tool")
        text = from_schema.arena_texts(subject)[from_schema.VALUES]
        files = {"arena.toml": text, "schema.json": from_schema.schema_text(tool.schema)}
        cases = arena_from_files(files).cases
        for case in cases:
            fits = scorer.is_valid(tool.schema, scorer.parse_json(case.turns[0].answer))
            assert fits == (case.group == from_schema.VALID)
        derived += {case.group for case in cases} == {from_schema.VALID, from_schema.VIOLATION}
    assert len(tools) == 644
    assert derived >= 0.98 * len(tools)
