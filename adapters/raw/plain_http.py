"""What the dialects share: one POST, and the tools."""

import json
from functools import cache
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from arena.worker import Endpoint, Task


@cache
def connection(endpoint: Endpoint):
    return HTTPConnection(urlsplit(endpoint.base_url).netloc)


def post(task: Task, path: str, body: dict, headers: dict) -> list[dict]:
    """The events of a stream, or the one whole reply."""
    content = send(task, path, {key: value for key, value in body.items() if value}, headers)
    if not task.endpoint.stream:
        return [json.loads(content)]
    events = [line[5:].strip() for line in content.splitlines() if line.startswith(b"data:")]
    return [json.loads(event) for event in events if event != b"[DONE]"]


def send(task: Task, path: str, body: dict, headers: dict) -> bytes:
    """`model_options` join the request's body."""
    endpoint = task.endpoint
    body = body | endpoint.options
    headers = {"Content-Type": "application/json", **headers}
    url = urlsplit(endpoint.base_url).path.rstrip("/") + path
    connection(endpoint).request("POST", url, json.dumps(body).encode(), headers)
    response = connection(endpoint).getresponse()
    content = response.read()
    if response.status != 200:
        raise HTTPException(f"{response.status}: {content.decode()}")
    return content


def run_tool(task: Task, name: str, arguments) -> str:
    return {tool.name: tool for tool in task.tools}[name].run(arguments)


def declarations(task: Task, key: str, **settings) -> list[dict]:
    return [
        {"name": tool.name, "description": tool.description, key: tool.schema, **settings}
        for tool in task.tools
    ]
