"""Ollama's /api/chat. It has no strict mode: a format is always enforced, and a tool never."""

import json

from plain_http import declarations, run_tool, send

from arena.worker import Task


def ask_ollama(task: Task, strict: bool):
    messages = [
        {"role": "system", "content": task.instructions},
        {"role": "user", "content": task.prompt},
    ]
    body = {
        "model": task.endpoint.model,
        "stream": task.endpoint.stream,
        "messages": messages,
        "tools": [{"type": "function", "function": f} for f in declarations(task, "parameters")],
        "format": task.schema,
    }
    while True:
        content = send(task, "/api/chat", body, {})
        lines = content.splitlines() if task.endpoint.stream else [content]
        parts = [json.loads(line)["message"] for line in lines]
        text = "".join(part["content"] for part in parts)
        calls = [call for part in parts for call in part.get("tool_calls", ())]
        if not calls:
            return text
        messages.append({"role": "assistant", "content": text, "tool_calls": calls})
        for call in calls:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            result = run_tool(task, name, arguments)
            messages.append({"role": "tool", "tool_name": name, "content": result})
