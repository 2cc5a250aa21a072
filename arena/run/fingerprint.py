"""A digest of all that can change a trial's result. Two trials that share one have one result."""

import hashlib
import json
from collections.abc import Mapping

from arena import cache
from arena.model import Adapter, Gateway, Json, Trial
from arena.run import selection


class Fingerprints:
    """The fingerprints of one run's trials. A part that they share is digested once."""

    def __init__(self, adapters: Mapping[str, Adapter], limits: object) -> None:
        self._adapters = {
            name: (cache.tree_digests(adapter.folder), dict(adapter.env))
            for name, adapter in adapters.items()
        }
        self._limits = limits
        self._environments: dict[str, str] = {}
        self._parts: dict[int, tuple[object, str]] = {}

    def add_environment(self, adapter: str, facts: Json) -> None:
        self._environments[adapter] = cache.digest(self._adapters[adapter], facts, self._limits)

    def of(self, trial: Trial) -> str:
        runs = not selection.why_unsupported(trial)  # else it meets no environment
        parts = [self._digest(part) for part in (trial.case, trial.entry, trial.target)]
        environment = self._environments.get(trial.entry.adapter, "") if runs else ""
        if runs and trial.target.gateway:
            environment += self._environments.get(Gateway.id_of(trial.target.gateway), "")
        whole = (cache.harness_digest(), environment, trial.arena.kind, *parts, str(trial.repeat))
        return hashlib.blake2b("|".join(whole).encode(), digest_size=12).hexdigest()

    def _digest(self, part: object) -> str:
        if id(part) not in self._parts:  # the part is kept too, so that its id stays its own
            said = {name: value for name, value in vars(part).items() if name != "concurrency"}
            if not said.get("gateway"):
                said.pop("gateway", None)
            self._parts[id(part)] = part, cache.digest(json.dumps(said, default=vars))
        return self._parts[id(part)][1]
