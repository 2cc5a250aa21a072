"""An adapter's pinned requirements, and the same with some versions moved."""

import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from arena.files import write_atomically
from arena.load.text import read_text
from arena.model import Adapter
from arena.processes import Children
from arena.runtimes.requirements import LATEST, package_name, with_layers

_PIN = re.compile(r"^([\w.-]+)(?:\[.*?\])?==([^\s;]+)", re.MULTILINE)
_LEFT_OUT = "sys_platform == 'never'"  # how requirements.overrides.txt drops a package


def uv() -> str:
    from uv import find_uv_bin

    return find_uv_bin()


def pinned(adapter: Adapter) -> str:
    """The text of requirements.txt, with the pins of the adapter's layers in it."""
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


def _stems(adapter: Adapter) -> list[str]:
    return ["requirements", *(f"requirements.{layer}" for layer in adapter.layers)]


def check(adapter: Adapter) -> None:
    """Accepts any pins, since the worker needs the standard library alone."""


def package_names(adapter: Adapter) -> set[str]:
    return (set(map(package_name, pinned(adapter).splitlines())) - {""}) | direct_names(adapter)


def direct_names(adapter: Adapter) -> set[str]:
    return set(map(package_name, direct(adapter).splitlines())) - {""}


def versions(adapter: Adapter) -> dict[str, str]:
    return versions_in(pinned(adapter))


def versions_in(requirements: str) -> dict[str, str]:
    return dict(_PIN.findall(requirements))


async def pin_newest(adapter: Adapter, children: Children) -> None:
    write_atomically(
        adapter.folder / "requirements.txt", await resolve(adapter, [LATEST], children)
    )
    await pin_layers(adapter, children)


async def pin_layers(adapter: Adapter, children: Children) -> None:
    """Pins each layer on top of those before it, so that a run may ask for any of them together."""
    layers = with_layers(adapter).layers
    for count, layer in enumerate(layers, 1):
        added = await _resolve_last_layer(with_layers(adapter, layers[:count]), children)
        write_atomically(adapter.folder / f"requirements.{layer}.txt", added)


async def resolve(adapter: Adapter, overrides: Sequence[str], children: Children) -> str:
    """New pins. A package that no override names keeps its version, unless one is "latest"."""
    wanted = [direct(adapter), *(override for override in overrides if override != LATEST)]
    return await _compiled(
        adapter, wanted, "" if LATEST in overrides else pinned(adapter), children
    )


async def _resolve_last_layer(adapter: Adapter, children: Children) -> str:
    """The pins that the adapter's last layer adds, and those under it that it has to move.

    The layer's own packages are fixed at their newest first. Otherwise the resolver would keep
    the pins under it, and choose years-old releases that fit them.
    """
    base, under = replace(adapter, layers=()), replace(adapter, layers=adapter.layers[:-1])
    own = read_text(adapter.folder / f"{_stems(adapter)[-1]}.in")
    wanted, fixed = f"{own}\n{direct(base)}", versions(under)
    exact = []
    for line in (*own.splitlines(), adapter.package or ""):
        if name := package_name(line):
            version = fixed.get(name) or await _newest_allowed(adapter, line, children)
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
        *(*for_oldest_python(adapter), "--no-header", "--no-annotate"),
        *(("--override", left_out.resolve()) if left_out.exists() else ()),
        cwd=folder,
    )
    lines = read_text(folder / "out.txt").splitlines(keepends=True)
    return "".join(line for line in lines if _LEFT_OUT not in line)


async def _newest_allowed(adapter: Adapter, requirement: str, children: Children) -> str | None:
    """The newest version that meets a requirement, or None if the resolver finds none."""
    (children.scratch / "one.txt").write_text(requirement, encoding="utf-8")
    try:
        found = await children.output(
            *(uv(), "pip", "compile", "one.txt", "--no-deps", "--no-header"),
            *for_oldest_python(adapter),
            cwd=children.scratch,
        )
    except subprocess.CalledProcessError:
        return None
    return next((version for _, version in _PIN.findall(found)), None)


def for_oldest_python(adapter: Adapter) -> tuple[str, ...]:
    """uv's flags for the oldest Python that the adapter supports, with no download of that."""
    match = re.search(r"(?:>=|==|~=)\s*(3\.\d+)", adapter.python)
    return "--python", sys.executable, "--python-version", match[1] if match else "3.10"


def direct(adapter: Adapter) -> str:
    """The requirements that the adapter itself asks for."""
    files = [adapter.folder / f"{stem}.in" for stem in _stems(adapter)]
    if files[0].exists():
        return "\n".join(map(read_text, files))
    return re.sub(r"==[^\s;]+", "", pinned(adapter))
