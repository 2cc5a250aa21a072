"""The ways to make the project's code send a request. Each can be run any number of times."""

import gc
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from arena.worker.drive.declared import declared_in
from arena.worker.drive.marks import Marks, trivial_type
from arena.worker.drive.stand_ins import StandIns
from arena.worker.task import Task

Action = Callable[[], Any]
StartFields = Mapping[
    str, Any
]  # a function's `file`, its first `line`, and its dotted `name` there


def starting(module: ModuleType, start: StartFields, stand_ins: StandIns) -> Action:
    """Calls a function, makes an object, or calls a method of an object that it makes first."""
    *holders, name = start["name"].split(".")
    holder: Any = reduce(getattr, holders, module)
    if name == "__init__":
        return lambda: stand_ins.call(holder)
    found = inspect.getattr_static(holder, name)
    if not holders or isinstance(found, staticmethod | classmethod):
        return lambda: stand_ins.call(_function_in(getattr(holder, name)))
    made: list[Any] = []

    def call_the_method() -> Any:
        if not made:
            make = stand_ins.instance if inspect.isabstract(holder) else stand_ins.call
            made.append(make(holder))
        method = getattr(made[0], name)
        return method if not inspect.isroutine(found) else stand_ins.call(method)

    return call_the_method


def _function_in(decorated: Any) -> Any:
    """The user's function inside a command or a task, which cannot itself take stand-ins."""
    if inspect.isroutine(decorated):
        return decorated
    held = (getattr(decorated, name, None) for name in ("callback", "__wrapped__", "func", "fn"))
    return next(filter(callable, held), decorated)


def within_reach(
    root: Path, starts: Sequence[StartFields], held: Sequence[Any], stand_ins: StandIns
) -> Iterator[tuple[str, Action]]:
    """A call of each of `starts` whose closure or object the last steps have made."""
    objects = [*held, *gc.get_objects()]
    for start in starts:
        file, (*holders, name) = str(root / start["file"]), start["name"].split(".")
        for each in objects:
            kind = type(each)
            if kind is FunctionType and "<locals>" in each.__qualname__:
                code = each.__code__
                if (code.co_filename, code.co_firstlineno) == (file, start["line"]):
                    yield start["name"], partial(stand_ins.call, each)
                    break
            elif holders and name != "__init__" and _is_a(kind, holders[-1], file):
                yield start["name"], partial(_call_a_method, each, name, stand_ins)
                break


def _is_a(kind: type, name: str, file: str) -> bool:
    named = (base for base in inspect.getmro(kind) if base.__name__ == name)
    return any(getattr(sys.modules.get(b.__module__), "__file__", "") == file for b in named)


def _call_a_method(receiver: Any, name: str, stand_ins: StandIns) -> Any:
    return stand_ins.call(getattr(receiver, name))


def asking(marks: Marks, site: int, stand_ins: StandIns) -> Iterator[Action]:
    """Puts a question to the agent or the chain that the site's call has built."""
    for made in marks.made.get(site, ()):
        if ask := marks.frameworks.first("asker", made):
            yield partial(ask, made, stand_ins)


def through_an_adapter(order: Mapping[str, Any], value: Any, marks: Marks) -> Action:
    """Sends a type or a tool through an entry. With `value` None, a trivial one goes instead."""
    call = getattr(marks.frameworks.load(order["adapter"], "adapter.py"), order["task"]["call"])
    if value is None:
        value = trivial_type() if order["slot"] == "output" else _trivial_tool()
    (declared, *_) = declared_in(value, order["slot"], marks.frameworks)
    task = dict(order["task"])
    spec = {"name": declared.names[0], "object": declared.value if declared.tool else declared.kind}
    spec["api_names"] = marks.frameworks.api
    schema = declared.describe()["schema"]
    form = task["class"] if order["slot"] == "output" else task["tools"][0]["class"]
    if form and spec["object"] is None:
        raise TypeError("the entry takes a class, and the code has a schema")
    if order["slot"] == "output":
        task |= {"class": spec, "schema": schema}
    else:
        about = declared.tool.description if declared.tool else ""
        own = {"name": spec["name"], "description": about or "A tool.", "schema": schema}
        task["tools"] = [task["tools"][0] | own | {"class": spec}]

    def send() -> Any:
        marks.tell(order["site"], [declared])
        return call(Task(task, marks.tool_runs))

    return send


def _trivial_tool() -> Any:
    def trivial(text: str) -> str:
        """Takes a text.

        Args:
            text: Any text.
        """
        return text

    return trivial
