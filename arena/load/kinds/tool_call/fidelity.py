"""Does the model honour each tool's hard feature? With two probes into why."""

import hashlib
import json
from collections.abc import Iterator

from arena.errors import suggest
from arena.load.folder import ArenaFolder
from arena.load.kinds.tool_call.scripts import turns
from arena.model import Case, Json, Schema, ToolDefinition, Turn

NEEDS, ALLOWS = ("tools",), ("decoder_probe", "const_probe")  # keys of arena.toml
TOOL_CHOICE, REPEATS = "required", 20

LISTING = "allowed_values"
_LISTING_PROMPT = (
    f"Call the tool. In {LISTING}, list every exact value that its other parameters accept."
)


def cases(table: Json, folder: ArenaFolder) -> Iterator[Case]:
    tools: dict[str, ToolDefinition] = {}
    for own in table["tools"]:
        place = f'tool "{own["id"]}"'
        schema = folder.schema(own["schema"], place)
        tools[own["id"]] = tool = ToolDefinition(own["name"], own.get("description", ""), schema)
        respects = folder.schema(own.get("respects", {}), f"{place}, respects")
        for style, key in (("uncoached", "prompt"), ("coached", "coached")):
            if key in own:
                yield Case(
                    id=f"{own['id']}.{style}",
                    prompt=own[key],
                    schema=schema,
                    turns=turns(own.get(f"{style}_replies", own.get("replies")), tool),
                    slot="tool",
                    tools=(tool,),
                    title=own.get("title", ""),
                    details={"task": own["id"], "style": style, "respects": respects},
                )
    if probe := table.get("decoder_probe"):
        yield from _decoder_probe(probe, folder.schema(probe["schema"], "decoder_probe"))
    if probe := table.get("const_probe"):
        if (name := probe["tool"]) not in tools:
            raise folder.error(f'unknown tool "{name}"', suggest(name, tools), "const_probe")
        yield _const_probe(tools[name], folder)


def _decoder_probe(probe: Json, schema: Schema) -> Iterator[Case]:
    """The same request three ways. Asked by prompt alone, it shows that the model will comply."""
    tool = ToolDefinition("save_record", "Saves the record.", schema)
    replies = probe.get("replies", ["[]"])
    told = f"Answer with one JSON value that fits this JSON Schema:\n{json.dumps(schema)}"
    for mode in ("tool", "json_schema", "prompt"):
        is_tool = mode == "tool"
        yield Case(
            id=f"probe.decoder.{mode}",
            prompt=probe["prompt"],
            schema=schema,
            turns=turns(replies, tool) if is_tool else tuple(map(Turn, replies)),
            slot="tool" if is_tool else "output",
            tools=(tool,) if is_tool else (),
            instructions="" if is_tool else told,
            details={"probe": "decoder"},
            parameters={"output_format": False} if mode == "prompt" else {},
        )


def _const_probe(tool: ToolDefinition, folder: ArenaFolder) -> Case:
    """The consts get names that cannot be guessed, and are asked for in a free-text field."""
    titles: dict[str, str] = {}  # by the new const

    def renamed(node: Json) -> Json:
        if isinstance(node, list):
            return [renamed(item) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(node.get("const"), str) and isinstance(node.get("title"), str):
            const = "k" + hashlib.sha256(node["const"].encode()).hexdigest()[:5]
            titles[const] = node["title"]
            return node | {"const": const}
        return {key: renamed(value) for key, value in node.items()}

    given = tool.schema.get("properties", {})
    changed = {name: new for name, old in given.items() if (new := renamed(old)) != old}
    if not changed:
        fix = 'name a tool with a property whose choices are { "const": ..., "title": ... }.'
        raise folder.error("the tool's properties hold no titled const", fix, "const_probe")
    for schema in changed.values():
        schema.pop("default", None)
    # First, so that the model cannot copy a value that a decoder has just forced on it.
    listing = {LISTING: {"type": "array", "items": {"type": "string"}}}
    shared = {key: tool.schema[key] for key in ("$defs", "definitions") if key in tool.schema}
    schema = {"type": "object", "properties": listing | changed, "required": [LISTING], **shared}
    probed = ToolDefinition(tool.name, tool.description, schema)
    replies = [json.dumps({LISTING: list(said)}) for said in (titles, titles.values())]
    return Case(
        id="probe.const",
        prompt=_LISTING_PROMPT,
        schema=schema,
        turns=turns(replies, probed),
        slot="tool",
        tools=(probed,),
        details={"probe": "const", "titles": titles, "listing": LISTING},
    )
