"""An adapter's pinned requirements, and the same with some versions moved."""

import re
import shutil
import subprocess
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from arena.dialects import DIALECTS
from arena.errors import bad_input, suggest
from arena.load.text import parse_json, read_text
from arena.model import Adapter
from arena.run.processes import Children

LATEST = "latest"

_PIN = re.compile(r"^([\w.-]+)(?:\[.*?\])?==([^\s;]+)", re.MULTILINE)
_NAME = re.compile(r"^(@?[A-Za-z0-9][\w./-]*)", re.MULTILINE)
_LEFT_OUT = "sys_platform == 'never'"  # how requirements.overrides.txt drops a package


@dataclass(frozen=True)
class NpmFiles:
    package: Path
    lock: Path
    is_older: bool = False  # they stand in for pins that this Node cannot run


def uv() -> str:
    from uv import find_uv_bin

    return find_uv_bin()


def pinned(adapter: Adapter) -> str:
    base, *layers = (adapter.folder / f"{stem}.txt" for stem in _stems(adapter))
    if not base.exists():
        return ""
    text = read_text(base)
    for file in layers:
        added = read_text(file if file.exists() else file.with_suffix(".in"))
        moved = {package_name(name) for name, _ in _PIN.findall(added)}
        kept = [line for line in text.splitlines() if package_name(line) not in moved]
        text = "\n".join([*kept, added])
    return text


def with_layers(adapter: Adapter, dialects: Collection[str] = DIALECTS) -> Adapter:
    """A dialect's packages are in requirements.DIALECT.in, and only a run that asks gets them."""
    files = {name: adapter.folder / f"requirements.{name}.in" for name in DIALECTS}
    layers = tuple(name for name, file in files.items() if name in dialects and file.exists())
    return replace(adapter, layers=layers)


def _stems(adapter: Adapter) -> list[str]:
    return ["requirements", *(f"requirements.{layer}" for layer in adapter.layers)]


@cache
def node_version() -> str:
    """Of the Node.js on the PATH, such as "22.1.0". Empty if there is none that runs."""
    try:
        command = [shutil.which("node") or "node", "--version"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.strip().removeprefix("v")


def npm_files(adapter: Adapter) -> NpmFiles:
    """package.json, unless the folder has a `nodeN.package.json` for this Node or a newer one."""
    folder, major = adapter.folder, node_version().partition(".")[0]
    found = (re.fullmatch(r"node(\d+)\.package\.json", file.name) for file in folder.iterdir())
    fitting = [int(match[1]) for match in found if match and major and int(match[1]) >= int(major)]
    prefix = f"node{min(fitting)}." if fitting else ""
    package, lock = folder / f"{prefix}package.json", folder / f"{prefix}package-lock.json"
    return NpmFiles(package, lock, is_older=bool(fitting))


def package_name(requirement: str) -> str:
    match = _NAME.match(requirement.strip())
    return re.sub(r"[_.]", "-", match[1]).lower() if match else ""


def package_names(adapter: Adapter) -> set[str]:
    if adapter.runtime == "node":
        file = npm_files(adapter).package
        listed = parse_json(read_text(file), file)
        lines = list(listed.get("dependencies", {}))
        lines += listed.get("devDependencies", {}) if adapter.layers else ()
    else:
        lines = [*pinned(adapter).splitlines(), *direct(adapter).splitlines()]
    return set(map(package_name, lines)) - {""}


def versions(adapter: Adapter) -> dict[str, str]:
    if adapter.runtime == "node":
        return locked_by_npm(npm_files(adapter).lock)
    return versions_in(pinned(adapter))


def versions_in(requirements: str) -> dict[str, str]:
    return dict(_PIN.findall(requirements))


def locked_by_npm(file: Path) -> dict[str, str]:
    packages = parse_json(read_text(file), file)["packages"] if file.exists() else {}
    return {
        path.removeprefix("node_modules/"): package.get("version", "")
        for path, package in packages.items()
        if path
    }


def overrides_for(adapter: Adapter, overrides: Sequence[str]) -> list[str]:
    """Those of `--with` that concern this adapter."""
    names = package_names(adapter) if overrides else set()
    return [
        override
        for override in overrides
        if package_name(override) in names or (override == LATEST and names)
    ]


def check_overrides(adapters: Sequence[Adapter], overrides: Sequence[str]) -> None:
    for override in overrides:
        if override != LATEST and not any(
            overrides_for(adapter, [override]) for adapter in adapters
        ):
            names = sorted({name for adapter in adapters for name in package_names(adapter)})
            what = f'--with {override}: no chosen entry uses "{package_name(override)}"'
            raise bad_input(what, suggest(package_name(override), names))


async def resolve(adapter: Adapter, overrides: Sequence[str], children: Children) -> str:
    """New pins. A package that no override names keeps its version, unless one is "latest"."""
    wanted = [direct(adapter), *(override for override in overrides if override != LATEST)]
    return await _compiled(
        adapter, wanted, "" if LATEST in overrides else pinned(adapter), children
    )


async def resolve_last_layer(adapter: Adapter, children: Children) -> str:
    """The pins that the adapter's last layer adds, and those under it that it has to move.

    Its own packages are at their newest, or a resolver would keep a pin and go back years.
    """
    base, under = replace(adapter, layers=()), replace(adapter, layers=adapter.layers[:-1])
    own = read_text(adapter.folder / f"{_stems(adapter)[-1]}.in")
    wanted, fixed = f"{own}\n{direct(base)}", versions(under)
    exact = []
    for line in (*own.splitlines(), adapter.package or ""):
        if name := package_name(line):
            version = fixed.get(name) or await newest_release(adapter, line, children)
            exact.append(f"{name}=={version}" if version else name)
    found = await _compiled(adapter, [wanted, *exact], pinned(under), children)
    lines, known = found.splitlines(), pinned(base).splitlines()
    changed = {package_name(line) for line in lines if line not in known}
    return "".join(f"{line}\n" for line in lines if package_name(line) in changed)


async def _compiled(
    adapter: Adapter, wanted: Sequence[str], preferred: str, children: Children
) -> str:
    folder = Path(mkdtemp(dir=children.scratch))
    (folder / "in.txt").write_text("\n".join(wanted), encoding="utf-8")
    (folder / "out.txt").write_text(preferred, encoding="utf-8")
    left_out = adapter.folder / "requirements.overrides.txt"
    await children.output(
        *(uv(), "pip", "compile", "in.txt", "--output-file", "out.txt", "--universal"),
        *(*_for_its_python(adapter), "--no-header", "--no-annotate"),
        *(("--override", left_out.resolve()) if left_out.exists() else ()),
        cwd=folder,
    )
    lines = read_text(folder / "out.txt").splitlines(keepends=True)
    return "".join(line for line in lines if _LEFT_OUT not in line)


async def newest_release(adapter: Adapter, requirement: str, children: Children) -> str | None:
    """Asks the resolver, which knows the user's index and skips releases that were withdrawn."""
    (children.scratch / "one.txt").write_text(requirement, encoding="utf-8")
    try:
        found = await children.output(
            *(uv(), "pip", "compile", "one.txt", "--no-deps", "--no-header"),
            *_for_its_python(adapter),
            cwd=children.scratch,
        )
    except subprocess.CalledProcessError:
        return None
    return next((version for _, version in _PIN.findall(found)), None)


def _for_its_python(adapter: Adapter) -> tuple[str, ...]:
    """Resolves for the oldest that it supports. Given no interpreter, uv would fetch that one."""
    match = re.search(r"(?:>=|==|~=)\s*(3\.\d+)", adapter.python)
    return "--python", sys.executable, "--python-version", match[1] if match else "3.10"


def direct(adapter: Adapter) -> str:
    files = [adapter.folder / f"{stem}.in" for stem in _stems(adapter)]
    if files[0].exists():
        return "\n".join(map(read_text, files))
    return re.sub(r"==[^\s;]+", "", pinned(adapter))
