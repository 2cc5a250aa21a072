"""A digest of all that can change a trial's result. Two trials that share one have one result."""

import hashlib
import json
import os
from collections.abc import Mapping
from functools import cache as remember
from pathlib import Path

from arena.model import Adapter, Gateway, Json, Trial
from arena.run import cache, selection

_HARNESS = Path(__file__).parents[1]
_CODE = (".py", ".toml", ".mjs", ".ts")
_NO_SAY = ("bundled", "cli", "analysis", "findings", "report")  # they only read results


class Fingerprints:
    """Of one run's trials. They share their parts, so each part is digested once."""

    def __init__(self, adapters: Mapping[str, Adapter], limits: object) -> None:
        self._adapters = {
            name: (_whole_folder(adapter.folder), dict(adapter.env))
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
        whole = (harness(), environment, trial.arena.kind, *parts, str(trial.repeat))
        return hashlib.blake2b("|".join(whole).encode(), digest_size=12).hexdigest()

    def _digest(self, part: object) -> str:
        if id(part) not in self._parts:  # the part is kept too, so that its id stays its own
            said = {name: value for name, value in vars(part).items() if name != "concurrency"}
            if not said.get("gateway"):
                said.pop("gateway", None)
            self._parts[id(part)] = part, cache.digest(json.dumps(said, default=vars))
        return self._parts[id(part)][1]


def _whole_folder(folder: Path) -> list[str]:
    """An adapter may import from the folders below its own."""
    below = (each for each in sorted(folder.rglob("*")) if each.is_dir())
    own = (
        each
        for each in below
        if not {"__pycache__", "node_modules", ".venv"} & {*each.parts[len(folder.parts) :]}
    )
    return [cache.folder_digest(each) for each in (folder, *own)]


@remember
def harness() -> str:
    """Of the code and the provider rules that serve and judge a trial."""
    digest = hashlib.blake2b(digest_size=12)
    for parent, folders, files in os.walk(_HARNESS):
        left_out = {"__pycache__", *(_NO_SAY if parent == str(_HARNESS) else ())}
        folders[:] = sorted(set(folders) - left_out)
        folder = Path(parent).relative_to(_HARNESS).as_posix()
        for name in sorted(name for name in files if name.endswith(_CODE)):
            text = Path(parent, name).read_bytes().replace(b"\r\n", b"\n")
            digest.update(f"{folder}/{name}".encode() + text)
    return digest.hexdigest()
