"""The message that hands a trial to a worker."""

import json
from contextlib import suppress
from dataclasses import asdict

from arena import dialects, scorer
from arena.model import Case, Entry, Json, Schema, Trial, UserCode
from arena.runtimes import RUNTIMES
from arena.runtimes.protocol import Runtime
from arena.scoring.validation import UncheckableError
from arena.server import mcp

API_KEY = "local-key"  # the local provider takes any; a real key never leaves the harness
INSTRUCTIONS = "Answer the user's request."


class NoClassForSchemaError(Exception):
    """The entry takes a class, and the schema has none."""


def instructions(case: Case, entry: Entry) -> str:
    """The system prompt. The harness writes it, so that entries stay comparable."""
    text = case.instructions or INSTRUCTIONS
    # A trial that ends at the tool's call has no closing answer to describe.
    if not entry.schema_in_prompt or (case.single_reply and case.slot == "tool"):
        return text
    return (
        f"{text}\n\nYour final answer is one JSON value that fits this JSON Schema, "
        f"with no prose, no markdown fences:\n{json.dumps(case.output_schema, ensure_ascii=False)}"
    )


def task_message(trial: Trial, address: str) -> dict[str, Json]:
    case, entry, target = trial.case, trial.entry, trial.target
    tools_as = entry.tools_in(case)
    tools_take_class = tools_as in ("function", "class")
    runtime = RUNTIMES[entry.runtime]
    is_foreign = case.code and case.code.language != runtime.language
    own_class = {case.slot: None if is_foreign else case.code}
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "schema": tool.schema,
            "result": tool.result,
            "imports": list(entry.imports),
            "class": _class(
                runtime, tool.schema, "Arguments", None if index else own_class.get("tool")
            )
            if tools_take_class
            else None,
        }
        for index, tool in enumerate(case.tools if tools_as not in ("none", "mcp") else ())
    ]
    if case.slot == "output":
        handed = "output_class" if entry.takes == "class" else None
    else:
        handed = f"tool_{entry.tools}" if tools_take_class else None
    return {
        "call": entry.call,
        "endpoint": {
            "dialect": target.client_dialect,
            "base_url": address + dialects.BY_NAME[target.client_dialect].base_path,
            "api_key": API_KEY,
            "model": target.model,
            "stream": target.stream,
        },
        "instructions": instructions(case, entry),
        "prompt": case.prompt,
        "schema": case.output_schema,
        "class": _class(runtime, case.output_schema, "Answer", own_class.get("output"))
        if entry.takes == "class"
        else None,
        "tools": tools,
        "mcp": _mcp(entry, address) if tools_as == "mcp" and case.tools else None,
        "handed": handed,
        "to_read": _to_read(case) if handed else [],
        "options": dict(entry.options),
        "model_options": dict(entry.model_options),
    }


def _mcp(entry: Entry, address: str) -> dict[str, Json]:
    assert entry.mcp is not None
    return {"url": address + mcp.PATH, "imports": entry.mcp.imports, "install": entry.mcp.install}


def _to_read(case: Case) -> list[str]:
    """The answers that the class validates: all for the user's, and the valid ones for ours."""
    found = (scorer.extract_json(turn.answer or "") for turn in case.turns)
    values = [each.value for each in found if each]
    if case.intended:
        values.append(json.loads(case.intended))
    texts = list(dict.fromkeys(map(json.dumps, values)))
    if case.code:
        return texts
    with suppress(UncheckableError):
        return [text for text in texts if scorer.valid_value(case.schema, text)]
    return []


def _class(
    runtime: Runtime, schema: Schema, name: str, users_own: UserCode | None
) -> dict[str, Json]:
    if users_own:
        return asdict(users_own)
    made = runtime.class_for(schema, name)
    if "why_not" in made:
        raise NoClassForSchemaError(f"no class could be made from the schema: {made['why_not']}")
    return made
