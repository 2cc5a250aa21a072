"""Each adapter's `[api]` and calls.py, on an agent that is built as its framework's docs show."""

import pytest

from arena.load.adapters import load_adapters
from tests.conftest import needs_confinement

pytestmark = [needs_confinement, pytest.mark.slow]

HEAD = '''
from pydantic import BaseModel

class Crop(BaseModel):
    name: str
    sacks: int

def weigh(sacks: int) -> str:
    """Weighs sacks.

    Args:
        sacks: How many.
    """
    raise SystemExit("the real scales")
'''
AGENTS = {
    "agent_framework": """
from agent_framework import Agent
from agent_framework.openai import OpenAIChatClient
client = OpenAIChatClient(model="gpt-4.1")
agent = Agent(client=client, tools=[weigh], default_options={"response_format": Crop})
""",
    "agno": """
from agno.agent import Agent
from agno.models.openai import OpenAIChat
agent = Agent(model=OpenAIChat(id="gpt-4.1"), tools=[weigh], output_schema=Crop)
""",
    "crewai": """
from crewai import Agent, Task
from crewai.tools import tool
agent = Agent(role="Farmer", goal="Farm.", backstory="Farms.", llm="gpt-4.1", tools=[tool(weigh)])
task = Task(description="Go.", expected_output="A crop.", agent=agent, output_pydantic=Crop)
""",
    "dspy": """
import dspy
class Crop(dspy.Signature):
    text: str = dspy.InputField()
    sacks: int = dspy.OutputField()
def set_up():
    dspy.configure(lm=dspy.LM("openai/gpt-4.1", cache=False))
program = dspy.ReAct(Crop, tools=[weigh], max_iters=1)
""",
    "google_adk": """
from google.adk.agents import Agent
worker = Agent(name="worker", model="gemini-2.5-flash", instruction="Use {farm}.", tools=[weigh])
clerk = Agent(name="clerk", model="gemini-2.5-flash", output_schema=Crop, output_key="crop")
""",
    "haystack": """
from haystack.components.agents import Agent
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.tools import tool
options = {"response_format": Crop}
model = OpenAIChatGenerator(model="gpt-4.1", generation_kwargs=options, tools_strict=True)
agent = Agent(chat_generator=model, tools=[tool(weigh)])
""",
    "langchain": """
from langchain.agents import create_agent
agent = create_agent("openai:gpt-4.1", [weigh], response_format=Crop)
""",
    "llama_index": """
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
agent = FunctionAgent(llm=OpenAI(model="gpt-4.1"), tools=[weigh], output_cls=Crop)
""",
    "openai_agents": """
from agents import Agent, function_tool
agent = Agent(name="farmer", model="gpt-4.1", tools=[function_tool(weigh)], output_type=Crop)
""",
    "pydantic_ai": """
from pydantic_ai import Agent
agent = Agent("openai:gpt-4.1", tools=[weigh], output_type=Crop)
""",
    "smolagents": """
from smolagents import OpenAIServerModel, ToolCallingAgent, tool
agent = ToolCallingAgent(tools=[tool(weigh)], model=OpenAIServerModel("gpt-4.1"))
""",
    "strands": """
from strands import Agent, tool
agent = Agent(tools=[tool(weigh)], structured_output_model=Crop)
""",
}


@pytest.mark.parametrize(
    "name", [name for name, each in load_adapters().items() if (each.folder / "calls.py").exists()]
)
def test_an_agent_is_asked_and_no_tool_runs(check, tmp_path, name):
    done = check(HEAD + AGENTS[name], framework=name)
    subjects = ["weigh", *(["Crop"] if "Crop" in AGENTS[name] else [])]
    assert {n: done.calls[n]["basis"] for n in subjects} == dict.fromkeys(subjects, "run")
    (evidence,) = tmp_path.glob("runs/*/evidence.jsonl")
    assert "the real scales" not in evidence.read_text()
