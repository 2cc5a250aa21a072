"""A project's TypeScript and JavaScript. `worker/node/scan` reads it, and `node/drive` runs it."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from arena.errors import InputError
from arena.files import shown
from arena.load.text import parse_json, read_text
from arena.model import Adapter, Json, Unread
from arena.project.languages.language import run_scanner
from arena.project.languages.scripts import Scripts
from arena.project.layout import Project
from arena.project.sites import Scan, Site
from arena.runtimes.node.pins import PACKAGE
from arena.runtimes.node.tools import NoNodeError, node_script, script_path

_INSTALLERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


class TypeScript:
    """The `ProjectLanguage` for TypeScript and JavaScript."""

    answer_mark = b"\x1e"
    can_lift_a_call = True
    misuse_error = None

    def scan(
        self, project: Project, adapters: Mapping[str, Adapter], copy: Path | None, first_id: int
    ) -> Scan:
        scripts = Scripts.below(project.root)
        found = Scan(servers=scripts.with_servers())
        if not (likely := scripts.with_sites([each.api for each in adapters.values()])):
            return found
        question = {
            "root": str(project.root),
            "copy": copy and str(copy),
            "apis": {name: asdict(adapter.api) for name, adapter in adapters.items()},
            "files": list(scripts.texts),
            "likely": likely,
            "first_id": first_id,
        }
        try:
            command = node_script("scan/main.mjs")
        except NoNodeError as error:
            return found + Scan(unread=(Unread("TypeScript", likely[0], error.why, error.fix),))
        return found + run_scanner(command, question, project, "src/schemas.ts:Name")

    def missing_environment(self, project: Project, site: Site) -> str | None:
        file = project.root / site.file
        if any(_above(file, "node_modules")):
            return None
        if any(_above(file, ".pnp.cjs")):
            return "run `yarn config set nodeLinker node-modules`, and then `yarn install`."
        lock = next(_above(file, *_INSTALLERS, "package-lock.json"), None)
        folder = (lock or next(_above(file, PACKAGE), file)).parent
        where = "" if folder == Path.cwd() else f" in {shown(str(folder))}"
        return f"run `{_INSTALLERS.get(lock.name if lock else '', 'npm')} install`{where}."

    def fingerprint(self, project: Project) -> Json:
        """Each package that the code loads is an input of its own. This is for a new one."""
        programs = (Path(each).resolve() for each in filter(None, [shutil.which("node")]))
        paths = (*programs, *_above(project.root / PACKAGE, "node_modules"))
        return [(str(each), each.stat().st_mtime_ns) for each in paths]

    def driver_command(self, project: Project) -> list[str]:
        return node_script("drive/main.mjs", "--experimental-import-meta-resolve", "--no-warnings")

    def module(self, project: Project, file: str) -> dict[str, Json]:
        return {"file": file, "package": file}

    def for_a_command(self, project: Project, variables: Mapping[str, str]) -> dict[str, str]:
        if not Scripts.below(project.root).texts:
            return {}
        programs = map(str, _above(Path.cwd() / PACKAGE, "node_modules/.bin"))
        changes = {"PATH": os.pathsep.join([*programs, variables["PATH"]])}
        with suppress(NoNodeError):  # which the scan has told, if it matters
            preload = script_path("drive/preload.mjs").as_uri()
            changes["NODE_OPTIONS"] = f"--import {preload} {variables.get('NODE_OPTIONS', '')}"
        return changes | {"npm_config_update_notifier": "false"}

    def server_command(self, project: Project, file: str) -> str:
        """The package's `start` script, where that runs this very file."""
        with suppress(InputError, LookupError, TypeError):
            start = str(parse_json(read_text(Path(PACKAGE)), Path(PACKAGE))["scripts"]["start"])
            if re.fullmatch(rf"node (\S+ )*(\./)?{re.escape(file)}", start):
                return start
        return f"{'npx tsx' if file.endswith('ts') else 'node'} {shown(str(project.root / file))}"


def _above(file: Path, *names: str) -> Iterator[Path]:
    """What has one of these names, in the file's folder or above it. The nearest comes first."""
    return filter(Path.exists, (folder / name for folder in file.parents for name in names))
