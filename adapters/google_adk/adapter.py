from contextlib import AsyncExitStack
from functools import cache

from google.adk.agents import LlmAgent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.runners import InMemoryRunner
from google.genai import Client

from arena.worker import Endpoint, Task, UnknownDialectError


@cache
def model(endpoint: Endpoint):
    access = {"base_url": endpoint.base_url, "api_key": endpoint.api_key}
    match endpoint.dialect:
        case "gemini":
            from google.adk.models import Gemini as Model

            client = Client(api_key=endpoint.api_key, http_options={"base_url": endpoint.base_url})
            access = {"client": client, "base_url": endpoint.base_url}  # 1.x takes no client
        case "anthropic":
            from anthropic import AsyncAnthropic
            from google.adk.models.anthropic_llm import AnthropicLlm as Model

            access = {"client": AsyncAnthropic(**access)}
        case "openai-responses":
            from google.adk.integrations.openai import OpenAIResponsesLlm as Model
        case "openai-chat":
            from google.adk.integrations.openai import OpenAILlm as Model
        case "bedrock" | "ollama":
            from google.adk.models.lite_llm import LiteLlm

            prefix = endpoint.pick({"bedrock": "bedrock", "ollama": "ollama_chat"})
            name = f"{prefix}/{endpoint.model}"
            return LiteLlm(model=name, api_base=endpoint.base_url, **endpoint.options)
        case unknown:
            raise UnknownDialectError(unknown)
    return Model(model=endpoint.model, **access, **endpoint.options)


async def final_events(task: Task, **output):
    if not task.mcp_url:
        return await run_agent(task, [tool.function for tool in task.tools], output)
    from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams

    toolset = McpToolset(connection_params=StreamableHTTPConnectionParams(url=task.mcp_url))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(toolset.close)
        return await run_agent(task, [toolset], output)


async def run_agent(task: Task, tools, output):
    agent = LlmAgent(
        name="assistant",
        model=model(task.endpoint),
        instruction=lambda _: task.instructions,  # in a string, braces would name state
        tools=tools,
        **output | task.options,
    )
    mode = StreamingMode.SSE if task.endpoint.stream else StreamingMode.NONE
    events = await InMemoryRunner(agent).run_debug(
        task.prompt, run_config=RunConfig(streaming_mode=mode), quiet=True
    )
    for event in events:
        task.report("error_code", event.error_code)
    return [event for event in events if event.is_final_response()]


async def text(task: Task, **output):
    said = [event.content for event in await final_events(task, **output) if event.content]
    parts = (said[-1].parts or ()) if said else ()
    return "".join(part.text for part in parts if part.text and not part.thought)


async def stored(task: Task, output_schema):
    events = await final_events(task, output_schema=output_schema, output_key="answer")
    state = {key: value for event in events for key, value in event.actions.state_delta.items()}
    return state.get("answer")


async def control(task: Task):
    return await text(task)


async def typed(task: Task):
    return await stored(task, task.output_class)


async def typed_text(task: Task):
    return await text(task, output_schema=task.output_class)


async def typed_dict(task: Task):
    return await stored(task, task.schema)
