"""What the simulated model says in a `tool_call` arena."""

import json

from arena.model import Call, Json, ToolDefinition, Turn

PROSE = Turn("I would rather answer in words.")


def turns(replies: list[Json] | None, tool: ToolDefinition) -> tuple[Turn, ...]:
    """The scripted replies. The default is a valid call, an empty call, and no call."""
    if replies is None:
        from arena.schema.values.examples import examples

        valid = [json.dumps(example.value) for example in examples(tool.schema)[:1]]
        replies = [*valid, "{}", {"text": PROSE.answer}]
    return tuple(
        Turn(calls=(Call(tool.name, reply),)) if isinstance(reply, str) else Turn(reply["text"])
        for reply in replies
    )
