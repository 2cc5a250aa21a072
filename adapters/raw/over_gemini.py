"""Gemini's generateContent."""

from plain_http import declarations, post, run_tool

from arena.worker import Task


def ask_gemini(task: Task, strict: bool):
    headers = {"x-goog-api-key": task.endpoint.api_key}
    method = "streamGenerateContent?alt=sse" if task.endpoint.stream else "generateContent"
    contents = [{"role": "user", "parts": [{"text": task.prompt}]}]
    body = {}
    if task.instructions:
        body["systemInstruction"] = {"parts": [{"text": task.instructions}]}
    body["contents"] = contents
    if functions := declarations(task, "parametersJsonSchema"):
        body["tools"] = [{"functionDeclarations": functions}]
        if strict:
            body["toolConfig"] = {"functionCallingConfig": {"mode": "VALIDATED"}}
    output = {"responseMimeType": "application/json", "responseJsonSchema": task.schema}
    body["generationConfig"] = output
    while True:
        events = post(task, f"/v1beta/models/{task.endpoint.model}:{method}", body, headers)
        said = [c.get("content", {}) for event in events for c in event.get("candidates", ())]
        parts = [part for content in said for part in content.get("parts", ())]
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        if not calls:
            return "".join(part.get("text", "") for part in parts if not part.get("thought"))
        results = []
        for call in calls:
            result = {"result": run_tool(task, call["name"], call.get("args", {}))}
            origin = {key: call[key] for key in ("id", "name") if key in call}
            results.append({"functionResponse": {**origin, "response": result}})
        contents += [{"role": "model", "parts": parts}, {"role": "user", "parts": results}]
