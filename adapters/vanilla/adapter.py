import json
from functools import cache

from openai import OpenAI, pydantic_function_tool

from arena.worker import Endpoint, Task, UnknownDialectError


@cache
def client(endpoint: Endpoint):
    return OpenAI(base_url=endpoint.base_url, api_key=endpoint.api_key, **endpoint.options)


def opening(task: Task):
    return [
        {"role": "system", "content": task.instructions},
        {"role": "user", "content": task.prompt},
    ]


def run_tool(task: Task, call):
    tool = {tool.name: tool for tool in task.tools}[call.name]
    return tool.run(getattr(call, "parsed_arguments", None) or json.loads(call.arguments))


def chat(task: Task, tools, **output):
    api, messages = client(task.endpoint).chat.completions, opening(task)
    request = {"model": task.endpoint.model, **output, **task.options}
    if tools:
        request["tools"] = tools
    send = api.parse if output else api.create

    def ask():
        if task.endpoint.stream:
            with api.stream(messages=messages, **request) as stream:
                completion = stream.get_final_completion()
        else:
            completion = send(messages=messages, **request)
        message = completion.choices[0].message
        task.report("refusal", message.refusal)
        return message

    message = ask()
    while tools and message.tool_calls:
        messages.append(message)
        for call in message.tool_calls:
            result = run_tool(task, call.function)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        message = ask()
    return message


def responses(task: Task, tools, **output):
    api, items = client(task.endpoint).responses, opening(task)
    request = {"model": task.endpoint.model, "tools": tools, **output, **task.options}
    send = api.parse if output else api.create

    def ask():
        if task.endpoint.stream:
            with api.stream(input=items, **request) as stream:
                response = stream.get_final_response()
        else:
            response = send(input=items, **request)
        for message in (item for item in response.output if item.type == "message"):
            for part in message.content:
                task.report("refusal", getattr(part, "refusal", None))
        return response

    response = ask()
    while tools and function_calls(response):
        items.extend(response.output)
        for call in function_calls(response):
            result = {"call_id": call.call_id, "output": run_tool(task, call)}
            items.append({"type": "function_call_output", **result})
        response = ask()
    return response


def function_calls(response):
    return [item for item in response.output if item.type == "function_call"]


def control(task: Task):
    tools = [
        {"name": t.name, "description": t.description, "parameters": t.schema} for t in task.tools
    ]
    match task.endpoint.dialect:
        case "openai-chat":
            return chat(task, [{"type": "function", "function": tool} for tool in tools]).content
        case "openai-responses":
            return responses(task, [{"type": "function", **tool} for tool in tools]).output_text
        case unknown:
            raise UnknownDialectError(unknown)


def typed(task: Task):
    tools = [
        pydantic_function_tool(tool.input_class, name=tool.name, description=tool.description)
        for tool in task.tools
    ]
    match task.endpoint.dialect:
        case "openai-chat":
            return chat(task, tools, response_format=task.output_class).parsed
        case "openai-responses":
            return responses(task, tools, text_format=task.output_class).output_parsed
        case unknown:
            raise UnknownDialectError(unknown)
