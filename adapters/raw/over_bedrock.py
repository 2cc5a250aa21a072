"""Amazon Bedrock's Converse, with an API key."""

import json
import struct
from urllib.parse import quote

from plain_http import run_tool, send

from arena.worker import Task


def ask_bedrock(task: Task, strict: bool):
    endpoint = task.endpoint
    action = "converse-stream" if endpoint.stream else "converse"
    path = f"/model/{quote(endpoint.model, safe='')}/{action}"
    messages = [{"role": "user", "content": [{"text": task.prompt}]}]
    structure = {"jsonSchema": {"name": "answer", "schema": json.dumps(task.schema)}}
    body = {
        "system": [{"text": task.instructions}],
        "messages": messages,
        "outputConfig": {"textFormat": {"type": "json_schema", "structure": structure}},
    }
    if task.tools:
        body["toolConfig"] = {"tools": [tool_spec(tool, strict) for tool in task.tools]}
    while True:
        content = send(task, path, body, {"Authorization": f"Bearer {endpoint.api_key}"})
        if endpoint.stream:
            blocks = framed_blocks(content)
        else:
            blocks = json.loads(content)["output"]["message"]["content"]
        calls = [block["toolUse"] for block in blocks if "toolUse" in block]
        if not calls:
            return "".join(block.get("text", "") for block in blocks)
        results = []
        for call in calls:
            result = [{"text": run_tool(task, call["name"], call["input"])}]
            results.append({"toolResult": {"toolUseId": call["toolUseId"], "content": result}})
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


def tool_spec(tool, strict: bool) -> dict:
    spec = {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": {"json": tool.schema},
    }
    return {"toolSpec": spec | {"strict": True} if strict else spec}


def framed_blocks(stream: bytes) -> list[dict]:
    """A frame has 12 bytes of lengths and checksum, its headers, its JSON and 4 more bytes."""
    blocks = {}
    while stream:
        size, header_size = struct.unpack_from(">II", stream)
        event, stream = json.loads(stream[12 + header_size : size - 4]), stream[size:]
        index, delta = event.get("contentBlockIndex"), event.get("delta", {})
        if "start" in event:
            blocks[index] = {"toolUse": event["start"]["toolUse"] | {"input": ""}}
        elif "toolUse" in delta:
            blocks[index]["toolUse"]["input"] += delta["toolUse"]["input"]
        elif "text" in delta:
            blocks.setdefault(index, {"text": ""})["text"] += delta["text"]
    for block in blocks.values():
        if call := block.get("toolUse"):
            call["input"] = json.loads(call["input"] or "{}")
    return list(blocks.values())
