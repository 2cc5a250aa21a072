"""Writes a target's parameters into a request, so that they hold through any entry."""

from dataclasses import replace

from arena import dialects
from arena.bodies import Body
from arena.dialects.dialect import Parameters
from arena.dialects.neutral import Request
from arena.model import Trial
from arena.providers import LIVE
from arena.traffic.tools import offered_tool


def with_parameters(trial: Trial, request: Request, body: Body, *, has_replied: bool) -> Body:
    """The body as it is sent on."""
    wanted = replace(_wanted(trial, request, has_replied), route=request.route)
    if live := LIVE.get(trial.target.responder):
        spellings = live.spellings.get(trial.target.dialect, {})
        wanted = replace(wanted, spellings=spellings, body=live.body)
    return dialects.BY_NAME[trial.target.dialect].with_parameters(body, wanted, trial.target)


def _wanted(trial: Trial, request: Request, has_replied: bool) -> Parameters:
    values = {**trial.case.parameters, **trial.target.parameters}
    if "seed" in values:
        values["seed"] += trial.repeat  # or every repeat would be the same trial
    choice = values.pop("tool_choice", None)
    ours = [found for tool in trial.case.tools if (found := offered_tool(request, tool.name))]
    if not choice or not ours or has_replied:  # forced on every turn, a model could never answer
        return Parameters(values)
    if choice == "auto":
        return Parameters(values, "auto")
    # "required" alone would let the model escape to a tool that the framework added.
    has_company = len(ours) == 1 and len(request.tools) > 1
    named = ours[0].name if choice == "named" or has_company else None
    return Parameters(values, "required", named)
