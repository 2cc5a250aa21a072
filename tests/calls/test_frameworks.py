"""Projects on the real frameworks, each at its adapter's pinned release."""

import re

import pytest

from tests.conftest import needs_confinement

pytestmark = [needs_confinement, pytest.mark.long]

PYDANTIC_AI = '''
from dataclasses import dataclass
from pydantic import BaseModel
from pydantic_ai import Agent, NativeOutput, RunContext, ToolOutput
from pydantic_ai.models.openai import OpenAIChatModel

class Loose(BaseModel):
    counts: dict[str, int]
class Strict(Loose): ...
class Native(BaseModel):
    tags: list[str] = []

class Valve(BaseModel):
    level: int = 3

@dataclass
class Farm:
    name: str

class Forgetful(OpenAIChatModel):
    async def request(self, messages, settings, parameters):
        parameters.function_tools.clear()
        return await super().request(messages, settings, parameters)

loose = Agent("openai:gpt-4.1-mini", output_type=Loose, deps_type=Farm)
native = Agent("anthropic:claude-sonnet-4-6", output_type=NativeOutput(Native))
strict = Agent("anthropic:claude-sonnet-4-6", output_type=ToolOutput(Strict, strict=True))
class Nothing(BaseModel): ...
class Fallow(BaseModel):
    years: int
either = Agent("openai:gpt-4.1", output_type=Fallow | Nothing)
wrapped = Agent("openai:gpt-4.1", output_type=NativeOutput([Fallow, Valve]))
rows = Agent("openai:gpt-4.1", output_type=list[Valve])

@loose.tool
def turn(ctx: RunContext[Farm], valve: Valve) -> str:
    """Turns a valve."""
    raise SystemExit("the real valve")

@native.tool_plain(strict=True)
def find(filters: dict[str, str]) -> str:
    """Finds a field."""
    raise SystemExit("the real search")

def weigh(sacks: int) -> str:
    """Weighs sacks."""
    raise SystemExit("the real scales")

forgetful = Agent(Forgetful("gpt-4.1"), tools=[weigh])
'''
LANGCHAIN = '''
from typing import Annotated, TypedDict
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain_core.tools import InjectedToolArg, tool
from pydantic import BaseModel

class Bins(BaseModel):
    counts: dict[str, int]
class Silos(Bins): ...
class Inner(Bins): ...
class Lost(Bins): ...

class State(TypedDict):
    text: str

def bins(state: State):
    model = init_chat_model("anthropic:claude-sonnet-4-6")
    return {"bins": model.with_structured_output(Bins).invoke(state["text"])}

def silos(state: State):
    model = init_chat_model("openai:gpt-4.1").with_structured_output(Silos)
    return {"silos": model.invoke(state["text"])}

@tool
async def lend(spades: int, member: Annotated[str, InjectedToolArg] = "") -> str:
    """Lends spades."""
    init_chat_model("openai:gpt-4o").with_structured_output(Inner).invoke("Go.")
    raise SystemExit("the real shed")

agent = create_agent("openai:gpt-4.1", [lend])

def unlock(door: int):
    raise SystemExit("the real door")

@tool
def opens(door: int):
    """Opens a door."""
    return unlock(door)

def dispatches(text: str):
    for call in init_chat_model("openai:gpt-4.1").bind_tools([opens]).invoke(text).tool_calls:
        unlock(**call["args"])

def forgets(text: str):
    model = init_chat_model("openai:gpt-4.1")
    model.bind_tools([Lost])
    return model.invoke(text)
'''


def bodies_ran(tmp_path):
    return any("the real" in file.read_text() for file in tmp_path.glob("runs/*/evidence.jsonl"))


def test_each_agent_keeps_its_own_provider_mode_and_options(check, tmp_path):
    done = check(PYDANTIC_AI, framework="pydantic_ai", exits=1)
    assert done.found("error") == {
        ("emptied", "Strict", "counts"),
        ("emptied", "find", "filters"),
        ("unoffered", "weigh", ""),
    }
    assert done.found("warning") == set()
    assert done.route("Loose") == done.route("turn") == ("run", "openai", "gpt-4.1-mini")
    assert {"list[Valve]", "Fallow", "Nothing", "Fallow | Valve"} <= done.calls.keys()
    assert {call["basis"] for call in done.calls.values()} == {"run"}
    assert "Or use Agent(output_type=Model): this run found" in done.words
    # The model answers with one member of a union.
    assert re.findall(r"Only the request of (.*?) was", done.words) == ["Nothing"]
    assert not bodies_ran(tmp_path)


def test_a_node_is_called_and_a_call_in_a_tools_body_is_read(check, tmp_path):
    done = check(LANGCHAIN, framework="langchain", exits=1)
    assert {subject for _, subject, _ in done.found("error")} == {"Silos", "Lost"}
    assert done.route("Bins") == ("run", "anthropic", "claude-sonnet-4-6")
    assert done.route("lend") == ("run", "openai", "gpt-4.1")
    assert done.calls["Inner"]["basis"] == "read" and "options" in done.calls["Inner"]["assumed"]
    assert 'method="function_calling"' in done.words and not bodies_ran(tmp_path)


UNREACHABLE = '''
import socket
from pydantic_ai import Agent, Tool
from pydantic_ai.toolsets import FunctionToolset

class Remote(FunctionToolset):
    async def get_tools(self, ctx):
        raise socket.gaierror("no such host")

def mow(field: int) -> str:
    """Mows."""

def rake(field: int) -> str:
    """Rakes."""

async def if_dry(ctx, definition):
    return definition if ctx.deps.is_dry else None

remote = Agent("openai:gpt-4.1", toolsets=[Remote()])
picky = Agent("openai:gpt-4.1", tools=[Tool(mow, prepare=if_dry), rake])
'''


def test_a_tool_is_not_blamed_for_its_server_or_for_a_callback_that_lacks_its_input(check):
    done = check(UNREACHABLE, framework="pydantic_ai", exits=3)
    assert done.found("error") == set()
    assert "no such host" in done.calls["Remote"]["why"] and done.calls["rake"]["basis"] == "run"


def test_a_tool_whose_decorator_raises_is_never_sent(check):
    code = """
    from pydantic_ai import Agent

    agent = Agent("openai:gpt-4.1")

    @agent.tool_plain
    def bale(straw: "Straw") -> str: ...
    """
    assert check(code, framework="pydantic_ai", exits=1).found("error") == {("unsent", "bale", "")}


def test_a_tool_whose_annotation_needs_a_missing_package_is_listed_and_not_blamed(check):
    code = """
    from pydantic_ai import Agent
    from no_such_package import Straw

    agent = Agent("openai:gpt-4.1")

    @agent.tool_plain
    def bale(count: int) -> Straw: ...
    """
    done = check(code, framework="pydantic_ai", exits=3)
    assert "no_such_package" in done.calls["bale"]["why"] and done.found("error") == set()
