from functools import cache
from inspect import signature

from anthropic import Anthropic

from arena.worker import Endpoint, Task


@cache
def client(endpoint: Endpoint):
    return Anthropic(base_url=endpoint.base_url, api_key=endpoint.api_key, **endpoint.options)


def opening(task: Task):
    return {
        "model": task.endpoint.model,
        "max_tokens": 1024,  # the API has no default, and this is the docs' figure
        "system": task.instructions,
        "messages": [{"role": "user", "content": task.prompt}],
        **task.options,
    }


def send(task: Task, request):
    api = client(task.endpoint).messages
    if task.endpoint.stream:
        with api.stream(**request) as stream:
            return stream.get_final_message()
    return api.parse(**request) if "output_format" in request else api.create(**request)


def report_stop(task: Task, message):
    if message.stop_reason in ("refusal", "max_tokens"):
        task.report("stop_reason", message.stop_reason)


def text(task: Task, **output):
    request, tools = opening(task) | output, {tool.name: tool for tool in task.tools}
    if tools:
        request["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": t.schema}
            for t in task.tools
        ]
    message = send(task, request)
    while tools and message.stop_reason == "tool_use":
        results = [
            {"type": "tool_result", "tool_use_id": b.id, "content": tools[b.name].run(b.input)}
            for b in message.content
            if b.type == "tool_use"
        ]
        request["messages"].append({"role": "assistant", "content": message.content})
        request["messages"].append({"role": "user", "content": results})
        message = send(task, request)
    report_stop(task, message)
    return "".join(block.text for block in message.content if block.type == "text")


def run_tools(task: Task, request):
    from anthropic import beta_tool  # here, since a project may have a release from before it

    tools = [tool.decorated or beta_tool(tool.documented_function) for tool in task.tools]
    runner = client(task.endpoint).beta.messages.tool_runner
    if "thread" in signature(runner).parameters:  # older releases always send the whole history
        request["thread"] = False
    return runner(tools=tools, stream=task.endpoint.stream, **request).until_done()


def control(task: Task):
    return text(task)


def typed(task: Task):
    request = opening(task) | {"output_format": task.output_type}
    message = run_tools(task, request) if task.tools else send(task, request)
    report_stop(task, message)
    return message.parsed_output


def typed_schema(task: Task):
    return text(task, output_config={"format": {"type": "json_schema", "schema": task.schema}})
