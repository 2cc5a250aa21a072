"""Evidence in, a row out. No clock, file or network, so a stored run can be judged again."""

from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from arena.judge.usage import usage
from arena.model import Evidence, Row, Trial
from arena.scoring.validation import UncheckableError


def judge(trial: Trial, evidence: Evidence) -> Row:
    kind = _kind(trial.arena.kind)
    if not trial.target.is_scripted:  # a real model never saw the script
        trial = replace(trial, case=replace(trial.case, turns=(), intended=None))
    try:
        verdict = kind.judge(trial, evidence)
    except (UncheckableError, RecursionError) as error:
        verdict = kind.judge(trial, Evidence(error=f"the trial could not be judged: {error}"))
    return {
        "key": trial.key,
        **trial.coordinates,
        "kind": trial.arena.kind,
        "framework": trial.entry.framework,
        "control": trial.entry.is_control,
        **verdict,
        **({"usage": usage(trial, evidence)} if trial.target.is_live else {}),
    }


@cache
def _kind(name: str) -> Any:
    return import_module(f"arena.judge.{name}")
