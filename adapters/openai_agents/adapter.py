from functools import cache

from agents import (
    Agent,
    AgentOutputSchema,
    ModelSettings,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    Runner,
    function_tool,
)
from openai import AsyncOpenAI

from arena.worker import Endpoint, Task

MODELS = {"openai-chat": OpenAIChatCompletionsModel, "openai-responses": OpenAIResponsesModel}


@cache
def model(endpoint: Endpoint):
    if endpoint.dialect == "bedrock":
        from agents.extensions.models.litellm_model import LitellmModel

        return LitellmModel(f"bedrock/{endpoint.model}", base_url=endpoint.base_url)
    if endpoint.dialect == "ollama":
        client = AsyncOpenAI(base_url=f"{endpoint.base_url}/v1", api_key=endpoint.api_key)
        return OpenAIChatCompletionsModel(endpoint.model, client)
    client = AsyncOpenAI(base_url=endpoint.base_url, api_key=endpoint.api_key)
    return endpoint.pick(MODELS)(endpoint.model, client)


async def ask(task: Task, output_type, **tool_settings):
    if not task.mcp_url:
        tools = [
            tool.decorated or function_tool(tool.function, **tool_settings) for tool in task.tools
        ]
        return await run_agent(task, output_type, tools=tools)
    from agents.mcp import MCPServerStreamableHttp

    async with MCPServerStreamableHttp({"url": task.mcp_url}) as server:
        return await run_agent(task, output_type, mcp_servers=[server])


async def run_agent(task: Task, output_type, **tools):
    agent = Agent(
        name="Assistant",
        instructions=task.instructions,
        model=model(task.endpoint),
        model_settings=ModelSettings(**task.endpoint.options),
        output_type=output_type,
        **tools | task.options,
    )
    if not task.endpoint.stream:
        return (await Runner.run(agent, task.prompt)).final_output
    result = Runner.run_streamed(agent, task.prompt)
    async for _ in result.stream_events():
        pass
    return result.final_output


async def control(task: Task):
    return await ask(task, None)


async def typed(task: Task):
    return await ask(task, task.output_type)


async def typed_nonstrict(task: Task):
    output_type = AgentOutputSchema(task.output_type, strict_json_schema=False)
    return await ask(task, output_type, strict_mode=False)
