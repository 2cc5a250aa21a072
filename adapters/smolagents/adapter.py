from functools import cache

import smolagents
from smolagents import CodeAgent, LiteLLMModel, LogLevel, OpenAIModel, ToolCallingAgent

from arena.worker import Endpoint, InexpressibleError, Task, written_out

# The model's prefix, and what LiteLLM expects at the end of the base URL.
LITELLM_ROUTES = {
    "anthropic": ("anthropic", ""),
    "gemini": ("gemini", "/v1beta"),
    "bedrock": ("bedrock", ""),
    "ollama": ("ollama_chat", ""),
}
BEYOND_INPUTS = {"allOf", "anyOf", "oneOf", "not", "if", "dependentRequired", "patternProperties"}


@cache
def model(endpoint: Endpoint):
    settings = {"api_key": endpoint.api_key, **endpoint.options}
    if endpoint.dialect == "openai-chat":
        return OpenAIModel(endpoint.model, api_base=endpoint.base_url, **settings)
    prefix, version = endpoint.pick(LITELLM_ROUTES)
    api_base = endpoint.base_url + version
    return LiteLLMModel(f"{prefix}/{endpoint.model}", api_base=api_base, **settings)


def as_input(member, *, is_required: bool):
    """smolagents demands a type and a description, and calls an optional input nullable."""
    described = {"type": "any", "description": ""}
    if isinstance(member, dict):  # a schema may also be true or false
        described.update(member)
    if not is_required:
        described["nullable"] = True
    return described


class SchemaTool(smolagents.Tool):
    """smolagents takes no whole schema: only inputs, each with a type and a description."""

    output_type = "any"
    skip_forward_signature_validation = True

    def __init__(self, name, description, schema, body):
        if "properties" not in schema and schema.get("type") != "object":
            raise InexpressibleError("a smolagents tool needs an object with named properties")
        if beyond := sorted(schema.keys() & BEYOND_INPUTS):
            raise InexpressibleError(f"a smolagents tool has no place for {beyond[0]} at its root")
        self.name, self.description, self.body = name, description, body
        self.inputs = {
            key: as_input(member, is_required=key in schema.get("required", ()))
            for key, member in written_out(schema).get("properties", {}).items()
        }
        super().__init__()

    def forward(self, /, **arguments):
        return self.body(arguments)


def ask(task: Task, agent_class, tools, **settings):
    if not task.mcp_url:
        return run_agent(task, agent_class, tools, settings)
    server = {"url": task.mcp_url, "transport": "streamable-http"}
    with smolagents.MCPClient(server, structured_output=False) as served:  # its default, said aloud
        return run_agent(task, agent_class, [*served, *tools], settings)


def run_agent(task: Task, agent_class, tools, settings):
    agent = agent_class(
        tools=tools,
        model=model(task.endpoint),
        instructions=task.instructions,
        stream_outputs=task.endpoint.stream,
        verbosity_level=LogLevel.OFF,
        **settings | task.options,
    )
    result = agent.run(task.prompt, return_full_result=True)
    if result.state != "success":
        task.report("state", result.state)
    return result.output


def functions(task: Task):
    return [tool.decorated or smolagents.tool(tool.documented_function) for tool in task.tools]


def control(task: Task):
    return ask(task, ToolCallingAgent, functions(task))


def code(task: Task):
    return ask(task, CodeAgent, functions(task))


def typed(task: Task):
    tools = [SchemaTool(t.name, t.description, t.schema, t.run) for t in task.tools]
    final = SchemaTool("final_answer", smolagents.FinalAnswerTool.description, task.schema, dict)
    return ask(task, ToolCallingAgent, [*tools, final])


def typed_checks(task: Task):
    def fits_the_class(answer, memory, agent):
        if isinstance(answer, str):
            task.output_class.model_validate_json(answer)
        else:
            task.output_class.model_validate(answer)
        return True

    return ask(task, ToolCallingAgent, functions(task), final_answer_checks=[fits_the_class])
