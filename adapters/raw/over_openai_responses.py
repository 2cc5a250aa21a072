"""OpenAI's Responses API."""

import json

from plain_http import declarations, post, run_tool

from arena.worker import Task


def ask_openai_responses(task: Task, strict: bool):
    headers = {"Authorization": f"Bearer {task.endpoint.api_key}"}
    items = [{"role": "user", "content": task.prompt}]
    output = {"type": "json_schema", "name": "answer", "schema": task.schema, "strict": strict}
    body = {
        "model": task.endpoint.model,
        "stream": task.endpoint.stream,
        "instructions": task.instructions,
        "input": items,
        "tools": declarations(task, "parameters", type="function", strict=strict),
        "text": {"format": output},
    }
    while True:
        last = post(task, "/responses", body, headers)[-1]
        said = last.get("response", last)["output"]  # a stream's last event holds all of it
        calls = [item for item in said if item["type"] == "function_call"]
        if not calls:
            parts = [part for item in said if item["type"] == "message" for part in item["content"]]
            return "".join(part.get("text", "") for part in parts)
        items += said
        for call in calls:
            result = run_tool(task, call["name"], json.loads(call["arguments"]))
            output = {"type": "function_call_output", "call_id": call["call_id"], "output": result}
            items.append(output)
