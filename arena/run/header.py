"""What run.json says of a plan."""

import json
import os
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

from arena import __version__, cache, runtimes
from arena.load.text import read_text
from arena.model import Arena, Entry, Json, Target, Trial
from arena.run import selection
from arena.run.options import RunOptions, Selection
from arena.run.plan import Plan
from arena.store.header import FORMAT, Header, StoredArena, as_stored, stored_target


def header_of(planned: Plan, options: RunOptions, trials: int) -> Header:
    entries = {trial.entry.id: trial.entry for trial in planned.trials}
    chosen, environments = options.selection, options.environments
    command, targets = _without_secrets(options.output.command, planned.targets)
    return {
        "format": FORMAT,
        "arena_version": __version__,
        "date": _now(),
        "command": command,
        "report": options.output.report,
        "shard": list(selection.parse_shard(chosen.shard)) if chosen.shard else None,
        "trials": trials,
        "arenas": {arena.id: _described(arena, chosen) for arena in planned.arenas},
        "adapters": {
            name: {
                "package": adapter.package,
                "files": f"sha256:{cache.folder_digest(adapter.folder)}",
                "env": environments.env,
                "with": runtimes.overrides_for(adapter, environments.overrides),
            }
            for name, adapter in planned.adapters.items()
        },
        "adapter_paths": [Path(os.path.relpath(path)).as_posix() for path in chosen.adapters],
        "entries": as_stored(entries),
        "targets": as_stored(targets),
        "environments": {},
        **planned.origin,
    }


def header_of_audit(
    arena: Arena, entry: Entry, trials: Sequence[Trial], command: str, cases: Sequence[str] = ()
) -> Header:
    from arena.server.guard import secrets_of

    targets = {trial.target.name: trial.target for trial in trials}
    return {
        "format": FORMAT,
        "arena_version": __version__,
        "date": _now(),
        "command": secrets_of().out_of_setting(command),
        "report": "audit",
        "shard": None,
        "trials": len(trials),
        "arenas": {arena.id: {"kind": arena.kind, "files": {}, "cases": [*cases], "repeats": 1}},
        "adapters": {entry.adapter: {"package": None, "files": "", "env": "current", "with": []}},
        "entries": as_stored({entry.id: entry}),
        "targets": _without_secrets("", list(targets.values()))[1],
        "environments": {},
    }


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def digest(text: str) -> str:
    return f"sha256:{cache.digest(text)}"


def _described(arena: Arena, chosen: Selection) -> StoredArena:
    stored: StoredArena = {
        "kind": arena.kind,
        "files": {name: digest(text) for name, text in arena.files.items()},
        "cases": sorted(chosen.cases),
        "repeats": chosen.repeats or arena.repeats,
    }
    # A class's validators decide cells, and the arena's files hold only its schema.
    if code := next((case.code for case in arena.cases), None):
        relative = Path(os.path.relpath(code.file)).as_posix()
        text = digest(read_text(Path(code.file)))
        stored["class"] = {"file": relative, "name": code.name, "text": text, "all": code.digest}
    return stored


def _without_secrets(command: str, targets: Sequence[Target]) -> tuple[str, list[Json]]:
    """The command and the targets to store. Concurrency is left out: a resume may change it."""
    stored = [stored_target(target) | {"concurrency": None} for target in targets]
    for table in stored:
        if not table["gateway"]:  # as in the runs from before gateways, which may be resumed
            del table["gateway"]
    if "://" not in command and not any(target.is_live for target in targets):
        return command, stored
    from arena.server.secrets import Secrets

    secrets = Secrets(targets)
    for table in stored:
        table["base_url"] = table["base_url"] and secrets.out_of_setting(table["base_url"])
        table["parameters"] = json.loads(secrets.out_of_text(json.dumps(table["parameters"])))
    return secrets.out_of_setting(command), stored
