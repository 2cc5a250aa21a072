import os
import threading
from contextlib import closing
from functools import cache

from haystack import Pipeline
from haystack.components.agents import Agent
from haystack.components.joiners import BranchJoiner
from haystack.components.validators import JsonSchemaValidator
from haystack.dataclasses import ChatMessage
from haystack.tools import Tool, create_tool_from_function
from haystack.utils import Secret

from arena.worker import Endpoint, Task, UnknownDialectError

ONE_AT_A_TIME = threading.Lock()  # the trials of a live run share a process


def new_generator(endpoint: Endpoint, **settings):
    callback = (lambda chunk: None) if endpoint.stream else None
    settings |= {"model": endpoint.model, "streaming_callback": callback, **endpoint.options}
    variable = "OPENAI_BASE_URL"
    match endpoint.dialect:
        case "openai-chat":
            from haystack.components.generators.chat import OpenAIChatGenerator as Generator
        case "openai-responses":
            from haystack.components.generators.chat import (
                OpenAIResponsesChatGenerator as Generator,
            )
        case "anthropic":
            from haystack_integrations.components.generators.anthropic import (
                AnthropicChatGenerator as Generator,
            )

            variable = "ANTHROPIC_BASE_URL"
        case "gemini":
            from haystack_integrations.components.generators.google_genai import (
                GoogleGenAIChatGenerator as Generator,
            )

            variable = "GOOGLE_GEMINI_BASE_URL"
        case "bedrock":
            from haystack_integrations.components.generators.amazon_bedrock import (
                AmazonBedrockChatGenerator as Generator,
            )

            variable = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"
        case "ollama":
            from haystack_integrations.components.generators.ollama import OllamaChatGenerator

            return OllamaChatGenerator(url=endpoint.base_url, **settings)
        case unknown:
            raise UnknownDialectError(unknown)
    with ONE_AT_A_TIME:  # most generators take their address from the environment alone
        os.environ[variable] = endpoint.base_url
        if endpoint.dialect == "bedrock":
            generator = Generator(**settings)
        else:
            generator = Generator(api_key=Secret.from_token(endpoint.api_key), **settings)
        generator.warm_up()  # the client reads the variable here, or above in Haystack 2
    return generator


generator = cache(new_generator)


def opening(task: Task):
    return [ChatMessage.from_system(task.instructions), ChatMessage.from_user(task.prompt)]


def ask(task: Task, tools, **settings):
    if not task.mcp_url:
        return run_agent(task, tools or None, settings)
    from haystack_integrations.tools.mcp import MCPToolset, StreamableHttpServerInfo

    with closing(MCPToolset(StreamableHttpServerInfo(url=task.mcp_url))) as toolset:
        return run_agent(task, toolset, settings)


def run_agent(task: Task, tools, settings):
    # Unstreamed, an output format goes through the SDK's `parse`, which takes strict tools alone.
    if settings and task.endpoint.dialect == "openai-chat" and not task.endpoint.stream:
        llm = generator(task.endpoint, tools_strict=True)
    elif settings and task.endpoint.dialect == "ollama":  # its format is set when it is made
        llm, settings = new_generator(task.endpoint, **settings), {}
    else:
        llm = generator(task.endpoint)
    agent = Agent(chat_generator=llm, tools=tools, **task.options)
    return agent.run(opening(task), generation_kwargs=settings)["last_message"].text


def function_tools(task: Task):
    return [t.decorated or create_tool_from_function(t.annotated_function) for t in task.tools]


def control(task: Task):
    return ask(task, function_tools(task))


def typed(task: Task):
    key = "text_format" if task.endpoint.dialect == "openai-responses" else "response_format"
    tools = function_tools(task)
    return ask(task, tools, **{key: task.output_class})


def typed_dict(task: Task):
    named = {"name": "answer", "schema": task.schema}
    formats = {
        "openai-chat": {"response_format": {"type": "json_schema", "json_schema": named}},
        "openai-responses": {"text": {"format": {"type": "json_schema", **named}}},
        "anthropic": {"output_config": {"format": {"type": "json_schema", "schema": task.schema}}},
        "gemini": {"response_format": task.schema},
        "bedrock": {"response_format": named},
        "ollama": {"response_format": task.schema},
    }
    tools = [Tool(tool.name, tool.description, tool.schema, tool.run) for tool in task.tools]
    return ask(task, tools, **task.endpoint.pick(formats))


def typed_validator(task: Task):
    pipeline = Pipeline(**task.options)
    pipeline.add_component("joiner", BranchJoiner(list[ChatMessage]))
    pipeline.add_component("llm", new_generator(task.endpoint))  # pipelines cannot share one
    pipeline.add_component("validator", JsonSchemaValidator(task.schema))
    pipeline.connect("joiner", "llm")
    pipeline.connect("llm.replies", "validator.messages")
    pipeline.connect("validator.validation_error", "joiner")
    return pipeline.run({"joiner": {"value": opening(task)}})["validator"]["validated"][-1].text
