from functools import cache
from types import UnionType
from typing import Union, get_origin

from pydantic_ai import Agent, NativeOutput, PromptedOutput, StructuredDict, Tool

from arena.worker import Endpoint, InexpressibleError, Task, UnknownDialectError


@cache
def model(endpoint: Endpoint):
    access = {"base_url": endpoint.base_url, "api_key": endpoint.api_key}
    match endpoint.dialect:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel as Model
            from pydantic_ai.providers.anthropic import AnthropicProvider as Provider
        case "gemini":
            from pydantic_ai.models.google import GoogleModel as Model
            from pydantic_ai.providers.google import GoogleProvider as Provider
        case "openai-responses":
            from pydantic_ai.models.openai import OpenAIResponsesModel as Model
            from pydantic_ai.providers.openai import OpenAIProvider as Provider
        case "openai-chat":
            from pydantic_ai.models.openai import OpenAIChatModel as Model
            from pydantic_ai.providers.openai import OpenAIProvider as Provider
        case "bedrock":
            from pydantic_ai.models.bedrock import BedrockConverseModel as Model
            from pydantic_ai.providers.bedrock import BedrockProvider as Provider

            access = {"base_url": endpoint.base_url}
        case "ollama":
            from pydantic_ai.models.ollama import OllamaModel as Model
            from pydantic_ai.providers.ollama import OllamaProvider as Provider

            access = {"base_url": f"{endpoint.base_url}/v1"}
        case unknown:
            raise UnknownDialectError(unknown)
    return Model(endpoint.model, provider=Provider(**access), **endpoint.options)


def toolsets(task: Task):
    if not task.mcp_url:
        return None
    from pydantic_ai.mcp import MCPToolset

    return [MCPToolset(task.mcp_url)]


async def ask(task: Task, output_type, tools):
    agent = Agent(
        model(task.endpoint),
        instructions=task.instructions,
        tools=tools,
        toolsets=toolsets(task),
        output_type=output_type,
        **task.options,
    )
    if task.endpoint.stream:
        async with agent.run_stream(task.prompt) as result:
            return await result.get_output()
    return (await agent.run(task.prompt)).output


def functions(task: Task):
    return [tool.function for tool in task.tools]


def schema_tools(task: Task):
    return [Tool.from_schema(t.run, t.name, t.description, t.schema) for t in task.tools]


def one_type(task: Task):
    if get_origin(task.output_type) in (Union, UnionType):
        raise InexpressibleError("scripts cannot be put in pydantic-ai's envelope for a union")
    return task.output_type


async def control(task: Task):
    return await ask(task, str, functions(task))


async def typed(task: Task):
    return await ask(task, task.output_type, functions(task))


async def typed_native(task: Task):
    return await ask(task, NativeOutput(one_type(task)), functions(task))


async def typed_prompted(task: Task):
    return await ask(task, PromptedOutput(one_type(task)), functions(task))


async def typed_dict(task: Task):
    return await ask(task, StructuredDict(task.schema), schema_tools(task))


async def typed_dict_validated(task: Task):
    return await ask(task, StructuredDict(task.schema, validate=True), schema_tools(task))
