"""Does the model call the current schema, or the one that it remembers?"""

import json
from collections.abc import Iterator

from arena import scorer
from arena.errors import bad_input
from arena.load.folder import ArenaFolder
from arena.load.kinds.tool_call.scripts import PROSE
from arena.load.structure import arena_schema, check_structure
from arena.load.text import parse_json
from arena.model import Call, Case, Json, ToolDefinition, Turn

NEEDS, ALLOWS = ("tasks",), ()  # keys of arena.toml
TOOL_CHOICE, REPEATS = "required", 1


def cases(table: Json, folder: ArenaFolder) -> Iterator[Case]:
    file = folder.file.parent / table["tasks"]
    lines = folder.text(table["tasks"], "tasks").split("\n")
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not numbered:
        raise bad_input("holds no task", "write one JSON object a line.", file=file)
    shape = {"$ref": "#/$defs/task", "$defs": arena_schema("tool_call")["$defs"]}
    for index, (number, line) in enumerate(numbered):
        task, where = parse_json(line, file, first_line=number), f"{file}, line {number}"
        check_structure(task, shape, where)
        yield _case(task, index, where)


def _case(task: Json, index: int, where: str) -> Case:
    from arena.load.schema_checks import check_schema

    expected, stale = task["expected"], task["metadata"]["stale"]
    tools = tuple(
        ToolDefinition(tool["name"], tool.get("description", ""), tool["parameters"])
        for tool in task["metadata"]["tools"]
    )
    for tool in tools:
        check_schema(tool.schema, where, f'tool "{tool.name}"')
    schema = next((tool.schema for tool in tools if tool.name == expected["name"]), None)
    if schema is None or not scorer.is_valid(schema, expected["arguments"]):
        fix = "name one of metadata.tools, with arguments that its schema accepts."
        raise bad_input("the expected call fits no tool", fix, file=where)
    right, old, wrong = _turn(expected), _turn(stale), _turn(expected | {"arguments": {}})
    script = (right, right, old, right, wrong, old, PROSE)  # 7: each kind meets each failure
    start = index % len(script)
    return Case(
        id=task["id"],
        prompt=task["prompt"],
        schema=schema,
        turns=script[start:] + script[:start],
        slot="tool",
        tools=tools,
        group=task["kind"],
        details={"expected": expected, "stale": stale},
    )


def _turn(call: Json) -> Turn:
    return Turn(calls=(Call(call["name"], json.dumps(call["arguments"])),))
