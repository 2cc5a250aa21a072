from functools import cache

import strands

from arena.worker import Endpoint, Task, UnknownDialectError


@cache
def model(endpoint: Endpoint):
    access = {"base_url": endpoint.base_url, "api_key": endpoint.api_key}
    match endpoint.dialect:
        case "anthropic":
            from anthropic import AsyncAnthropic as Client
            from strands.models.anthropic import AnthropicModel as Model
        case "gemini":
            from google.genai import Client
            from strands.models.gemini import GeminiModel as Model

            access = {"api_key": endpoint.api_key, "http_options": {"base_url": endpoint.base_url}}
        case "openai-responses":
            from openai import AsyncOpenAI as Client
            from strands.models.openai_responses import OpenAIResponsesModel as Model
        case "openai-chat":
            from openai import AsyncOpenAI as Client
            from strands.models.openai import OpenAIModel as Model
        case "bedrock":
            from strands.models import BedrockModel

            address = endpoint.base_url
            return BedrockModel(endpoint_url=address, model_id=endpoint.model, **endpoint.options)
        case "ollama":
            from strands.models.ollama import OllamaModel

            return OllamaModel(endpoint.base_url, model_id=endpoint.model, **endpoint.options)
        case unknown:
            raise UnknownDialectError(unknown)
    return Model(client=Client(**access), model_id=endpoint.model, **endpoint.options)


async def ask(task: Task, output_class):
    if not task.mcp_url:
        tools = [tool.decorated or strands.tool(tool.documented_function) for tool in task.tools]
        return await run_agent(task, tools, output_class)
    from mcp.client.streamable_http import streamable_http_client
    from strands.tools.mcp import MCPClient

    with MCPClient(lambda: streamable_http_client(task.mcp_url)) as client:
        return await run_agent(task, client.list_tools_sync(), output_class)


async def run_agent(task: Task, tools, output_class):
    agent = strands.Agent(
        model=model(task.endpoint),
        system_prompt=task.instructions,
        tools=tools,
        callback_handler=None,
        **task.options,
    )
    return await agent.invoke_async(task.prompt, structured_output_model=output_class)


async def control(task: Task):
    result = await ask(task, None)
    return "".join(block.get("text", "") for block in result.message["content"])


async def typed(task: Task):
    return (await ask(task, task.output_class)).structured_output
