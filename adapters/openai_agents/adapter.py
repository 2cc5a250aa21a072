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
    client = AsyncOpenAI(base_url=endpoint.base_url, api_key=endpoint.api_key)
    return endpoint.pick(MODELS)(endpoint.model, client)


async def ask(task: Task, output_type, **tool_settings):
    agent = Agent(
        name="Assistant",
        instructions=task.instructions,
        model=model(task.endpoint),
        model_settings=ModelSettings(**task.endpoint.options),
        tools=[function_tool(tool.function, **tool_settings) for tool in task.tools],
        output_type=output_type,
        **task.options,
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
