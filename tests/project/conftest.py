import textwrap

import pytest

MODELS = """
from __future__ import annotations

from dataclasses import dataclass, field

from pydantic import BaseModel
from typing_extensions import NotRequired, TypedDict

from .parts import Shelf


class Stock(BaseModel):
    shelf: Shelf
    counts: dict[str, int]


class Label(TypedDict):
    text: str
    copies: NotRequired[int]


@dataclass
class Visit:
    guests: list[str] = field(default_factory=list)
"""
PARTS = """
from pydantic import BaseModel, Field


class Shelf(BaseModel):
    row: int = Field(ge=1)
"""
AGENT = """
import os
import pathlib

from pydantic_ai import Agent, NativeOutput, RunContext

from .models import Stock

print("starting up")
KEY = os.environ["OPENAI_API_KEY"]


def reorder(ctx: RunContext, item: str, boxes: int = 1) -> str:
    '''Orders more of an item.'''
    pathlib.Path(__file__).with_name("ordered").touch()
    return "ordered"


agent = Agent("anthropic:claude-sonnet-4-6", output_type=NativeOutput(Stock), tools=[reorder])
"""


@pytest.fixture
def store(write, tmp_path):
    """A small package with relative imports, and an agent that is built at import."""
    files = {"__init__": "", "models": MODELS, "parts": PARTS, "agent": AGENT}
    for name, source in files.items():
        write(f"src/store/{name}.py", textwrap.dedent(source).lstrip())
    write(
        "pyproject.toml",
        '[project]\nname = "store"\ndependencies = ["pydantic-ai-slim[anthropic]"]\n',
    )
    return tmp_path
