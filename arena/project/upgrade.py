"""The project with other versions of some packages. Its own environment stays as it is."""

import json
import os
import re
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import distributions
from pathlib import Path

from arena.errors import InputError, Problem, StoppedError
from arena.load.requirements import read_requirements
from arena.load.text import parse_json, read_text
from arena.model import Adapter, Json
from arena.processes import Children, with_children
from arena.project.layout import Project, python_path
from arena.runtimes.environment import Environment, InstallError, cached
from arena.runtimes.node.npm import npm
from arena.runtimes.node.pins import LOCK, PACKAGE
from arena.runtimes.python import pins
from arena.runtimes.python.interpreters import Interpreter
from arena.runtimes.requirements import LATEST, package_name

_IN_THE_CACHE = Adapter("upgrade", Path(), ())


@dataclass(frozen=True)
class Upgraded:
    project: Project
    moved: Mapping[str, tuple[str, str]]  # each package's version before ("" for none), and after


def installed(project: Project) -> set[str]:
    """The names of the packages that `upgraded` can move."""
    python = project.interpreter
    return {*(python.packages if python else ()), *map(package_name, _manifests(project))}


def upgraded(project: Project, overrides: Sequence[str], frameworks: Collection[str]) -> Upgraded:
    """The project under the values of `--with`, of which "latest" moves the `frameworks`."""
    wanted = {package_name(name): name for name in frameworks if LATEST in overrides}
    wanted |= {package_name(each): each.strip() for each in overrides if each != LATEST}
    try:
        return with_children(lambda children: _upgraded(project, wanted, children))
    except subprocess.CalledProcessError as error:
        cause = str(InstallError.of(_IN_THE_CACHE, error.stderr)).partition(": ")[2]
        what = " ".join(cause.removeprefix("error: ").split())
        fix = "name a release that exists, and that this project can install."
        raise StoppedError(Problem(what, fix, f"--with {' '.join(overrides)}")) from None


async def _upgraded(project: Project, wanted: Mapping[str, str], children: Children) -> Upgraded:
    python, manifests = project.interpreter, _manifests(project)
    moved: dict[str, tuple[str, str]] = {}
    if python and (specs := [spec for name, spec in wanted.items() if name in python.packages]):
        found = await _in_python(project, python, specs, children)
        moved |= {
            name: (python.packages.get(name, ""), new) for name, new in found.packages.items()
        }
        # What is first on the path hides the installed release, in a script such as pytest too.
        own = project.settings.env.get("PYTHONPATH")
        path = os.pathsep.join(map(str, (found.folder, *([own] if own else python_path()))))
        env = {**project.settings.env, "PYTHONPATH": path}
        project = replace(project, settings=replace(project.settings, env=env))
    names = [name for name in manifests if package_name(name) in wanted]
    if asked := {name: wanted[package_name(name)][len(name) :].lstrip("=@") for name in names}:
        found = await _in_node(project, manifests, asked, children)
        moved |= {name: (manifests[name]["version"], found.packages[name]) for name in asked}
        project = replace(project, node_modules=found.folder)
    return Upgraded(project, {name: pair for name, pair in moved.items() if pair[0] != pair[1]})


async def _in_python(
    project: Project, python: Interpreter, specs: Sequence[str], children: Children
) -> Environment:
    """A folder with those packages, and with each other one that they need in another version."""
    names = set(map(package_name, specs))
    needs = [*specs, *(each for each in _extras(project, python) if package_name(each) in names)]
    kept = (
        f"{n}=={version}" for n, version in python.packages.items() if n not in names and version
    )
    (children.scratch / "in.txt").write_text("\n".join(needs), encoding="utf-8")
    (out := children.scratch / "out.txt").write_text("\n".join(kept), encoding="utf-8")
    for_it = ("--python", python.program)
    resolve = ("pip", "compile", "in.txt", "-o", out, "--no-header", "--no-annotate", *for_it)
    await children.output(pins.uv(), *resolve, cwd=children.scratch)
    lines = {package_name(line): line for line in read_text(out).splitlines()}
    versions = {name: line.partition("==")[2] or line for name, line in lines.items() if name}
    changed = {name: new for name, new in versions.items() if new != python.packages.get(name)}

    async def build(folder: Path) -> Environment:
        (target := folder / "site-packages").mkdir(parents=True)
        if changed:
            install = ("pip", "install", "--no-deps", "--target", target, *for_it)
            await children.output(pins.uv(), *install, *map(lines.__getitem__, changed), cwd=folder)
        return Environment(python.program, python.version, changed, str(target))

    recipe = "\n".join([python.program, python.version, *map(lines.__getitem__, changed)])
    return await cached(_IN_THE_CACHE, recipe, specs, build)


def _extras(project: Project, python: Interpreter) -> Iterator[str]:
    """Each `package[extra]` that the project or one of its packages asks for."""
    declared = (project.settings.project or {}).get("project", {}).get("dependencies", ())
    needs = [*declared, *read_requirements(project.root / "requirements.txt")]
    needs += (need for each in distributions(path=[*python.sites]) for need in each.requires or ())
    for need in needs:
        if (match := re.match(r"[\w.-]+\[.*?\]", need)) and not re.search(r";.*\bextra\b", need):
            yield match[0]


def _manifests(project: Project) -> dict[str, Json]:
    """The package.json of each package at the top of the project's node_modules, by its name."""
    top, found = project.root / "node_modules", {}
    for file in (*top.glob(f"[!.]*/{PACKAGE}"), *top.glob(f"@*/*/{PACKAGE}")):
        with suppress(InputError):
            manifest = parse_json(read_text(file), file)
            is_a_release = "node_modules" in file.resolve().parts  # and no member of a workspace
            if is_a_release and isinstance(manifest, dict) and "version" in manifest:
                found[file.parent.relative_to(top).as_posix()] = manifest
    return found


async def _in_node(
    project: Project, manifests: Mapping[str, Json], asked: Mapping[str, str], children: Children
) -> Environment:
    """A node_modules of links: to a new install of those and their peers, or to the project's."""
    names = list(asked)
    for name in names:  # grows. A package and its peer must share one copy of that
        peers = manifests[name].get("peerDependencies", ())
        names += (
            other
            for other, manifest in manifests.items()
            if other not in names
            and (other in peers or name in manifest.get("peerDependencies", ()))
        )
    needs = {
        name: f"npm:{manifests[name].get('name')}@{manifests[name]['version']}" for name in names
    }
    needs = {name: spec.removeprefix(f"npm:{name}@") for name, spec in needs.items()}
    (plan := children.scratch / "plan").mkdir()
    (plan / PACKAGE).write_text(json.dumps({"dependencies": needs}), encoding="utf-8")
    if (project.root / LOCK).is_file():
        (plan / LOCK).write_bytes((project.root / LOCK).read_bytes())
    specs = [f"{name}@{version or 'latest'}" for name, version in asked.items()]
    await npm(children, plan, "install", "--package-lock-only", "--force", *specs)
    top = project.root / "node_modules"
    entries = [each.relative_to(top) for each in (*top.glob("[!@]*"), *top.glob("@*/*"))]

    async def build(folder: Path) -> Environment:
        (fresh := folder / "installed").mkdir(parents=True)
        for name in (PACKAGE, LOCK):
            (fresh / name).write_bytes((plan / name).read_bytes())
        await npm(children, fresh, "install", "--force")
        for entry in entries:
            (link := folder / "node_modules" / entry).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to((fresh / "node_modules" if entry.as_posix() in names else top) / entry)
        files = {name: fresh / "node_modules" / name / PACKAGE for name in asked}
        versions = {name: parse_json(read_text(f), f)["version"] for name, f in files.items()}
        return Environment(str(fresh), "", versions, str(folder / "node_modules"))

    recipe = json.dumps([str(top), sorted(map(str, entries)), specs, read_text(plan / LOCK)])
    return await cached(_IN_THE_CACHE, recipe, specs, build)
