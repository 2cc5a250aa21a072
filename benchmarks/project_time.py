"""What the check of a project costs: against importing it, when repeated, and with many files."""

import sys
from pathlib import Path

from timing import Cost, Job, command, ratios

ARENA = Path(sys.executable).with_name("arena")
MODULES = 5  # each with five calls
MODULE = '''
from typing import Literal

from pydantic import BaseModel, Field
from pydantic_ai import Agent, NativeOutput


class Line(BaseModel):
    sku: str
    count: int = Field(ge=1)


class Order(BaseModel):
    status: Literal["open", "paid"]
    lines: list[Line]
    note: str | None = None


class Summary(BaseModel):
    text: str
    stars: int


orders = Agent("openai:gpt-4.1", output_type=Order)
summaries = Agent("anthropic:claude-sonnet-4-6", output_type=NativeOutput(Summary))


@orders.tool_plain
def stock(sku: str, least: int) -> int:
    """Counts what is in stock."""
    return 0


@summaries.tool_plain
def reviews(sku: str) -> str:
    """Reads the reviews."""
    return ""


def order_in(text: str) -> Order:
    return orders.run_sync(text).output


async def line_in(text: str) -> Line:
    return (await Agent("openai:gpt-4.1-mini", output_type=Line).run(text)).output
'''
FILLER = "".join(
    f"def total_{n}(rows, tools=()):\n    return sum(row.net * {n} for row in rows if row.paid)\n\n"
    for n in range(90)
)  # 7.6 KB, with a word that makes the scan parse it
KEYS = "import os; os.environ |= dict.fromkeys(['OPENAI_API_KEY', 'ANTHROPIC_API_KEY'], 'none')"


def of_25_calls(folder: Path, python: str) -> tuple[list[float], list[float]]:
    """Against one import of the modules that hold them, and against a repeat."""
    names = _write_calls(folder)
    importing = command(python, "-B", "-c", f"{KEYS}; import {', '.join(names)}", cwd=folder)
    fresh, cached = _checking(folder, python, "--no-cache"), _checking(folder, python)
    cached()
    return ratios(fresh, importing, 5), ratios(fresh, cached, 3)


def of_many_files(folder: Path, python: str) -> tuple[Cost, Cost]:
    """With 1,000 other files, and with 10,000."""
    _write_calls(folder)
    costs = []
    for count in (1_000, 10_000):
        for number in range(count):
            (file := folder / f"part{number // 100}/m{number}.py").parent.mkdir(exist_ok=True)
            file.write_text(FILLER)
        costs.append(_checking(folder, python, "--no-cache", watch_memory=True)())
    return costs[0], costs[1]


def _write_calls(folder: Path) -> list[str]:
    (folder / "shop").mkdir()
    for name in ("pyproject.toml", "shop/__init__.py"):
        (folder / name).touch()
    for number in range(MODULES):
        (folder / f"shop/desk{number}.py").write_text(MODULE)
    return [f"shop.desk{number}" for number in range(MODULES)]


def _checking(folder: Path, python: str, *flags: str, watch_memory: bool = False) -> Job:
    return command(
        ARENA, "check", "--python", python, *flags, cwd=folder, watch_memory=watch_memory
    )
