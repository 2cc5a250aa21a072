"""pytest's entry point. It stands aside in a project that has an `arena` package of its own."""

from importlib.machinery import PathFinder
from pathlib import Path

_found = (PathFinder.find_spec("arena", folders) for folders in (None, [".", "src"]))
_origins = (Path(spec.origin) for spec in _found if spec and spec.origin)
if all(origin.with_name("pytest_plugin.py").is_file() for origin in _origins):
    pytest_plugins = ["arena.pytest_plugin"]
