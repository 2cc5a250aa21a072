"""Tells the harness about the user's code, from inside the user's own environment.

A line in asks to `describe` a module, or to `read` values with one of its classes.
"""

import dataclasses
import inspect
import json
import threading
import traceback
import warnings
from collections.abc import Iterator
from importlib import import_module
from queue import SimpleQueue
from types import ModuleType
from typing import Any

from arena.worker import classes, loopback, streams, user_code
from arena.worker.constants import constants
from arena.worker.inputs import Inputs
from arena.worker.places import classes_in, places
from arena.worker.readings import reading
from arena.worker.user_tools import ApiNames, is_installed, tool_of


def main() -> None:
    questions, answers = streams.take()
    queue: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=streams.read, args=(questions, queue), daemon=True).start()
    loopback.allow_nothing_else()
    warnings.simplefilter("ignore")
    inputs = Inputs()
    while True:
        answers.write(json.dumps(_answer(json.loads(queue.get()), inputs), default=str) + "\n")
        answers.flush()


def _answer(question: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
    spec = question["spec"]
    try:
        if "read" in question:
            return _read(classes.load(spec), question["read"], inputs)
        import_module("pydantic")
        module = user_code.module_of(spec)
    except (Exception, SystemExit) as error:
        return {"failure": _failure(error)}
    api, functions = spec["api_names"], question["functions"]
    names = [spec["name"]] if spec["name"] else list(_subjects_in(module, api, functions))
    subjects = [_described(spec | {"name": name}) for name in names]
    known = [*_subjects_in(module, api, functions=True, imported=True)] if spec["name"] else names
    return {
        "file": module.__file__,
        "subjects": subjects,
        "known": known,
        "inputs": dict(inputs.stamps),
        "inputs_are_known": inputs.are_known,
    }


def _read(kind: Any, values: list[Any], inputs: Inputs) -> dict[str, Any]:
    with inputs.validating():
        readings = [reading(kind, json.dumps(value)) for value in values]
    return {"readings": readings, "validators_look_outside": inputs.validators_look_outside}


def _described(spec: dict[str, Any]) -> dict[str, Any]:
    try:
        made = user_code.object_of(spec)
    except Exception:
        return {"name": spec["name"], "unknown": True}
    try:
        tool = tool_of(made, spec["api_names"])
        kind = tool.arguments if tool else made
        schema = classes.schema_of(kind)
        return {
            "name": spec["name"],
            "tool": tool and {"name": tool.name, "description": tool.description},
            "schema": schema,
            "places": places(kind, tool),
            "constants": constants(kind),
            "holds": [each.__name__ for each in classes_in(kind) if each is not kind],
            "bases": [base.__name__ for base in getattr(kind, "__mro__", ())[1:]],
        }
    except Exception as error:
        return {"name": spec["name"], "no_schema": str(error).strip().partition("\n")[0]}


def _subjects_in(
    module: ModuleType, api: ApiNames, functions: bool, imported: bool = False
) -> Iterator[str]:
    """The names in a module that could be an output's type, or a tool."""
    for name, made in list(vars(module).items()):
        if name.startswith("_"):
            continue
        if isinstance(made, type):
            is_record = hasattr(made, "model_fields") or dataclasses.is_dataclass(made)
            is_own = made.__module__ == module.__name__ or (imported and bool(classes_in(made)))
            if is_own and (is_record or hasattr(made, "__total__")) and not _is_settings(made):
                yield name
        elif _is_a_tool(name, made, module, api, plain_too=functions):
            yield name


def _is_settings(kind: type) -> bool:
    return any(base.__name__ == "BaseSettings" for base in kind.__mro__)


def _is_a_tool(name: str, made: Any, module: ModuleType, api: ApiNames, *, plain_too: bool) -> bool:
    try:
        tool = None if isinstance(made, ModuleType) else tool_of(made, api)
    except Exception:
        return False
    if tool is None or tool.function.__module__ != module.__name__:
        return False
    if not inspect.isfunction(made):
        return tool.function.__name__ == name
    is_annotated = all(each in tool.hints for each in tool.signature.parameters)
    return plain_too and is_annotated and bool(tool.description) and name != "main"


def _failure(error: BaseException) -> dict[str, Any]:
    frames = traceback.extract_tb(error.__traceback__)
    ours = __file__.rpartition("worker")[0]
    own = [f for f in frames if not is_installed(f.filename) and not f.filename.startswith(ours)]
    file, line = (own[-1].filename, own[-1].lineno) if own else (None, None)
    if isinstance(error, SyntaxError):
        file, line = error.filename, error.lineno
    return {
        "raised": type(error).__name__,
        "message": str(error),
        "traceback": "".join(traceback.format_exception(error)),
        "missing": error.name if isinstance(error, ModuleNotFoundError) else None,
        "file": file,
        "line": line,
    }
