from functools import cache
from typing import Any

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition

from arena.worker import Endpoint, Task, UnknownDialectError, wait


@cache
def model(endpoint: Endpoint):
    settings = {"model": endpoint.model, "base_url": endpoint.base_url, "api_key": endpoint.api_key}
    settings |= endpoint.options
    match endpoint.dialect:
        case "anthropic":
            from langchain_anthropic import ChatAnthropic

            return ChatAnthropic(**settings)
        case "gemini":
            from langchain_google_genai import ChatGoogleGenerativeAI

            return ChatGoogleGenerativeAI(**settings)
        case "openai-responses":
            from langchain_openai import ChatOpenAI

            return ChatOpenAI(use_responses_api=True, **settings)
        case "openai-chat":
            from langchain_openai import ChatOpenAI

            return ChatOpenAI(**settings)
        case "bedrock":
            from langchain_aws import ChatBedrockConverse

            del settings["api_key"]
            return ChatBedrockConverse(**settings)
        case "ollama":
            from langchain_ollama import ChatOllama

            del settings["api_key"]
            return ChatOllama(**settings)
        case unknown:
            raise UnknownDialectError(unknown)


def run(task: Task, graph):
    question = {"messages": [("user", task.prompt)]}
    if task.endpoint.stream:
        events = graph.stream(question, stream_mode=["messages", "values"])
        return [state for mode, state in events if mode == "values"][-1]
    return graph.invoke(question)


def run_with_tools(task: Task, build):
    """`build` makes the graph from its tools."""
    if task.mcp_url:
        return wait(run_with_mcp_tools(task, build))
    return run(task, build([tool.function for tool in task.tools]))


async def run_with_mcp_tools(task: Task, build):
    """MCP tools are asynchronous only."""
    from langchain.mcp import MCPAdapter

    question = {"messages": [("user", task.prompt)]}
    async with MCPAdapter(task.mcp_url) as adapter:
        graph = build(await adapter.list_tools())
        if task.endpoint.stream:
            events = graph.astream(question, stream_mode=["messages", "values"])
            return [state async for mode, state in events if mode == "values"][-1]
        return await graph.ainvoke(question)


def tool_loop(task: Task, tools):
    llm = model(task.endpoint).bind_tools(tools) if tools else model(task.endpoint)

    def call_model(state: MessagesState):
        return {"messages": [llm.invoke([("system", task.instructions), *state["messages"]])]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode(tools, **task.options))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    return builder.compile()


def control(task: Task):
    return run_with_tools(task, lambda tools: tool_loop(task, tools))["messages"][-1].text


def typed_node(task: Task):
    llm = model(task.endpoint).with_structured_output(task.output_class, **task.options)

    class State(MessagesState):
        answer: Any

    def call_model(state: State):
        return {"answer": llm.invoke([("system", task.instructions), *state["messages"]])}

    builder = StateGraph(State)
    builder.add_node("model", call_model)
    builder.add_edge(START, "model")
    return run(task, builder.compile())["answer"]


def ask(task: Task, response_format):
    def agent(tools):
        return create_react_agent(
            model(task.endpoint),
            tools,
            prompt=task.instructions,
            response_format=response_format,
            **task.options,
        )

    return run_with_tools(task, agent)["structured_response"]


def typed(task: Task):
    return ask(task, task.output_class)


def typed_dict(task: Task):
    return ask(task, task.schema)
