"""What differs between the languages that frameworks run in. Nothing else asks which it is."""

import subprocess
from collections.abc import Sequence

from arena.errors import bad_input, suggest
from arena.files import shown
from arena.model import Adapter, UserCode
from arena.processes import Children, with_children
from arena.runtimes.environment import PINNED, Environment, EnvironmentOptions, InstallError
from arena.runtimes.node import NodeRuntime
from arena.runtimes.protocol import Runtime
from arena.runtimes.python import PythonRuntime
from arena.runtimes.requirements import LATEST, overrides_among, package_name

# By the value of `runtime` in adapter.toml.
RUNTIMES: dict[str, Runtime] = {"python": PythonRuntime(), "node": NodeRuntime()}
BY_SUFFIX = {suffix: each for each in RUNTIMES.values() for suffix in each.suffixes}


def runtime_of(adapter: Adapter) -> Runtime:
    return RUNTIMES[adapter.runtime]


def runtime_for(code: UserCode) -> Runtime:
    """The runtime that loads this code of the user's."""
    return next(each for each in RUNTIMES.values() if each.language == code.language)


def check_folder(adapter: Adapter) -> None:
    """Raises `InputError` if the adapter's folder lacks what its runtime's worker needs."""
    if adapter.command:
        return
    runtime = runtime_of(adapter)
    if not (adapter.folder / runtime.adapter_file).is_file():
        what = f"there is no {runtime.adapter_file} beside it"
        fix = 'write one, or give each entry an "extends".'
        raise bad_input(what, fix, file=shown(str(adapter.folder / "adapter.toml")))
    runtime.pins.check(adapter)


def needs_download(adapter: Adapter, options: EnvironmentOptions) -> bool:
    is_prepared = adapter.id in options.prepared
    return not is_prepared and runtime_of(adapter).installer.needs_download(adapter, options)


def overrides_for(adapter: Adapter, overrides: Sequence[str]) -> list[str]:
    """The values of `--with` that move one of this adapter's packages."""
    names = runtime_of(adapter).pins.package_names(adapter) if overrides else ()
    return overrides_among(names, overrides)


def check_overrides(adapters: Sequence[Adapter], overrides: Sequence[str]) -> None:
    """Raises `InputError` for a value of `--with` that names no package of these adapters."""
    for override in overrides:
        names = {name for each in adapters for name in runtime_of(each).pins.package_names(each)}
        if override != LATEST and (name := package_name(override)) not in names:
            what = f'--with {override}: no chosen entry uses "{name}"'
            raise bad_input(what, suggest(name, sorted(names)))


async def prepare(
    adapter: Adapter, children: Children, options: EnvironmentOptions = PINNED
) -> Environment:
    """The adapter's environment, which is installed if the cache lacks it."""
    if prepared := options.prepared.get(adapter.id):
        return prepared
    installer = runtime_of(adapter).installer
    if why := installer.why_missing():
        raise InstallError.of(adapter, why)
    try:
        return await installer.prepare(adapter, options, children)
    except subprocess.CalledProcessError as error:
        raise InstallError.of(adapter, error.stderr) from None
    except OSError as error:
        raise InstallError.of(adapter, str(error)) from None


def prepare_and_wait(adapter: Adapter, options: EnvironmentOptions = PINNED) -> Environment:
    """Does what `prepare` does, for a caller with no event loop."""
    return with_children(lambda children: prepare(adapter, children, options))
