from functools import cache

import dspy

from arena.worker import Endpoint, InexpressibleError, Task

# The model's prefix, its API, and what DSPy expects at the end of the base URL.
ROUTES = {
    "openai-chat": ("openai", "chat", ""),
    "openai-responses": ("openai", "responses", ""),
    "anthropic": ("anthropic", "auto", ""),
    "gemini": ("gemini", "auto", "/v1beta"),
    "bedrock": ("bedrock", "auto", ""),
    "ollama": ("ollama_chat", "auto", "/v1"),
}
CONSTRAINTS = ("gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length", "pattern")


@cache
def model(endpoint: Endpoint):
    prefix, model_type, version = endpoint.pick(ROUTES)
    return dspy.LM(
        f"{prefix}/{endpoint.model}",
        model_type=model_type,
        api_base=endpoint.base_url + version,
        api_key=endpoint.api_key,
        cache=False,  # or one trial would be answered from another's reply
        **endpoint.options,
    )


def signature(task: Task, answer_type):
    return signature_of(task, {"answer": (answer_type, dspy.OutputField())})


def signature_of(task: Task, outputs):
    return dspy.Signature({"question": (str, dspy.InputField()), **outputs}, task.instructions)


def output_fields(model_class):
    """The class's fields, as a user would write them in a signature."""
    fields, decorators = model_class.model_fields, model_class.__pydantic_decorators__
    if model_class.__pydantic_root_model__ or not fields or "question" in fields:
        raise InexpressibleError('a signature needs named fields, and its input is "question"')
    if decorators.field_validators or decorators.model_validators:
        raise InexpressibleError("the class's validators have no place among separate fields")
    return {name: (field.annotation, output_field(field)) for name, field in fields.items()}


def output_field(field):
    if field.alias or field.validation_alias:
        raise InexpressibleError("a signature's field goes by its Python name alone")
    keywords = {"description": field.description} if field.description else {}
    if not field.is_required():
        keywords["default"] = field.get_default(call_default_factory=True)
    for rule in field.metadata:
        limits = {key: getattr(rule, key, None) for key in CONSTRAINTS}
        limits = {key: limit for key, limit in limits.items() if limit is not None}
        if not limits:
            raise InexpressibleError(f"OutputField has no keyword for {type(rule).__name__}")
        keywords |= limits
    return dspy.OutputField(**keywords)


async def prediction(task: Task, program, adapter):
    with dspy.context(lm=model(task.endpoint), adapter=adapter):
        if task.endpoint.stream:
            streamed = dspy.streamify(program, is_async_program=bool(task.mcp_url))
            events = [event async for event in streamed(question=task.prompt)]
            return events[-1]
        if task.mcp_url:  # MCP tools are asynchronous only
            return await program.acall(question=task.prompt)
        return program(question=task.prompt)


async def ask(task: Task, program, adapter=None):
    return (await prediction(task, program, adapter)).answer


def predict(task: Task, answer_type):
    return dspy.Predict(signature(task, answer_type), **task.options)


async def control(task: Task):
    return await ask(task, predict(task, str))


async def typed(task: Task):
    return await ask(task, predict(task, task.output_type))


async def typed_json(task: Task):
    return await ask(task, predict(task, task.output_type), dspy.JSONAdapter())


async def typed_fields(task: Task):
    program = dspy.Predict(signature_of(task, output_fields(task.output_class)), **task.options)
    return dict((await prediction(task, program, dspy.JSONAdapter())).items())


async def typed_chat(task: Task):
    return await ask(task, predict(task, task.output_type), dspy.ChatAdapter())


async def react(task: Task, tools):
    return await ask(task, dspy.ReAct(signature(task, task.output_type), tools, **task.options))


async def typed_react(task: Task):
    if not task.mcp_url:
        return await react(task, [tool.function for tool in task.tools])
    from mcp import ClientSession
    from mcp.client.streamable_http import streamable_http_client

    async with (
        streamable_http_client(task.mcp_url) as (read, write, *_),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        listed = (await session.list_tools()).tools
        return await react(task, [dspy.Tool.from_mcp_tool(session, tool) for tool in listed])
