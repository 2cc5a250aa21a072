from functools import cache

from agent_framework import Agent, FunctionTool

from arena.worker import Endpoint, Task, UnknownDialectError


@cache
def client(endpoint: Endpoint):
    settings = {"model": endpoint.model, "api_key": endpoint.api_key}
    match endpoint.dialect:
        case "gemini":
            from agent_framework.gemini import GeminiChatClient
            from google.genai import Client

            sdk = Client(api_key=endpoint.api_key, http_options={"base_url": endpoint.base_url})
            return GeminiChatClient(model=endpoint.model, client=sdk)
        case "anthropic":
            from agent_framework.anthropic import AnthropicClient as ChatClient
        case "openai-responses":
            from agent_framework.openai import OpenAIChatClient as ChatClient
        case "openai-chat":
            from agent_framework.openai import OpenAIChatCompletionClient as ChatClient
        case "bedrock":
            import boto3
            from agent_framework.amazon import BedrockChatClient

            sdk = boto3.client("bedrock-runtime", endpoint_url=endpoint.base_url)
            return BedrockChatClient(model=endpoint.model, client=sdk)
        case "ollama":
            from agent_framework.ollama import OllamaChatClient

            return OllamaChatClient(model=endpoint.model, host=endpoint.base_url)
        case unknown:
            raise UnknownDialectError(unknown)
    return ChatClient(base_url=endpoint.base_url, **settings)


async def ask(task: Task, tools, **options):
    if not task.mcp_url:
        return await run_agent(task, tools, options)
    from agent_framework import MCPStreamableHTTPTool

    async with MCPStreamableHTTPTool(name="server", url=task.mcp_url) as server:
        return await run_agent(task, [server], options)


async def run_agent(task: Task, tools, options):
    agent = Agent(client(task.endpoint), task.instructions, tools=tools, **task.options)
    options |= task.endpoint.options
    if task.endpoint.stream:
        response = await agent.run(task.prompt, options=options, stream=True).get_final_response()
    else:
        response = await agent.run(task.prompt, options=options)
    if response.finish_reason == "content_filter":
        task.report("finish_reason", response.finish_reason)
    for message in response.messages:
        for content in message.contents:
            if content.additional_properties.get("model_output_kind") == "refusal":
                task.report("refusal", content.text)
    return response


async def control(task: Task):
    return (await ask(task, [tool.function for tool in task.tools])).text


async def typed(task: Task):
    tools = [tool.function for tool in task.tools]
    return (await ask(task, tools, response_format=task.output_class)).value


async def typed_dict(task: Task):
    tools = [
        FunctionTool(name=t.name, description=t.description, func=t.run, input_model=t.schema)
        for t in task.tools
    ]
    return (await ask(task, tools, response_format=task.schema)).value
