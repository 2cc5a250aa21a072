"""Anthropic's Messages API."""

import json

from plain_http import declarations, post, run_tool

from arena.worker import Task


def ask_anthropic(task: Task, strict: bool):
    headers = {"x-api-key": task.endpoint.api_key, "anthropic-version": "2023-06-01"}
    messages = [{"role": "user", "content": task.prompt}]
    tool_settings = {"strict": True} if strict else {}
    body = {
        "model": task.endpoint.model,
        "stream": task.endpoint.stream,
        "max_tokens": 4096,
        "system": task.instructions,
        "messages": messages,
        "tools": declarations(task, "input_schema", **tool_settings),
        "output_config": {"format": {"type": "json_schema", "schema": task.schema}},
    }
    while True:
        events = post(task, "/v1/messages", body, headers)
        blocks = streamed_blocks(events) if task.endpoint.stream else events[0]["content"]
        calls = [block for block in blocks if block["type"] == "tool_use"]
        if not calls:
            return "".join(block.get("text", "") for block in blocks)
        results = []
        for call in calls:
            result = run_tool(task, call["name"], call["input"])
            results.append({"type": "tool_result", "tool_use_id": call["id"], "content": result})
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


def streamed_blocks(events: list[dict]) -> list[dict]:
    blocks = [event["content_block"] for event in events if "content_block" in event]
    for event in events:
        if event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for key in event["delta"].keys() & {"text", "partial_json", "thinking", "signature"}:
                block[key] = block.get(key, "") + event["delta"][key]
    for block in blocks:
        if arguments := block.pop("partial_json", ""):
            block["input"] = json.loads(arguments)
    return blocks
