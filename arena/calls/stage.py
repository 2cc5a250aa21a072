"""The marked copy in which a project's code runs, confined to a scratch folder and one port."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from arena import processes
from arena.calls.listener import Listener
from arena.files import write_atomically
from arena.generate.places import Places
from arena.load.adapters import api_names
from arena.model import Adapter, Json
from arena.processes import sandbox
from arena.processes.confinement import Confinement
from arena.processes.scratch import copy_of
from arena.project.languages import LANGUAGES, on_runtime, scan
from arena.project.layout import Project, python_path
from arena.project.sites import Scan, Site
from arena.server.guard import DUMMY_KEY, stand_in_keys
from arena.server.http import serving_in_a_thread
from arena.worker.drive.marks import SETTINGS

_AWS_KEYS = f"[default]\naws_access_key_id = {DUMMY_KEY}\naws_secret_access_key = {DUMMY_KEY}\n"
_GOOGLE_LOGIN = {
    "type": "authorized_user",
    **dict.fromkeys(("client_id", "client_secret", "refresh_token"), DUMMY_KEY),
}


@dataclass(frozen=True)
class Stage:
    """The project's copy, with the local provider and the variables that its code gets."""

    project: Project
    adapters: Mapping[str, Adapter]
    scan: Scan
    scratch: Path
    root: Path  # of the copy
    listener: Listener
    address: str  # the listener's
    variables: Mapping[str, str]  # the whole environment of the project's code

    def confined(self, command: Sequence[str]) -> list[str]:
        return Confinement([self.scratch], [_port(self.address)]).wrap(command)


@contextmanager
def staged(project: Project, adapters: Mapping[str, Adapter], places: Places) -> Iterator[Stage]:
    with closing(processes.Guardian()) as guardian:
        scratch = guardian.scratch.resolve()
        root, events = copy_of(project.root, scratch), scratch / "events.jsonl"
        if project.node_modules:
            (root / "node_modules").unlink()
            (root / "node_modules").symlink_to(project.node_modules)
        found = scan(project, adapters, root)
        events.touch()
        listener = Listener(found.sites, adapters, places, root, events, project.settings.hosts)
        with serving_in_a_thread(listener.respond) as address:
            shared = {
                "events": str(events),
                "sites": [_for_a_driver(site) for site in found.sites],
                "port": _port(address),
                "hosts": list(project.settings.hosts),
                "root": str(root),
                "original": str(project.root),
            }
            settings = {runtime: shared | _frameworks(adapters, runtime) for runtime in LANGUAGES}
            (scratch / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
            variables = _variables(project, adapters, found, scratch)
            yield Stage(project, adapters, found, scratch, root, listener, address, variables)


def _for_a_driver(site: Site) -> dict[str, Json]:
    names = ("slot", "file", "frameworks", "is_in_a_tool")
    return {name: getattr(site, name) for name in names} | {"start": site.start.line}


def _frameworks(adapters: Mapping[str, Adapter], runtime: str) -> dict[str, Json]:
    own = {
        name: {"folder": str(adapter.folder.resolve()), "imports": adapter.api.imports}
        for name, adapter in on_runtime(adapters, runtime).items()
    }
    return {"adapters": own, "api_names": api_names(adapters, runtime)}


def _variables(
    project: Project, adapters: Mapping[str, Adapter], found: Scan, scratch: Path
) -> dict[str, str]:
    """The environment of the project's code. Of the user's own, it has only PYTHONPATH."""
    home = scratch / "home"
    write_atomically(home / ".aws/config", "[default]\n")  # code may ask for it by name
    write_atomically(home / ".aws/credentials", _AWS_KEYS)
    write_atomically(home / "google.json", json.dumps(_GOOGLE_LOGIN))
    return {
        **sandbox.variables(home),
        # With these, a cloud's libraries have a login and a project, and ask no metadata server.
        "GOOGLE_APPLICATION_CREDENTIALS": str(home / "google.json"),
        "GCLOUD_PROJECT": "local-project",
        "NO_GCE_CHECK": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
        **{name: value for each in adapters.values() for name, value in each.env.items()},
        **stand_in_keys(found.variables),
        "PYTHONPATH": os.pathsep.join(map(str, python_path())),
        **project.settings.env,
        SETTINGS: str(scratch / "settings.json"),
    }


def _port(address: str) -> int:
    return urlsplit(address).port or 0
