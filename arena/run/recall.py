"""Results of earlier runs, reused for a trial whose fingerprint has not changed."""

import sys

from arena.model import Adapter, Evidence, Trial
from arena.results import Row
from arena.run import pins
from arena.run.fingerprint import Fingerprints
from arena.run.interpreters import interpreter_at
from arena.run.memory import Memory
from arena.run.options import RunOptions

_PROVE_NOTHING = ("error", "hung")  # they may be the machine's doing


class Recall:
    def __init__(self, memory: Memory, fingerprints: Fingerprints, adapters: set[str]) -> None:
        """`adapters` are those whose whole code a fingerprint covers."""
        self._memory, self._fingerprints, self._adapters = memory, fingerprints, adapters
        self._rows: dict[str, Row] = {}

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
        if trial.target.is_live or trial.entry.adapter not in self._adapters:
            return None
        return f"{self._fingerprints.of(trial)} {trial.key}"


def is_covered(adapter: Adapter, options: RunOptions) -> bool:
    """Not where the worker can import code that changes with no new version."""
    project = options.project if options.env == "project" else None
    if options.env == "current":
        if not adapter.bundled:  # it may import from the working directory
            return False
        project = interpreter_at(sys.executable)
    return not (project and pins.package_name(adapter.package or "") in project.editable)
