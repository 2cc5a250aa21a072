from functools import cache
from types import UnionType
from typing import Union, get_origin

from langchain.chat_models import init_chat_model
from langchain_core.output_parsers import PydanticOutputParser
from langchain_core.tools import StructuredTool

from arena.worker import Endpoint, Task, last, wait

PROVIDERS = {
    "openai-chat": {"model_provider": "openai"},
    "openai-responses": {"model_provider": "openai", "use_responses_api": True},
    "anthropic": {"model_provider": "anthropic"},
    "gemini": {"model_provider": "google_genai"},
    "bedrock": {"model_provider": "bedrock_converse"},
    "ollama": {"model_provider": "ollama"},
}


@cache
def model(endpoint: Endpoint):
    settings = endpoint.pick(PROVIDERS) | endpoint.options
    key = {} if endpoint.dialect in ("bedrock", "ollama") else {"api_key": endpoint.api_key}
    return init_chat_model(endpoint.model, base_url=endpoint.base_url, **key, **settings)


def new_agent(task: Task, tools, response_format):
    from langchain.agents import create_agent  # new in 1.0, and the other calls are older

    return create_agent(
        model(task.endpoint),
        tools,
        system_prompt=task.instructions,
        response_format=response_format,
        **task.options,
    )


def run_agent(task: Task, tools, response_format=None):
    question = {"messages": [{"role": "user", "content": task.prompt}]}
    if task.mcp_url:
        return wait(run_mcp_agent(task, question, response_format))
    agent = new_agent(task, tools, response_format)
    if task.endpoint.stream:
        events = agent.stream(question, stream_mode=["messages", "values"])
        return [state for mode, state in events if mode == "values"][-1]
    return agent.invoke(question)


async def run_mcp_agent(task: Task, question, response_format):
    """MCP tools are asynchronous only."""
    from langchain.mcp import MCPAdapter

    async with MCPAdapter(task.mcp_url) as adapter:
        agent = new_agent(task, await adapter.list_tools(), response_format)
        if task.endpoint.stream:
            events = agent.astream(question, stream_mode=["messages", "values"])
            return [state async for mode, state in events if mode == "values"][-1]
        return await agent.ainvoke(question)


def run_chain(task: Task, chain, instructions: str):
    messages = [("system", instructions), ("user", task.prompt)]
    if task.endpoint.stream:
        return last(chain.stream(messages))  # each chunk is the whole object so far
    return chain.invoke(messages)


def structured_tool(tool, args_schema):
    def body(**arguments):
        return tool.run(arguments)

    return StructuredTool.from_function(
        body, name=tool.name, description=tool.description, args_schema=args_schema
    )


def control(task: Task):
    return run_agent(task, [tool.function for tool in task.tools])["messages"][-1].text


def typed(task: Task):
    tools = [tool.function for tool in task.tools]
    return run_agent(task, tools, task.output_class)["structured_response"]


def typed_tool(task: Task):
    from langchain.agents.structured_output import ToolStrategy

    tools = [structured_tool(tool, tool.input_class) for tool in task.tools]
    is_union = get_origin(task.output_type) in (Union, UnionType)  # it takes no other bare type
    strategy = ToolStrategy(task.output_type if is_union else task.output_class)
    return run_agent(task, tools, strategy)["structured_response"]


def typed_dict(task: Task):
    tools = [structured_tool(tool, tool.schema) for tool in task.tools]
    return run_agent(task, tools, task.schema)["structured_response"]


def typed_model(task: Task):
    chain = model(task.endpoint).with_structured_output(task.output_class, **task.options)
    return run_chain(task, chain, task.instructions)


def typed_parser(task: Task):
    parser = PydanticOutputParser(pydantic_object=task.output_class, **task.options)
    instructions = f"{task.instructions}\n{parser.get_format_instructions()}"
    return run_chain(task, model(task.endpoint) | parser, instructions)
