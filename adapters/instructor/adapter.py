from functools import cache

import instructor
from instructor import Mode

from arena.worker import Endpoint, Task, UnknownDialectError, last


@cache
def client(endpoint: Endpoint, mode: Mode):
    access = {"base_url": endpoint.base_url, "api_key": endpoint.api_key}
    settings = {"model": endpoint.model, "mode": mode, **endpoint.options}
    match endpoint.dialect:
        case "anthropic":
            from anthropic import Anthropic

            settings.setdefault("max_tokens", 4096)
            return instructor.from_anthropic(Anthropic(**access), **settings)
        case "gemini":
            from google.genai import Client

            sdk = Client(api_key=endpoint.api_key, http_options={"base_url": endpoint.base_url})
            return instructor.from_genai(sdk, **settings)
        case "openai-chat" | "openai-responses":
            from openai import OpenAI

            return instructor.from_openai(OpenAI(**access), **settings)
        case "bedrock":
            import boto3

            sdk = boto3.client("bedrock-runtime", endpoint_url=endpoint.base_url)
            return instructor.from_bedrock(sdk, **settings)
        case "ollama":
            name = f"ollama/{settings.pop('model')}"
            return instructor.from_provider(name, base_url=f"{endpoint.base_url}/v1", **settings)
        case unknown:
            raise UnknownDialectError(unknown)


def ask(task: Task, mode: Mode):
    api = client(task.endpoint, mode)
    messages = [
        {"role": "system", "content": task.instructions},
        {"role": "user", "content": task.prompt},
    ]
    request = {"response_model": task.output_class, "messages": messages, **task.options}
    if task.endpoint.stream:
        return last(api.create_partial(**request))  # each is the whole object so far
    return api.create(**request)


def typed(task: Task):
    responses = task.endpoint.dialect == "openai-responses"
    return ask(task, Mode.RESPONSES_TOOLS if responses else Mode.TOOLS)


def typed_json(task: Task):
    return ask(task, Mode.JSON)


def typed_native(task: Task):
    return ask(task, Mode.JSON_SCHEMA)


def typed_markdown(task: Task):
    return ask(task, Mode.MD_JSON)
