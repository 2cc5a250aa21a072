"""Results of earlier runs, reused for a trial whose fingerprint has not changed."""

import os
import sys

from arena.model import Adapter, Evidence, Gateway, Trial
from arena.results import Row
from arena.run import cache, node, pins
from arena.run.environments import Environment
from arena.run.fingerprint import Fingerprints
from arena.run.interpreters import interpreter_at
from arena.run.memory import Memory
from arena.run.options import RunOptions

_PROVE_NOTHING = ("error", "hung")  # they may be the machine's doing


class Recall:
    def __init__(
        self, memory: Memory | None, fingerprints: Fingerprints, options: RunOptions
    ) -> None:
        self._memory, self._fingerprints, self._options = (
            Memory() if memory is None else memory,
            fingerprints,
            options,
        )
        self._is_on = memory is not None
        self._states: dict[str, str | None] = {}
        self._rows: dict[str, Row] = {}

    def add_environment(self, adapter: Adapter, environment: Environment) -> None:
        if self._is_on:
            self._states[adapter.id] = _state(adapter, environment, self._options)

    def evidence(self, trial: Trial) -> Evidence | None:
        if not (key := self._key(trial)) or (kept := self._memory.get(key)) is None:
            return None
        self._rows[trial.key] = kept[0]
        evidence: Evidence = kept[1]
        return evidence

    def row(self, trial: Trial) -> Row | None:
        """Of a trial whose evidence was recalled."""
        return self._rows.pop(trial.key, None)

    def keep(self, trial: Trial, row: Row, evidence: Evidence) -> None:
        is_worth_it = evidence.exchanges or evidence.exception or evidence.lacks_package
        if is_worth_it and row["outcome"] not in _PROVE_NOTHING and (key := self._key(trial)):
            self._memory.put(key, (row, evidence))

    def _key(self, trial: Trial) -> str | None:
        code, gateway = trial.case.code, trial.target.gateway
        states = [self._states.get(trial.entry.adapter)]
        if gateway:
            states.append(self._states.get(Gateway.id_of(gateway)))
        if trial.target.is_live or None in states or (code and not code.cache_key):
            return None
        return cache.digest(self._fingerprints.of(trial), states) + trial.key


def _state(adapter: Adapter, environment: Environment, options: RunOptions) -> str | None:
    """What tells one install of the same versions from another. None where nothing does."""
    if adapter.runtime == "node":
        return f"{environment.folder} {options.zod_file and node.stamp_beside(options.zod_file)}"
    if options.env == "current" and (os.environ.get("PYTHONPATH") or not adapter.bundled):
        return None  # it may import from any folder
    if environment.is_the_projects and options.project:
        interpreter = options.project
    elif environment.program == sys.executable:
        interpreter = interpreter_at(sys.executable)
    else:
        return environment.program  # whose folder is named after all that was put in it
    used = {pins.package_name(adapter.package or ""), *pins.package_names(adapter)}
    return None if used.intersection(interpreter.editable) else interpreter.fingerprint
