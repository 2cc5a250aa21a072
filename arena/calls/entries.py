"""Sends a subject of the user's through an adapter's entry, in the project's own environment."""

from collections.abc import Mapping
from dataclasses import dataclass

from arena.calls.driver import Driver, StepRun
from arena.calls.listener import StepPlan
from arena.calls.trials import ARENA
from arena.model import CLOSING_SCHEMA, Case, Entry, Json, Target, ToolDefinition, Trial
from arena.project.sites import Site
from arena.run.tasks import task_message


@dataclass(frozen=True)
class Destination:
    """The host, dialect and model that a request is meant for."""

    host: str
    dialect: str
    model: str


def send(
    driver: Driver, site: Site, entry: Entry, to: Destination, subject: Mapping[str, Json]
) -> StepRun:
    """Sends the `subject` that is `handed` or `written`, or with neither, a trivial type."""
    tools = (ToolDefinition("tool", "", CLOSING_SCHEMA),) if site.slot == "tool" else ()
    case = Case("", "Answer as you see fit.", CLOSING_SCHEMA, (), site.slot, tools)
    target = Target(dialect=to.dialect, model=to.model)
    task = task_message(Trial(ARENA, case, entry, target), driver.stage.address)
    fields = {"adapter": entry.adapter, "task": task, "slot": site.slot, "site": site.id}
    plan = StepPlan(site.id, is_asked=True, host=to.host)
    prepared, step = driver.attempt("adapt", plan, **fields, **subject)
    return prepared if step is None else driver.run(step, plan)
