from llama_index.core import Settings
from llama_index.core.llms import LLM
from llama_index.core.tools import BaseTool
from llama_index.core.types import BasePydanticProgram


def asker(made):
    if isinstance(made, LLM):
        return ask_a_model
    if isinstance(made, BasePydanticProgram):
        return ask_a_program
    return ask_an_agent if ".agent.workflow." in type(made).__module__ else None


def ask_a_model(llm, given):
    return llm.complete(given.prompt).raw


def ask_a_program(program, given):
    return program(**dict.fromkeys(program.prompt.template_vars, given.prompt))


async def ask_an_agent(agent, given):
    return (await agent.run(user_msg=given.prompt)).structured_response


def name_of(tool):
    return tool.metadata.name if isinstance(tool, BaseTool) else None


def reset():
    Settings._llm = None
