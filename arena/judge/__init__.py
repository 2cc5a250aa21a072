"""Evidence in, a row out. No clock, file or network, so a stored run can be judged again."""

from dataclasses import replace
from typing import Protocol

from arena.judge import answer, audit, gateway, tool_call, wire
from arena.judge.conclusions import conclude
from arena.judge.traffic import Traffic
from arena.judge.usage import usage
from arena.model import Evidence, Trial
from arena.results import Identity, Row
from arena.scoring.validation import UncheckableError


class Judge(Protocol):
    def judge(self, trial: Trial, seen: Evidence, identity: Identity) -> Row:
        """The row of one kind of arena, but for the fields that `conclude` sets."""


KINDS: dict[str, Judge] = {"answer": answer, "wire": wire, "tool_call": tool_call, "audit": audit}


def judge(trial: Trial, evidence: Evidence, fingerprint: str | None = None) -> Row:
    kind, identity = KINDS[trial.arena.kind], _identity(trial, fingerprint)
    if trial.target.is_live:
        identity["usage"] = usage(trial, evidence)
    if not trial.target.is_scripted:  # a real model never saw the script
        trial = replace(trial, case=replace(trial.case, turns=(), intended=None))
    try:
        if trial.target.gateway:
            identity["gateway"] = gateway.passage(Traffic(trial, evidence))
        row = kind.judge(trial, evidence, identity)
    except (UncheckableError, RecursionError) as error:
        unjudged = Evidence(error=f"the trial could not be judged: {error}")
        row = kind.judge(trial, unjudged, identity)
    conclude(row)
    return row


def _identity(trial: Trial, fingerprint: str | None) -> Identity:
    target = trial.target
    return {
        "key": trial.key,
        "arena": trial.arena.id,
        "case": trial.case.id,
        "entry": trial.entry.id,
        "provider": target.responder,
        "dialect": target.dialect,
        "model": target.model,
        "variant": target.variant,
        "stream": target.stream,
        "repeat": trial.repeat,
        "framework": trial.entry.framework,
        "control": trial.entry.is_control,
        "fingerprint": fingerprint,
    }
