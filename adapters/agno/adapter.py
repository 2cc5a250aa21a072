from functools import cache

from agno.agent import Agent
from agno.run.agent import RunErrorEvent
from agno.run.base import RunStatus

from arena.worker import Endpoint, Task, UnknownDialectError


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
        case unknown:
            raise UnknownDialectError(unknown)
    return Model(id=endpoint.model, api_key=endpoint.api_key, **address, **endpoint.options)


def ask(task: Task, **output):
    agent = Agent(
        model=model(task.endpoint),
        instructions=task.instructions,
        tools=[tool.documented_function for tool in task.tools],
        telemetry=False,
        **output | task.options,
    )
    if task.endpoint.stream:
        *_, result = agent.run(task.prompt, stream=True, yield_run_output=True)
    else:
        result = agent.run(task.prompt)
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
