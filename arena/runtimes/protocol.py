"""What the harness asks of a runtime. mypy names any member that one lacks."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from arena.cache import Cache
from arena.model import Adapter, Language, Schema, UserCode
from arena.processes import Children
from arena.runtimes.environment import Environment, EnvironmentOptions, UsersProject

if TYPE_CHECKING:
    from arena.load.sources.named import NamedSchema

Versions = Mapping[str, str]  # by the package's name


class Pins(Protocol):
    """The files in an adapter's folder that name its packages and their versions."""

    def check(self, adapter: Adapter) -> None:
        """Raises `InputError` if they lack a package that the runtime's worker needs."""

    def package_names(self, adapter: Adapter) -> set[str]:
        """The packages that `--with` may move."""

    def direct_names(self, adapter: Adapter) -> set[str]:
        """The packages that the adapter itself asks for."""

    def versions(self, adapter: Adapter) -> Versions: ...

    async def pin_newest(self, adapter: Adapter, children: Children) -> None:
        """Rewrites the files with the newest releases."""


class Installer(Protocol):
    """Finds or builds the environment in which an adapter runs."""

    def why_missing(self) -> str | None:
        """Why this machine cannot run the runtime at all, if it cannot."""

    def pinned_folder(self, adapter: Adapter) -> Path:
        """The place in the cache for the adapter's pinned environment."""

    def needs_download(self, adapter: Adapter, options: EnvironmentOptions) -> bool: ...

    def project_lacks(self, adapter: Adapter, options: EnvironmentOptions) -> bool:
        """Whether the user's project has packages of this runtime, and not the framework."""

    async def prepare(
        self, adapter: Adapter, options: EnvironmentOptions, children: Children
    ) -> Environment: ...

    def install_id(
        self, adapter: Adapter, environment: Environment, options: EnvironmentOptions
    ) -> str | None:
        """Text that tells this install from another of the same versions.

        It is None where code can change with no new install, so that no result may be cached.
        """


class Index(Protocol):
    """One package's releases, as its registry has them. A failure raises `CalledProcessError`."""

    def why_unusable(self) -> str | None:
        """Why this machine cannot run the current release, and so would misjudge others."""

    async def newest(
        self, below: str | None, before: datetime | None, children: Children
    ) -> tuple[str, datetime | None] | None:
        """The highest version within these bounds, and when it came out, if the index says."""

    async def resolve(self, version: str, before: datetime, children: Children) -> Versions:
        """The adapter's packages, as they would have been installed with that release then."""

    async def install(
        self, wanted: Versions, before: datetime, folder: Path, children: Children
    ) -> Environment:
        """Installs just those versions in a new folder, even where one asks for another."""


class CodeReader(Protocol):
    """Loads the user's code in a process of its own, and describes the types in it."""

    def schemas(self, where: Path | str, name: str, *, functions: bool) -> "list[NamedSchema]":
        """The schema called `name` in a file or a module. With no name, all that it has."""

    def close(self) -> None: ...


class Runtime(Protocol):
    """One language's way to install adapters, start workers and load the user's types."""

    @property
    def language(self) -> Language:
        """The language of the user's types that it loads."""

    @property
    def suffixes(self) -> Sequence[str]:
        """The endings of the files that hold such types."""

    @property
    def adapter_file(self) -> str:
        """The name of the file that holds an adapter's code."""

    @property
    def works_in_turn(self) -> bool:
        """Whether a worker with one lane runs its tasks one by one, in the order sent."""

    @property
    def helpers(self) -> Sequence[Adapter]:
        """The environments that it needs for itself, beside the adapters'."""

    @property
    def pins(self) -> Pins: ...

    @property
    def installer(self) -> Installer: ...

    def index(self, adapter: Adapter, package: str) -> Index: ...

    def worker_command(
        self, adapter: Adapter, environment: Environment, lanes: int
    ) -> list[str]: ...

    def class_for(self, schema: Schema, name: str) -> dict[str, str]:
        """The `name` and `source` of a type for the schema in its language, or else `why_not`."""

    def reader(
        self, project: UsersProject, adapters: Mapping[str, Adapter], cache: Cache, seconds: float
    ) -> CodeReader:
        """A reader of the project's code. `adapters` describe and lend the frameworks in it."""

    def entries_for(self, code: UserCode, adapters: Sequence[Adapter]) -> list[str]:
        """The entries that check this code when none is named. Empty means the usual ones."""
