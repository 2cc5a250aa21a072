"""Loads what the user wrote, as their own project would import it."""

import importlib
import importlib.util
import json
import os
import site
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from arena.worker.user_tools import is_installed

COPY_VARIABLE = "ARENA_COPY"  # a project's folder, and the copy of it to load from, as JSON

_loaded: dict[str, ModuleType | BaseException] = {}
_objects: dict[tuple[str, str], Any] = {}


def object_of(spec: Mapping[str, Any]) -> Any:
    """The object that an `arena.model.UserCode` names. Raises what its import raised."""
    key = (spec["file"], spec["name"])
    if key not in _objects:
        _objects[key] = eval(spec["name"], vars(module_of(spec)))  # the user's own words
    return _objects[key]


def module_of(spec: Mapping[str, Any]) -> ModuleType:
    key = spec["file"] or spec["module"]
    if key not in _loaded:
        spec = _in_the_copy(spec)
        try:
            with _as_in_the_project(spec):
                _give_up_our_name(list(spec["paths"]))
                _loaded[key] = _imported(spec["module"], spec["file"])
        except (Exception, SystemExit) as error:  # kept, since a second try would cost as much
            _loaded[key] = error
    if isinstance(found := _loaded[key], BaseException):
        raise found
    return found


def import_file(name: str, path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _in_the_copy(spec: Mapping[str, Any]) -> Mapping[str, Any]:
    if COPY_VARIABLE not in os.environ:
        return spec
    root, copy = json.loads(os.environ[COPY_VARIABLE])

    def moved(path: str) -> str:
        is_copied = Path(path).is_relative_to(root) and not is_installed(path + os.sep)
        return str(copy / Path(path).relative_to(root)) if is_copied else path

    sys.path[:] = map(moved, sys.path)  # for a project that is installed as editable
    paths = list(map(moved, spec["paths"]))
    return {**spec, "file": moved(spec["file"]), "folder": moved(spec["folder"]), "paths": paths}


def _imported(name: str, file: str) -> ModuleType:
    """Imports by name, unless that finds another file, as for the user's own `agents.py`."""
    top, path = name.partition(".")[0], Path(file)
    if "." in path.stem and "." in name:  # no import finds `v1.2.py`, but it may import its peers
        parent, _, last = name.rpartition(".")
        package = _imported(parent, str(path.with_name("__init__.py")))
        return import_file(f"{package.__name__}.{last}", path)
    if not file or (top and _is_found_by_name(top, path)):
        return importlib.import_module(name)
    if "." not in name:
        return import_file(f"user_{name}", path)
    if f"user_{top}" not in sys.modules:
        sys.modules[f"user_{top}"] = stand_in = ModuleType(f"user_{top}")
        stand_in.__path__ = [str(path.parents[name.count(".") - (path.stem != "__init__")])]
    return importlib.import_module(f"user_{name}")


def _give_up_our_name(folders: list[str]) -> None:
    """Lets a project's own `arena` have that name. The worker's modules stay loaded."""
    found = PathFinder.find_spec("arena", folders)
    if not (found and found.origin) or Path(found.origin).parent == Path(__file__).parents[1]:
        return
    if sys.modules["arena"].__file__ != found.origin:
        import_file("arena", Path(found.origin))


def _is_found_by_name(top: str, file: Path) -> bool:
    try:
        found = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return False
    places = [*(found.submodule_search_locations or ()), found.origin] if found else []
    return any(Path(place).resolve() in (file, *file.parents) for place in places if place)


@contextmanager
def _as_in_the_project(spec: Mapping[str, Any]) -> Iterator[None]:
    """Enters the project. Its folders go last, so that they never shadow the framework."""
    sys.path += [folder for folder in spec["paths"] if folder not in sys.path]
    for folder in spec["sites"]:
        if folder not in sys.path:
            site.addsitedir(folder)
    here, arguments, writes_none = Path.cwd(), sys.argv, sys.dont_write_bytecode
    added = {name: value for name, value in spec["env"].items() if name not in os.environ}
    os.environ.update(added)
    os.chdir(spec["folder"] or here)
    sys.argv, sys.dont_write_bytecode = [spec["file"]], True
    try:
        yield
    finally:
        os.chdir(here)
        sys.argv, sys.dont_write_bytecode = arguments, writes_none
        for name in added:
            os.environ.pop(name, None)
