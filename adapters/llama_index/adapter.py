from functools import cache

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.program import FunctionCallingProgram, LLMTextCompletionProgram
from llama_index.core.prompts import ChatPromptTemplate

from arena.worker import Endpoint, Task, UnknownDialectError, last


@cache
def llm(endpoint: Endpoint):
    settings = {"api_base": endpoint.base_url}
    match endpoint.dialect:
        case "anthropic":
            from llama_index.llms.anthropic import Anthropic as Model

            settings = {"base_url": endpoint.base_url}
        case "gemini":
            from llama_index.llms.google_genai import GoogleGenAI as Model

            limits = {"max_tokens": 8192, "context_window": 1_000_000}  # or it asks the host
            settings = {"http_options": {"base_url": endpoint.base_url}, **limits}
        case "openai-responses":
            from llama_index.llms.openai import OpenAIResponses as Model
        case "openai-chat":
            from llama_index.llms.openai import OpenAI as Model
        case "bedrock":
            from llama_index.llms.bedrock_converse import BedrockConverse

            return BedrockConverse(
                endpoint.model, endpoint_url=endpoint.base_url, **endpoint.options
            )
        case "ollama":
            from llama_index.llms.ollama import Ollama

            return Ollama(endpoint.model, base_url=endpoint.base_url, **endpoint.options)
        case unknown:
            raise UnknownDialectError(unknown)
    return Model(model=endpoint.model, api_key=endpoint.api_key, **settings | endpoint.options)


async def tools(task: Task):
    if not task.mcp_url:
        return [tool.function for tool in task.tools]
    from llama_index.tools.mcp import BasicMCPClient, McpToolSpec

    return await McpToolSpec(BasicMCPClient(task.mcp_url)).to_tool_list_async()


async def run_agent(task: Task, output_cls):
    agent = FunctionAgent(
        llm=llm(task.endpoint),
        system_prompt=task.instructions,
        tools=await tools(task),
        output_cls=output_cls,
        streaming=task.endpoint.stream,
        **task.options,
    )
    return await agent.run(task.prompt)


def messages(task: Task):
    system = ChatMessage(role="system", content=task.instructions)
    return [system, ChatMessage(role="user", content=task.prompt)]


def template(task: Task):
    return ChatPromptTemplate(messages(task))


def run_program(task: Task, kind):
    program = kind.from_defaults(
        output_cls=task.output_class, prompt=template(task), llm=llm(task.endpoint), **task.options
    )
    return last(program.stream_call()) if task.endpoint.stream else program()


async def control(task: Task):
    return (await run_agent(task, None)).response.content


async def typed(task: Task):
    return (await run_agent(task, task.output_class)).structured_response


def typed_llm(task: Task):
    structured = llm(task.endpoint).as_structured_llm(task.output_class)
    if task.endpoint.stream:  # each response holds the whole object so far
        responses = structured.stream_chat(messages(task), **task.options)
        return last(response.raw for response in responses)
    return structured.chat(messages(task), **task.options).raw


def typed_predict(task: Task):
    model, arguments = llm(task.endpoint), (task.output_class, template(task))
    if task.endpoint.stream:  # each item is the whole object so far
        return last(model.stream_structured_predict(*arguments, **task.options))
    return model.structured_predict(*arguments, **task.options)


def typed_function(task: Task):
    return run_program(task, FunctionCallingProgram)


def typed_parser(task: Task):
    return run_program(task, LLMTextCompletionProgram)
