"""`kind = "answer"`: the model says scripted things, and the framework is graded."""

from dataclasses import replace
from fnmatch import fnmatchcase

from arena.errors import InputError, Problem, suggest
from arena.load.folder import ArenaFolder
from arena.model import Call, Case, Json, Schema, ToolDefinition, Turn

MAX_REPLY_CHARACTERS = 1_000_000


def cases(table: Json, folder: ArenaFolder) -> list[Case]:
    tools = _ordinary_tools(table, folder)
    shared = folder.schema(table["schema"], "schema") if "schema" in table else None
    read: list[Case] = []
    problems: list[Problem] = []
    for own in table["cases"]:
        try:
            offered = {
                spec["name"]: tools[spec["name"]]
                for spec in table.get("tools", [])
                if any(fnmatchcase(own["id"], glob) for glob in spec.get("cases", ["*"]))
            }
            read.append(_case(own, table, shared, offered, folder))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return read


def _ordinary_tools(table: Json, folder: ArenaFolder) -> dict[str, ToolDefinition]:
    if "tool" in table and table.get("slot") != "tool":
        fix = 'add slot = "tool", or write [[tools]] for an ordinary tool.'
        raise folder.error("this names a tool under test, but the slot is the output", fix, "tool")
    tools: dict[str, ToolDefinition] = {}
    for spec in table.get("tools", []):
        name, place = spec["name"], f'tool "{spec["name"]}"'
        if name in tools or name == table.get("tool", {}).get("name"):
            raise folder.error("two tools have this name", "rename one.", place)
        schema = folder.schema(spec["schema"], place)
        tools[name] = ToolDefinition(name, spec["description"], schema, spec["result"])
    return tools


def _case(
    own: Json,
    table: Json,
    shared: Schema | None,
    tools: dict[str, ToolDefinition],
    folder: ArenaFolder,
) -> Case:
    place = f'case "{own["id"]}"'
    schema = folder.schema(own["schema"], place) if "schema" in own else shared
    prompt = own.get("prompt", table.get("prompt"))
    if schema is None or prompt is None:
        key = "schema" if schema is None else "prompt"
        raise folder.error(f'the key "{key}" is missing', "add it at the top, or to every case.")
    turns = _turns(own, folder, place)
    results = own.get("results", {})
    for name in [*results, *(call.tool for turn in turns for call in turn.calls)]:
        if name not in tools:
            raise folder.error(f'the case offers no tool "{name}"', suggest(name, tools), place)
    offered = [replace(tool, result=results.get(name, tool.result)) for name, tool in tools.items()]
    if table.get("slot") == "tool":
        named = {"name": "save_record", "description": "Saves the record."} | table.get("tool", {})
        offered.insert(0, ToolDefinition(named["name"], named["description"], schema))
    if "intended" in own:
        fix = "write the valid value that a correct repair gives, or leave the key out."
        folder.check_fits(own["intended"], schema, fix, f"{place}, intended")
    return Case(
        id=own["id"],
        prompt=prompt,
        schema=schema,
        turns=turns,
        slot=table.get("slot", "output"),
        tools=tuple(offered),
        instructions=own.get("instructions", table.get("instructions", "")),
        intended=own.get("intended"),
        details=own.get("about", {}),
        any_repair=own.get("any_repair", False),
        title=own.get("title", ""),
        group=own.get("group", ""),
        fault=own.get("fault", _default_fault(own["id"])),
    )


def _turns(own: Json, folder: ArenaFolder, place: str) -> tuple[Turn, ...]:
    tables: list[Json] = [{"answer": r} if isinstance(r, str) else r for r in own["replies"]]
    turns = [
        Turn(
            t.get("answer"),
            tuple(Call(**c) for c in t.get("calls", [])),
            t.get("plain", False),
            thinking=t.get("thinking"),
        )
        for t in tables
    ]
    if any(turn.answer is None and not turn.calls for turn in turns):
        raise folder.error("a reply says nothing", "give it an answer, or calls.", place)
    if turns[-1].answer is None:
        raise folder.error("the last reply has no answer", "end the replies with one.", place)
    if any(len(turn.answer or "") > MAX_REPLY_CHARACTERS for turn in turns):
        what = f"a reply is over {MAX_REPLY_CHARACTERS:,} characters"
        raise folder.error(what, "shorten it.", place)
    first = next(index for index, turn in enumerate(turns) if turn.answer is not None)
    turns[first] = replace(turns[first], finish=own.get("finish", "stop"))
    return tuple(turns)


def _default_fault(case_id: str) -> str:
    """The id less its ending, so that `x_then_valid` and `x_always` count as one fault."""
    return case_id.removesuffix("_then_valid").removesuffix("_always") or case_id
