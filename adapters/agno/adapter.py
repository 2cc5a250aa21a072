from functools import cache, partial

from agno.agent import Agent
from agno.run.agent import RunErrorEvent
from agno.run.base import RunStatus

from arena.worker import Endpoint, Task, UnknownDialectError, last, wait


@cache
def model(endpoint: Endpoint):
    address = {"base_url": endpoint.base_url}
    match endpoint.dialect:
        case "anthropic":
            from agno.models.anthropic import Claude as Model

            address = {"client_params": address}
        case "gemini":
            from agno.models.google import Gemini as Model

            address = {"client_params": {"http_options": address}}
        case "openai-responses":
            from agno.models.openai import OpenAIResponses as Model
        case "openai-chat":
            from agno.models.openai import OpenAIChat as Model
        case "bedrock":
            import aioboto3
            import boto3
            from agno.models.aws import AwsBedrock

            sdk = boto3.client("bedrock-runtime", endpoint_url=endpoint.base_url)
            session = aioboto3.Session()  # for MCP. Agno passes no address to its clients
            session.client = partial(session.client, endpoint_url=endpoint.base_url)
            return AwsBedrock(endpoint.model, client=sdk, async_session=session, **endpoint.options)
        case "ollama":
            from agno.models.ollama import Ollama

            return Ollama(id=endpoint.model, host=endpoint.base_url, **endpoint.options)
        case unknown:
            raise UnknownDialectError(unknown)
    return Model(id=endpoint.model, api_key=endpoint.api_key, **address, **endpoint.options)


def new_agent(task: Task, tools, output):
    return Agent(
        model=model(task.endpoint),
        instructions=task.instructions,
        tools=tools,
        telemetry=False,
        **output | task.options,
    )


def run(task: Task, output):
    agent = new_agent(task, [tool.documented_function for tool in task.tools], output)
    if task.endpoint.stream:
        return last(agent.run(task.prompt, stream=True, yield_run_output=True))
    return agent.run(task.prompt)


async def run_with_mcp(task: Task, output):
    """MCP tools are asynchronous only."""
    from agno.tools.mcp import MCPTools

    async with MCPTools(url=task.mcp_url, transport="streamable-http") as tools:
        agent = new_agent(task, [tools], output)
        if task.endpoint.stream:
            events = agent.arun(task.prompt, stream=True, yield_run_output=True)
            return [event async for event in events][-1]
        return await agent.arun(task.prompt)


def ask(task: Task, **output):
    result = wait(run_with_mcp(task, output)) if task.mcp_url else run(task, output)
    # Agno catches every exception, the provider's too, and reports it in these two ways.
    if isinstance(result, RunErrorEvent) or result.status == RunStatus.error:
        task.report("error status", result.content or "no message")
    return result.content


def control(task: Task):
    return ask(task)


def typed(task: Task):
    return ask(task, output_schema=task.output_class)


def typed_parser(task: Task):
    return ask(task, output_schema=task.output_class, parser_model=model(task.endpoint))


def typed_dict(task: Task):
    named = {"name": "answer", "schema": task.schema}
    return ask(task, output_schema={"type": "json_schema", "json_schema": named})
