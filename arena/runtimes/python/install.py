"""A Python adapter's environment: the project's, the running one, or a venv in the cache."""

import json
import os
import platform
import re
import shutil
import site
import sys
from dataclasses import replace
from pathlib import Path

from arena.model import Adapter
from arena.processes import Children
from arena.runtimes.environment import READY, Environment, EnvironmentOptions, cached, folder_for
from arena.runtimes.python import pins
from arena.runtimes.python.interpreters import Interpreter, interpreter_at, python_in
from arena.runtimes.requirements import overrides_among, package_name

_DESCRIBE = """
import importlib.metadata as m, json, platform
found = {d.metadata["Name"] or "": d.version for d in reversed(list(m.distributions()))}
print(json.dumps([platform.python_version(), found]))
"""


def why_missing() -> str | None:
    return None


def pinned_folder(adapter: Adapter) -> Path:
    return folder_for(adapter, _recipe(adapter))


def needs_download(adapter: Adapter, options: EnvironmentOptions) -> bool:
    if (
        options.env == "current"
        or _projects_environment(adapter, options)
        or not _has_pins(adapter)
    ):
        return False
    return bool(_overrides(adapter, options)) or not (pinned_folder(adapter) / READY).exists()


def project_lacks(adapter: Adapter, options: EnvironmentOptions) -> bool:
    python = _projects_python(options)
    return python is not None and not python.has(adapter.package)


async def prepare(adapter: Adapter, options: EnvironmentOptions, children: Children) -> Environment:
    if own := _projects_environment(adapter, options):
        return own
    if options.env == "current":
        return await _current(adapter, children)
    if not _has_pins(adapter):
        return Environment(sys.executable, f"python {platform.python_version()}")
    # A project on another Python gets environments of that one, so that its packages load.
    python = _projects_python(options)
    if python and python.minor != sys.version_info[:2] and fits(adapter, python.version):
        adapter = replace(adapter, python="=={}.{}.*".format(*python.minor), base=python.program)
    overrides = _overrides(adapter, options)
    recipe = await pins.resolve(adapter, overrides, children) if overrides else _recipe(adapter)
    return await cached(
        adapter, recipe, overrides, lambda folder: build(adapter, folder, recipe, children)
    )


def install_id(
    adapter: Adapter, environment: Environment, options: EnvironmentOptions
) -> str | None:
    if options.env == "current" and (os.environ.get("PYTHONPATH") or not adapter.bundled):
        return None  # it may import from any folder
    if environment.is_the_projects and (own := _projects_python(options)):
        python = own
    elif environment.program == sys.executable:
        python = interpreter_at(sys.executable)
    else:
        return environment.program  # whose folder is named after all that was put in it
    used = {package_name(adapter.package or ""), *pins.package_names(adapter)}
    return None if used.intersection(python.editable) else python.fingerprint


async def build(
    adapter: Adapter, folder: Path, pinned: str, children: Children, *flags: str
) -> Environment:
    ours_fits = fits(adapter, platform.python_version())
    wanted = adapter.base or (sys.executable if ours_fits else adapter.python)
    await children.output(pins.uv(), "venv", "--no-project", "--python", wanted, folder)
    python = python_in(folder)
    (folder / "requirements.txt").write_text(pinned, encoding="utf-8")
    install = [pins.uv(), "pip", "install", "--python", str(python), "-r", "requirements.txt"]
    if (left_out := adapter.folder / "requirements.overrides.txt").exists():
        shutil.copy(left_out, folder / "overrides.txt")
        install += ("--override", "overrides.txt")
    # uv would reuse what it built from a folder, unless its pyproject.toml has changed.
    install += (f"--refresh-package={name}" for name in re.findall(r"(?m)^([\w.-]+)\S* @ ", pinned))
    await children.output(*install, *flags, cwd=folder)
    return await _describe(str(python), children)


def fits(adapter: Adapter, version: str) -> bool:
    from packaging.specifiers import SpecifierSet

    return SpecifierSet(adapter.python).contains(version, prereleases=True)


async def _describe(python: str, children: Children) -> Environment:
    version, found = json.loads(
        await children.output(python, "-c", _DESCRIBE, cwd=children.scratch)
    )
    packages = {package_name(name): release for name, release in found.items() if name}
    return Environment(python, f"python {version}", dict(sorted(packages.items())))


async def _current(adapter: Adapter, children: Children) -> Environment:
    """The interpreter that runs arena, with the user's own ways to find modules."""
    variables = {"PYTHONUSERBASE": site.getuserbase()}
    if "PYTHONPATH" in os.environ:
        variables["PYTHONPATH"] = os.environ["PYTHONPATH"]
    found = await _describe(sys.executable, children)
    return replace(found, variables=variables, import_paths=[] if adapter.bundled else [Path.cwd()])


def _projects_environment(adapter: Adapter, options: EnvironmentOptions) -> Environment | None:
    """The project's own environment, if that is wanted and has the framework."""
    python = _projects_python(options) if options.env == "project" else None
    if python is None or adapter.command or not python.has(adapter.package):
        return None
    runtime = f"python {python.version}"
    return Environment(python.program, runtime, python.packages, is_the_projects=True)


def _projects_python(options: EnvironmentOptions) -> Interpreter | None:
    return options.project.interpreter if options.project else None


def _overrides(adapter: Adapter, options: EnvironmentOptions) -> list[str]:
    return overrides_among(pins.package_names(adapter), options.overrides)


def _has_pins(adapter: Adapter) -> bool:
    return any((adapter.folder / name).exists() for name in ("requirements.txt", "requirements.in"))


def _recipe(adapter: Adapter) -> str:
    return pins.pinned(adapter) or pins.direct(adapter)
