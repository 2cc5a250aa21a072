"""Adapters in Python, which uv installs, and the user's classes and functions."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from arena.cache import Cache
from arena.model import Adapter, Language, Schema, UserCode
from arena.processes.sandbox import LAUNCHER
from arena.runtimes.environment import Environment, UsersProject
from arena.runtimes.protocol import CodeReader, Index, Installer, Pins
from arena.runtimes.python import classes, install, pins


class PythonRuntime:
    """The `Runtime` for Python."""

    language: Language = "python"
    adapter_file = "adapter.py"
    suffixes = (".py",)
    works_in_turn = True
    helpers = ()
    pins: Pins = pins
    installer: Installer = install

    def index(self, adapter: Adapter, package: str) -> Index:
        from arena.runtimes.python.index import PythonIndex

        return PythonIndex(adapter, package)

    def worker_command(self, adapter: Adapter, environment: Environment, lanes: int) -> list[str]:
        importable: list[Path] = [adapter.folder, *environment.import_paths]
        words = [
            environment.program,
            LAUNCHER,
            adapter.folder / self.adapter_file,
            lanes,
            *importable,
        ]
        return list(map(str, words))

    def class_for(self, schema: Schema, name: str) -> dict[str, str]:
        return classes.generated(json.dumps(schema), name)

    def reader(
        self, project: UsersProject, adapters: Mapping[str, Adapter], cache: Cache, seconds: float
    ) -> CodeReader:
        from arena.runtimes.python.describe import PythonReader

        return PythonReader(project, adapters, cache, seconds)

    def entries_for(self, code: UserCode, adapters: Sequence[Adapter]) -> list[str]:
        return []
