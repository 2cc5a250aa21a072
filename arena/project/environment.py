"""Finds the environment that a project's own tools made, or the command that would make one."""

import base64
import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path, user_config_path

from arena.errors import InputError
from arena.load.requirements import read_requirements
from arena.load.text import parse_toml, read_text
from arena.model import Json
from arena.processes.scratch import is_an_environment
from arena.project.settings import MANIFEST
from arena.runtimes.python.interpreters import Interpreter, interpreter_at

CONDA_FILES = ("environment.yml", "environment.yaml")
_USUAL_NAMES = (".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default")
_ARENA_ITSELF = "framework-arena"


def find(root: Path) -> Interpreter | None:
    """The interpreter of the project at `root`. None where it has no environment."""
    if _setting(root / MANIFEST, "project", "name") == _ARENA_ITSELF:
        return None  # a clone of arena, whose environment is for its own tests
    folder = next(filter(is_an_environment, _candidates(root)), None)
    return interpreter_at(folder) if folder else _with_its_dependencies(root)


def command(root: Path) -> str:
    """The shell command that makes an environment which `find` then finds."""
    if (_workspace(root) / "uv.lock").is_file():
        return "uv sync"
    if _uses_poetry(root):
        return "poetry install"
    if (root / "pdm.lock").is_file():
        return "pdm install"
    if (root / "Pipfile").is_file():
        return "PIPENV_VENV_IN_PROJECT=1 pipenv install"
    if file := _conda_file(root):
        return f"conda env create -f {file.name}" + ("" if _conda_name(file) else " -p .conda")
    if _setting(root / MANIFEST, "project", "dependencies"):
        return "uv sync"
    if (root / "requirements.txt").is_file():
        return "uv venv && uv pip install -r requirements.txt"
    if _setting(root / MANIFEST, "project") or (root / "setup.py").is_file():
        return "uv venv && uv pip install -e ."
    return "uv venv && uv pip install PACKAGES"


def _candidates(root: Path) -> Iterator[Path]:
    """The folders that may be its environment, the surest first."""
    workspace = _workspace(root)
    if named := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield workspace / named
    yield from (root / name for name in _USUAL_NAMES)
    yield workspace / ".venv"
    yield from _poetrys(root)
    yield from _condas(root)
    active = [os.environ.get("VIRTUAL_ENV")]
    if os.environ.get("CONDA_DEFAULT_ENV") != "base":  # which is active in every shell
        active.append(os.environ.get("CONDA_PREFIX"))
    # One that holds arena may be just for arena.
    yield from (Path(each) for each in active if each and Path(each) != Path(sys.prefix))
    if len(others := [each for each in root.glob("*") if is_an_environment(each)]) == 1:
        yield others[0]


def _workspace(root: Path) -> Path:
    """The root of the uv workspace of which the project is a member, or else its own."""
    for folder in root.parents:
        if table := _setting(folder / MANIFEST, "tool", "uv", "workspace"):
            members, excluded = (
                {
                    each.resolve()
                    for pattern in table.get(key, ())
                    for each in folder.glob(f"{pattern}/{MANIFEST}")
                }
                for key in ("members", "exclude")
            )
            return folder if root / MANIFEST in members - excluded else root
    return root


def _uses_poetry(root: Path) -> bool:
    return (root / "poetry.lock").is_file() or bool(_setting(root / MANIFEST, "tool", "poetry"))


def _poetrys(root: Path) -> Iterator[Path]:
    """Poetry's environments outside the project, named as its `generate_env_name` names them."""
    manifest = root / MANIFEST
    name = _setting(manifest, "project", "name") or _setting(manifest, "tool", "poetry", "name")
    name = re.sub(r"[-_.]+", "-", str(name or "non-package-mode")).lower()[:42]
    digest = hashlib.sha256(os.fsencode(os.path.normcase(root))).digest()
    stem = f"{name}-{base64.urlsafe_b64encode(digest).decode()[:8]}"
    cache = _poetry_setting(root, "cache-dir") or str(user_cache_path("pypoetry", appauthor=False))
    path = _poetry_setting(root, "virtualenvs", "path") or "{cache-dir}/virtualenvs"
    folder = root / Path(path.replace("{cache-dir}", cache)).expanduser()
    chosen = _setting(folder / "envs.toml", stem, "minor")  # by `poetry env use`
    found = folder.glob(f"{stem}-py{chosen or '*'}")
    yield from sorted(found, key=lambda each: each.stat().st_mtime, reverse=True)


def _poetry_setting(root: Path, *keys: str) -> str | None:
    usual = user_config_path("pypoetry", appauthor=False, roaming=True)
    files = (root / "poetry.toml", Path(os.environ.get("POETRY_CONFIG_DIR", usual), "config.toml"))
    variable = "_".join(("POETRY", *keys)).upper().replace("-", "_")
    values = (os.environ.get(variable), *(_setting(file, *keys) for file in files))
    return next((str(value) for value in values if value), None)


def _condas(root: Path) -> Iterator[Path]:
    """The conda environments that have the name which environment.yml gives."""
    if not (file := _conda_file(root)) or not (name := _conda_name(file)):
        return
    known = [os.environ.get("CONDA_PREFIX", "")]
    with suppress(InputError):  # conda and mamba both list there each one that they make
        known += read_text(Path.home() / ".conda/environments.txt").splitlines()
    yield from (Path(each) for each in known if Path(each).name == name)


def _conda_file(root: Path) -> Path | None:
    return next((root / name for name in CONDA_FILES if (root / name).is_file()), None)


def _conda_name(file: Path) -> str | None:
    named = re.search(r"""^name:[ \t]*["']?([^\s"'#]+)""", read_text(file), re.MULTILINE)
    return named[1] if named else None


def _with_its_dependencies(root: Path) -> Interpreter | None:
    """The PATH's Python or arena's, if it has all that the project needs, as in a container."""
    listed = _setting(root / MANIFEST, "project", "dependencies")
    listed = listed or read_requirements(root / "requirements.txt")
    needed = [
        each for each in listed if re.match(r"[\w.-]+\s*($|[\[(<>=!~@])", each) and ";" not in each
    ]
    if not needed:
        return None
    for program in filter(
        None, (shutil.which("python") or shutil.which("python3"), sys.executable)
    ):
        with suppress(InputError):
            if all(map((found := interpreter_at(program)).has, needed)):
                return found
    return None


def _setting(file: Path, *keys: str) -> Json:
    """A value in another tool's TOML file. None where there is none, or the file is not TOML."""
    try:
        value: Json = parse_toml(read_text(file), file)
    except InputError:
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
