"""One cached environment for each adapter: a shared one would hold frameworks back, silently."""

import asyncio
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from arena.files import write_atomically
from arena.model import Adapter
from arena.run import cache, node, pins
from arena.run.interpreters import Interpreter, python_in
from arena.run.processes import Children

READY = "ready.json"  # written last, so a folder without it is half built

_LOCAL_PACKAGE = re.compile(r"(?m)(?:@ ?|^-e |^)(file:\S+|/\S+)")
_THIS_COMMAND = uuid.uuid4().hex
_UNREACHABLE = re.compile(
    r"EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|dns error|Network is unreachable"
    r"|Connection refused"
)
_LEFT_BY_A_BUILD = re.compile(r"\..*|build|__pycache__|node_modules|.*\.egg-info")

_DESCRIBE = """
import importlib.metadata as m, json, platform
found = {d.metadata["Name"] or "": d.version for d in reversed(list(m.distributions()))}
print(json.dumps([platform.python_version(), found]))
"""


class InstallError(Exception):
    pass


@dataclass(frozen=True)
class Environment:
    program: str  # the interpreter
    runtime: str  # its name and version
    packages: dict[str, str] = field(default_factory=dict)
    folder: str | None = None  # for Node, where the adapter's files were installed
    caveat: str | None = None  # what a reader of its results must know
    is_the_projects: bool = False
    variables: dict[str, str] = field(default_factory=dict)  # for its workers


def missing_runtime(adapter: Adapter) -> str | None:
    if adapter.runtime == "node" and not (shutil.which("node") and shutil.which("npm")):
        return "it needs Node.js and npm, which are not on the PATH"
    return None


def needs_download(adapter: Adapter, overrides: Sequence[str]) -> bool:
    if not _has_requirements(adapter):
        return False
    return (
        bool(pins.overrides_for(adapter, overrides))
        or not (pinned_folder(adapter) / READY).exists()
    )


def pinned_folder(adapter: Adapter) -> Path:
    return _folder(adapter, _recipe(adapter))


def of_the_project(adapter: Adapter, project: Interpreter) -> Environment | None:
    """Where the project has the framework, it runs there, at the project's versions."""
    if adapter.runtime != "python" or adapter.command or not project.has(adapter.package):
        return None
    runtime = f"python {project.version}"
    return Environment(project.program, runtime, project.packages, is_the_projects=True)


def with_own_packages(adapter: Adapter, pinned: Environment, file: Path) -> Environment:
    """A Node environment, in which the packages beside the user's file replace the pinned ones."""
    own = node.own_packages(adapter, file)
    if why := node.why_too_old(adapter, own):  # another release's verdict is not the project's
        raise InstallError(why)
    caveat = None if adapter.package in own else pinned.caveat
    hook = json.dumps({"project": file.as_uri(), "packages": list(own)})
    variables = {"ARENA_OWN_PACKAGES": hook} if own else {}
    return replace(pinned, packages=pinned.packages | own, caveat=caveat, variables=variables)


async def prepare(
    adapter: Adapter,
    children: Children,
    *,
    current: bool,
    overrides: Sequence[str],
    project: Interpreter | None = None,
) -> Environment:
    """A `project` on another Python gets environments of that one, so that its packages load."""
    if project and project.minor != sys.version_info[:2] and fits(adapter, project.version):
        adapter = replace(adapter, python="=={}.{}.*".format(*project.minor), base=project.program)
    try:
        if adapter.runtime == "python" and current:
            return await _describe(sys.executable, children)
        if not _has_requirements(adapter):
            return Environment(sys.executable, f"python {platform.python_version()}")
        return await _cached(adapter, pins.overrides_for(adapter, overrides), children)
    except subprocess.CalledProcessError as error:
        cause = _cause(error.stderr)
        raise InstallError(f"the environment of {adapter.id} did not install: {cause}") from None
    except OSError as error:
        raise InstallError(f"the environment of {adapter.id} did not install: {error}") from None


def _cause(printed: str) -> str:
    """Why uv or npm failed."""
    if unreachable := _UNREACHABLE.search(printed):
        return (
            f"a download failed, as the package index cannot be reached ({unreachable[0]}). "
            "Where there is a network, `arena cache fetch` gets environments ahead of time."
        )
    return printed.strip()[-2000:]


async def _cached(adapter: Adapter, overrides: Sequence[str], children: Children) -> Environment:
    recipe = _recipe(adapter)
    if adapter.runtime == "node":
        recipe += " ".join(overrides := await node.exact_overrides(adapter, overrides, children))
    elif overrides:
        recipe = await pins.resolve(adapter, overrides, children)
    # What lies at a web address can change unseen, so each command installs it anew.
    is_remote = any(re.search(r"(?<!\+)https?://", override) for override in overrides)
    folder = _folder(adapter, f"{recipe} {_THIS_COMMAND}" if is_remote else recipe)
    if (found := _built(folder)) is None:
        async with _locked(folder):
            if (found := _built(folder)) is None:
                shutil.rmtree(folder, ignore_errors=True)
                if adapter.runtime == "node":
                    found = await _build_node(adapter, folder, overrides, children)
                else:
                    found = await build_python(adapter, folder, recipe, children)
                write_atomically(folder / READY, json.dumps(asdict(found)))
    return found


def _built(folder: Path) -> Environment | None:
    try:
        found = Environment(**json.loads((folder / READY).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return None
    with suppress(OSError):  # the cache may be read-only
        os.utime(folder / READY)  # `arena cache` shows when it was last used
    return found if Path(found.program).exists() else None


async def build_python(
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
    packages = {pins.package_name(name): release for name, release in found.items() if name}
    return Environment(python, f"python {version}", dict(sorted(packages.items())))


async def _build_node(
    adapter: Adapter, folder: Path, overrides: Sequence[str], children: Children
) -> Environment:
    packages = await node.install(adapter, folder, overrides, children)
    program = shutil.which("node") or "node"
    caveat = node.older_release(adapter, packages)
    return Environment(program, f"node {pins.node_version()}", packages, str(folder), caveat)


def _has_requirements(adapter: Adapter) -> bool:
    names = ("requirements.txt", "requirements.in", "package.json")
    return any((adapter.folder / name).exists() for name in names)


def _recipe(adapter: Adapter) -> str:
    if adapter.runtime == "node":
        files = map(cache.folder_digest, (adapter.folder, node.WORKER))
        return " ".join([*files, pins.node_version(), *adapter.layers])
    return pins.pinned(adapter) or pins.direct(adapter)


def _folder(adapter: Adapter, recipe: str) -> Path:
    local = map(_state_at, _LOCAL_PACKAGE.findall(recipe))
    key = cache.digest(recipe, adapter.python, sys.version_info[:2], platform.machine(), *local)
    return cache.root() / "environments" / f"{adapter.id}-{key}"


def _state_at(address: str) -> str:
    """Of a package in a file or a folder, whose content can change under one version."""
    from urllib.request import url2pathname

    path = Path(url2pathname(urlsplit(address).path))
    files = [path]
    for parent, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not _LEFT_BY_A_BUILD.fullmatch(name)]
        files += (Path(parent, name) for name in names)
    facts = ((file, file.stat()) for file in sorted(files) if file.is_file())
    return cache.digest([(file, each.st_size, each.st_mtime_ns) for file, each in facts])


@asynccontextmanager
async def _locked(folder: Path) -> AsyncIterator[None]:
    from filelock import FileLock, Timeout

    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            await asyncio.sleep(0.2)  # another command is building it
    try:
        yield
    finally:
        lock.release()
