"""Adapters on Node.js, which npm installs, and the user's Zod objects."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from arena.cache import Cache
from arena.load.text import SCRIPT_SUFFIXES
from arena.model import Adapter, Language, Schema, UserCode
from arena.runtimes.environment import Environment, UsersProject
from arena.runtimes.node import install, own_packages, pins
from arena.runtimes.protocol import CodeReader, Index, Installer, Pins


class NodeRuntime:
    """The `Runtime` for Node.js."""

    language: Language = "zod"
    adapter_file = "adapter.ts"
    suffixes = SCRIPT_SUFFIXES
    works_in_turn = False
    helpers = (install.DESCRIBER,)
    pins: Pins = pins
    installer: Installer = install

    def index(self, adapter: Adapter, package: str) -> Index:
        from arena.runtimes.node.index import NpmIndex

        return NpmIndex(adapter, package)

    def worker_command(self, adapter: Adapter, environment: Environment, lanes: int) -> list[str]:
        return [environment.program, install.script_in(environment, "worker.mjs")]

    def class_for(self, schema: Schema, name: str) -> dict[str, str]:
        from arena.runtimes.node.zod_source import zod_source

        try:
            return zod_source(schema, name)
        except RecursionError:
            return {"why_not": "it is nested too deeply"}

    def reader(
        self, project: UsersProject, adapters: Mapping[str, Adapter], cache: Cache, seconds: float
    ) -> CodeReader:
        from arena.runtimes.node.describe import ZodReader

        return ZodReader(project, adapters, seconds)

    def entries_for(self, code: UserCode, adapters: Sequence[Adapter]) -> list[str]:
        """The entries that take a Zod object as it is.

        If the project has some of their frameworks, the other bundled ones are left out.
        """
        on_node = [each for each in adapters if each.runtime == "node"]
        own = [each for each in on_node if own_packages.is_used_beside(Path(code.file), each)]
        others = (each for each in on_node if not (own and each.bundled))
        on_node = own + [each for each in others if not (each in own or each.only_if_installed)]
        entries = (entry for each in on_node for entry in each.entries)
        return [entry.id for entry in entries if "class" in (entry.takes, entry.tools)]
