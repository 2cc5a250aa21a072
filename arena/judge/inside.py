"""Finds whether a bad value got through, from a function's result or a tool's arguments."""

import json

from arena.escaping import one_line
from arena.judge import replayed
from arena.judge.leaks import holds
from arena.model import RETURNED, Case, Evidence, Leaves
from arena.results import Conduct
from arena.traffic.wording import complains

_FLAGS = ("true", "false", "null")


def conduct(case: Case, seen: Evidence, retries: int) -> tuple[Conduct, str] | None:
    """What the code did, and the sign of it. None for a program seen only from outside."""
    assert seen.usual is not None
    if "replay" in case.details:
        return ("hung", seen.hung) if seen.hung else replayed.conduct(case, seen, retries)
    if RETURNED not in seen.usual["texts"] or seen.hung:
        return None
    if case.slot == "tool":
        return _tool_conduct(case, seen)
    handled: Conduct = "asked_again" if retries else "stopped"
    if seen.exception:
        return handled, f"it raised {seen.exception.name}"
    usual: Leaves = json.loads(seen.usual["texts"][RETURNED])
    now: Leaves = json.loads(seen.outputs.get(RETURNED, "{}"))
    # The reply's own text is no result yet, and what stays as it was has the value by chance.
    showing = [
        path
        for path, text in usual.items()
        if holds(text, case.details["good"]) and now.get(path) != text and "{" not in text
    ]
    if not showing:
        return None
    if not _has_objected(usual, now, showing) and (sign := _leak(case, usual, now, showing)):
        return "unenforced", sign
    return handled, "it returned no such value"


def _leak(case: Case, usual: Leaves, now: Leaves, showing: list[str]) -> str | None:
    """The sign that the bad value stands wherever the valid one did, if it does."""
    if name := case.details["lacks"]:
        is_gone = not any(f".{name}" in path for path in now.keys() - usual.keys())
        is_gone &= not any(path in now for path in showing)
        others = [path for path in usual if path not in showing and f".{name}" not in path]
        if is_gone and others and all(path in now for path in others):
            return f"it returned a value with no {name}"
        return None
    marks = case.details["marks"]
    within = [[p for p in now if p == path or p.startswith(f"{path}.")] for path in showing]
    found = [next((p for p in paths if holds(now[p], marks)), None) for paths in within]
    if all(found) and (last := found[-1]):
        return f"it returned {last.removeprefix('result.')} = {one_line(now[last], 80)}"
    return None


def _has_objected(usual: Leaves, now: Leaves, showing: list[str]) -> bool:
    """Whether the result says that something is wrong, as with a flag or a list of errors."""
    changed = {path: text for path, text in now.items() if usual.get(path) != text}
    others = {p: text for p, text in changed.items() if not p.startswith(tuple(showing))}
    if any(complains(text) and " " in text for path, text in changed.items() if path in showing):
        return True
    return any(usual.get(p) in _FLAGS or complains(f"{p} {text}") for p, text in others.items())


def _tool_conduct(case: Case, seen: Evidence) -> tuple[Conduct, str]:
    bad = json.loads(case.first_answer or "")
    for run in seen.tool_runs:
        got = json.loads(run.arguments)
        if holds(run.arguments, case.details["marks"]) or got == bad:
            return "unenforced", f"its body got {one_line(run.arguments, 120)}"
    return "stopped" if seen.exception else "asked_again", "its body did not get that call"
