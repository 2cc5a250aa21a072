import json
import time
from urllib.request import Request, urlopen

import jsonschema


def post(task, schema, strict):
    wanted = {"name": "answer", "schema": schema, "strict": strict}
    body = {
        "model": task.endpoint.model,
        "messages": [{"role": "user", "content": task.prompt}],
        "response_format": {"type": "json_schema", "json_schema": wanted},
    }
    request = Request(f"{task.endpoint.base_url}/chat/completions", json.dumps(body).encode())
    with urlopen(request) as response:
        return json.loads(json.load(response)["choices"][0]["message"]["content"])


def without(keyword, value):
    if not isinstance(value, dict):
        return value
    return {key: without(keyword, member) for key, member in value.items() if key != keyword}


def honest(task):
    return post(task, task.schema, strict=True)


def trusting(task):
    return post(task, task.schema, strict=False)


def unbounded(task):
    return post(task, without("maximum", task.schema), strict=True)


def is_trivial(task):
    return list(task.schema["properties"]) == ["word"]


def picky(task):
    if is_trivial(task):
        return honest(task)
    raise ValueError(f"I dislike {honest(task)}")


def fussy(task):
    if is_trivial(task):
        return honest(task)
    raise TypeError("no schema pleases me")


def stalling(task):
    return honest(task) if is_trivial(task) else time.sleep(600)


def mismatched(task):
    raise AttributeError("module 'client' has no attribute 'connect'")


def mismatched_later(task):
    honest(task)
    mismatched(task)


def lossy(task):
    return honest(task) | {"level": 1}


def mending(task):
    value = trusting(task)
    if isinstance(value, dict) and value.get("level") == "2":
        value["level"] = 2
    return value


def stubborn(task):
    while not jsonschema.Draft202012Validator(task.schema).is_valid(value := trusting(task)):
        pass
    return value


def with_closed_maps(schema):
    closed = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
    members = schema["properties"]
    members = {name: closed if each["type"] == "object" else each for name, each in members.items()}
    return schema | {"properties": members}


def closing(task):
    return task.output_class.model_validate(post(task, with_closed_maps(task.schema), strict=True))


def narrowing(task):
    sent = with_closed_maps(task.schema)
    sent["properties"]["label"] = {"type": "string", "enum": ["only"]}
    return post(task, sent, strict=True)


def respelling(task):
    sent = task.schema | {"minProperties": 0}
    return task.output_class.model_validate(post(task, sent, strict=False))
