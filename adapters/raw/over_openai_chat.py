"""OpenAI's chat completions."""

import json

from plain_http import declarations, post, run_tool

from arena.worker import Task


def ask_openai_chat(task: Task, strict: bool):
    headers = {"Authorization": f"Bearer {task.endpoint.api_key}"}
    messages = [
        {"role": "system", "content": task.instructions},
        {"role": "user", "content": task.prompt},
    ]
    output = {"name": "answer", "schema": task.schema, "strict": strict}
    functions = declarations(task, "parameters", strict=strict)
    body = {
        "model": task.endpoint.model,
        "stream": task.endpoint.stream,
        "messages": messages,
        "tools": [{"type": "function", "function": function} for function in functions],
        "response_format": {"type": "json_schema", "json_schema": output},
    }
    while True:
        text, calls = None, {}
        for event in post(task, "/chat/completions", body, headers):
            for choice in event["choices"]:
                piece = choice.get("message") or choice.get("delta") or {}
                if piece.get("content") is not None:
                    text = (text or "") + piece["content"]
                for position, part in enumerate(piece.get("tool_calls") or ()):
                    blank = {"type": "function", "function": {"name": "", "arguments": ""}}
                    index = part.get("index", position)
                    call = calls.setdefault(index, {"id": part.get("id"), **blank})
                    for key in ("name", "arguments"):
                        call["function"][key] += part["function"].get(key) or ""
        if not calls:
            return text
        messages.append({"role": "assistant", "content": text, "tool_calls": [*calls.values()]})
        for call in calls.values():
            result = run_tool(
                task, call["function"]["name"], json.loads(call["function"]["arguments"])
            )
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
