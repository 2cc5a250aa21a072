"""Results of earlier runs, reused for a trial whose fingerprint has not changed."""

from arena.cache import Cache, digest
from arena.model import Adapter, Evidence, Gateway, Trial
from arena.results import Row
from arena.run.fingerprint import Fingerprints
from arena.runtimes import runtime_of
from arena.runtimes.environment import Environment, EnvironmentOptions

_PROVE_NOTHING = ("error", "hung")  # they may be the machine's doing


class TrialCache:
    """The trials' part of the cache. With no `cache`, it finds and keeps nothing."""

    def __init__(
        self, cache: Cache | None, fingerprints: Fingerprints, options: EnvironmentOptions
    ) -> None:
        self._cache, self._fingerprints, self._options = cache, fingerprints, options
        self._installs: dict[str, str | None] = {}
        self._rows: dict[str, Row] = {}

    def add_environment(self, adapter: Adapter, environment: Environment) -> None:
        if self._cache is not None:
            installer = runtime_of(adapter).installer
            self._installs[adapter.id] = installer.install_id(adapter, environment, self._options)

    def evidence(self, trial: Trial) -> Evidence | None:
        if self._cache is None or not (key := self._key(trial)):
            return None
        kept: tuple[Row, Evidence] | None = self._cache.get(key)
        if kept is None:
            return None
        self._rows[trial.key], evidence = kept
        return evidence

    def row(self, trial: Trial) -> Row | None:
        """The cached row of a trial whose evidence came from the cache."""
        return self._rows.pop(trial.key, None)

    def keep(self, trial: Trial, row: Row, evidence: Evidence) -> None:
        is_worth_it = evidence.exchanges or evidence.exception or evidence.lacks_package
        if self._cache is None or not is_worth_it or row["outcome"] in _PROVE_NOTHING:
            return
        if key := self._key(trial):
            self._cache.put(key, (row, evidence))

    def _key(self, trial: Trial) -> str | None:
        code, gateway = trial.case.code, trial.target.gateway
        installs = [self._installs.get(trial.entry.adapter)]
        if gateway:
            installs.append(self._installs.get(Gateway.id_of(gateway)))
        if trial.target.is_live or None in installs or (code and not code.cache_key):
            return None
        return digest(self._fingerprints.of(trial), installs) + trial.key
