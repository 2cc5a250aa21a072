import os
import threading
from functools import cache

import crewai
from crewai.tools import tool

from arena.worker import Endpoint, Task

ONE_AT_A_TIME = threading.Lock()  # the trials of a live run share a process


@cache
def llm(endpoint: Endpoint):
    address = {"base_url": endpoint.base_url}
    by_dialect = {
        "openai-chat": {"provider": "openai", **address},
        "openai-responses": {"provider": "openai", "api": "responses", **address},
        "anthropic": {"provider": "anthropic", **address},
        "gemini": {"provider": "gemini", "client_params": {"http_options": address}},
        "bedrock": {"provider": "bedrock"},
        "ollama": {"provider": "ollama", "base_url": f"{endpoint.base_url}/v1"},
    }
    settings = endpoint.pick(by_dialect)
    settings |= {"api_key": endpoint.api_key, "stream": endpoint.stream, **endpoint.options}
    with ONE_AT_A_TIME:
        if endpoint.dialect == "bedrock":  # that client takes an address from the environment alone
            os.environ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"] = endpoint.base_url
        return crewai.LLM(model=endpoint.model, **settings)


def servers(task: Task):
    if not task.mcp_url:
        return {}
    from crewai.mcp import MCPServerHTTP

    return {"mcps": [MCPServerHTTP(url=task.mcp_url)]}


def agent(task: Task):
    return crewai.Agent(
        role="Assistant",  # CrewAI requires a role, a goal and an expected output
        goal="Answer.",
        backstory=task.instructions,
        llm=llm(task.endpoint),
        tools=[tool(each.function) for each in task.tools],
        **servers(task) | task.options,
    )


def kick_off(task: Task, **output):
    worker = agent(task)
    job = crewai.Task(
        description=task.prompt, expected_output="The answer.", agent=worker, **output
    )
    return crewai.Crew(agents=[worker], tasks=[job]).kickoff()


def control(task: Task):
    return kick_off(task).raw


def typed(task: Task):
    return kick_off(task, output_pydantic=task.output_class).pydantic


def typed_json(task: Task):
    return kick_off(task, output_json=task.output_class).json_dict


def typed_native(task: Task):
    return kick_off(task, response_model=task.output_class).raw


def typed_agent(task: Task):
    return agent(task).kickoff(task.prompt, response_format=task.output_class).pydantic


def typed_llm(task: Task):
    messages = [
        {"role": "system", "content": task.instructions},
        {"role": "user", "content": task.prompt},
    ]
    return llm(task.endpoint).call(messages, response_model=task.output_class, **task.options)
