from functools import cache

import smolagents
from smolagents import CodeAgent, LiteLLMModel, LogLevel, OpenAIModel, ToolCallingAgent

from arena.worker import Endpoint, InexpressibleError, Task, written_out

BEYOND_INPUTS = {"allOf", "anyOf", "oneOf", "not", "if", "dependentRequired", "patternProperties"}


@cache
def model(endpoint: Endpoint):
    settings = {"api_key": endpoint.api_key, **endpoint.options}
    if endpoint.dialect == "openai-chat":
        return OpenAIModel(endpoint.model, api_base=endpoint.base_url, **settings)
    api_base = endpoint.base_url + ("/v1beta" if endpoint.dialect == "gemini" else "")
    return LiteLLMModel(f"{endpoint.dialect}/{endpoint.model}", api_base=api_base, **settings)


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
            key: {"type": "any", "description": ""}
            | (member if isinstance(member, dict) else {})
            | ({} if key in schema.get("required", ()) else {"nullable": True})
            for key, member in written_out(schema).get("properties", {}).items()
        }
        super().__init__()

    def forward(self, /, **arguments):
        return self.body(arguments)


def ask(task: Task, agent_class, tools, **settings):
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
    return [smolagents.tool(tool.documented_function) for tool in task.tools]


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
        cls = task.output_class
        cls.model_validate_json(answer) if isinstance(answer, str) else cls.model_validate(answer)
        return True

    return ask(task, ToolCallingAgent, functions(task), final_answer_checks=[fits_the_class])
