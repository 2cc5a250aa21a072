import json

import litellm

from arena.worker import Task, wait

# The model's prefix, and what LiteLLM expects at the end of the base URL.
ROUTES = {
    "openai-chat": ("openai", ""),
    "openai-responses": ("openai/responses", ""),
    "anthropic": ("anthropic", ""),
    "gemini": ("gemini", "/v1beta"),
    "bedrock": ("bedrock", ""),
    "ollama": ("ollama_chat", ""),
}


def complete(task: Task, messages, tools, response_format):
    endpoint = task.endpoint
    prefix, version = endpoint.pick(ROUTES)
    response = litellm.completion(
        model=f"{prefix}/{endpoint.model}",
        api_base=endpoint.base_url + version,
        api_key=endpoint.api_key,
        messages=messages,
        tools=tools or None,
        response_format=response_format,
        stream=endpoint.stream,
        **endpoint.options | task.options,
    )
    if endpoint.stream:
        response = litellm.stream_chunk_builder(list(response), messages=messages)
    choice = response.choices[0]
    task.report("refusal", getattr(choice.message, "refusal", None))
    if choice.finish_reason == "content_filter":
        task.report("finish_reason", choice.finish_reason)
    return choice.message


def opening(task: Task):
    return [
        {"role": "system", "content": task.instructions},
        {"role": "user", "content": task.prompt},
    ]


def ask(task: Task, response_format):
    if task.mcp_url:
        return wait(ask_with_mcp(task, response_format))
    tools = {tool.name: tool for tool in task.tools}
    offered = [
        {
            "type": "function",
            "function": {"name": t.name, "description": t.description, "parameters": t.schema},
        }
        for t in task.tools
    ]
    messages = opening(task)
    message = complete(task, messages, offered, response_format)
    while tools and message.tool_calls:
        messages.append(message)
        for call in message.tool_calls:
            result = tools[call.function.name].run(json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        message = complete(task, messages, offered, response_format)
    return message.content


async def ask_with_mcp(task: Task, response_format):
    from litellm.experimental_mcp_client import call_openai_tool, load_mcp_tools
    from mcp import ClientSession
    from mcp.client.streamable_http import streamable_http_client

    async with (
        streamable_http_client(task.mcp_url) as (read, write, *_),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        offered = await load_mcp_tools(session=session, format="openai")
        messages = opening(task)
        while (message := complete(task, messages, offered, response_format)).tool_calls:
            messages.append(message)
            for call in message.tool_calls:
                result = await call_openai_tool(session=session, openai_tool=call)
                text = result.content[0].text
                messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
        return message.content


def control(task: Task):
    return ask(task, None)


def typed(task: Task):
    return ask(task, task.output_class)


def typed_parsed(task: Task):
    return task.output_class.model_validate_json(typed(task))
