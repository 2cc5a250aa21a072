"""What `arena check` costs: against the framework itself, for many tools, and when repeated."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from own_time import own_time
from timing import Cost, Job, command, ratios

from arena import api
from arena.model import UserCode

ARENA = Path(sys.executable).with_name("arena")
ENTRY = "pydantic_ai_typed"
SAMPLED = 5  # single commands that are timed, to stand for all of them
ORDER = """
from datetime import date
from typing import Literal

from pydantic import BaseModel, Field


class Line(BaseModel):
    sku: str = Field(pattern=r"^[A-Z]{3}-[0-9]+$")
    count: int = Field(ge=1)


class Order(BaseModel):
    placed: date
    status: Literal["open", "paid"]
    lines: list[Line] = Field(min_length=1)
    note: str | None = None
"""


def of_one_class(folder: Path) -> tuple[list[float], list[float]]:
    """Against the framework's own time, and against the same command from the cache."""
    (file := folder / "orders.py").write_text(ORDER)
    run = api.check(f"{file}:Order", entries=ENTRY, out=folder / "run")
    code = UserCode("python", str(file), "Order", "orders")
    for name, arena in run.arenas.items():  # a run folder only names the class
        cases = tuple(replace(case, code=code) for case in arena.cases)
        run.arenas[name] = replace(arena, cases=cases)
    words = (ARENA, "check", f"{file}:Order", "--entry", ENTRY)
    fresh = command(*words, "--no-cache", cwd=folder)
    cached = command(*words, cwd=folder)  # another folder is another project, and so a miss
    cached()
    floor, repeated = [], []
    for _ in range(3):
        seconds = fresh().seconds
        floor.append(seconds / own_time(run).seconds)
        repeated.append(seconds / cached().seconds)
    return floor, repeated


def of_many_tools(source: Path, folder: Path) -> tuple[list[float], list[float]]:
    """50 commands against one, and 500 tools against 50. `source` has a tool on each line."""
    tools = [json.loads(line) for line in source.read_text(encoding="utf-8").splitlines()]
    tools = [tool for tool in tools if _is_checkable(tool, folder)][:500]

    def checking(name: str, chosen: list[object]) -> Job:
        (file := folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, chosen)))
        flags = ("--entry", ENTRY, "--dialect", "openai-chat", "--limit", 4, "--no-cache")
        return command(ARENA, "check", file, *flags)

    fifty = checking("fifty", tools[::10])()
    singles = [checking(f"one{n}", [tool])() for n, tool in enumerate(tools[:: 500 // SAMPLED])]
    apart = Cost(sum(each.seconds for each in singles) * 50 / SAMPLED)
    return [apart.seconds / fifty.seconds], ratios(checking("all", tools), lambda: fifty, 1)


def _is_checkable(tool: object, folder: Path) -> bool:
    (file := folder / "tool.json").write_text(json.dumps(tool))
    try:
        return bool(api.lint(file, providers="openai-chat"))
    except api.InputError:
        return False
