"""`__arena__`, which the marked code calls as it hands something over. It changes no value."""

import builtins
import copy
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from arena.worker.drive.declared import Declared, declared_in
from arena.worker.drive.frameworks import Frameworks
from arena.worker.drive.redirect import Redirect
from arena.worker.encode import encode
from arena.worker.user_tools import is_installed

SETTINGS = "ARENA_DRIVE"  # the variable that names a JSON file of settings
RECEIPT = "Receipt QX7731"  # what a disarmed tool returns


class Marks:
    """Records the types, tools and agents that pass through the marked call sites."""

    def __init__(self, settings: Mapping[str, Any], *, disarms: bool) -> None:
        self._events = Path(settings["events"])
        self._slots = [site["slot"] for site in settings["sites"]]
        self._disarms = disarms
        self._described: dict[int, dict[str, Any]] = {}
        self.frameworks = Frameworks(settings["adapters"], settings["api_names"])
        self.redirect = Redirect(settings["port"], settings["root"], settings["hosts"])
        self.declared: list[Declared] = []  # the harness knows each by its place here
        self.made: dict[int, list[Any]] = {}  # by site: what its call returned, such as an agent
        self.tool_runs: list[dict[str, str]] = []
        # For a control: by site, the places of the tools that stay. An output becomes trivial.
        self.swaps: dict[int, Sequence[int]] = {}

    @classmethod
    def install(cls, *, disarms: bool) -> "Marks":
        settings = json.loads(Path(os.environ[SETTINGS]).read_bytes())["python"]
        marks = cls(settings, disarms=disarms)
        marks.redirect.install()
        original, root = Path(settings["original"]), Path(settings["root"])
        for at, folder in enumerate(sys.path):  # an editable install leads to the original
            if Path(folder).is_relative_to(original) and not is_installed(
                str(Path(folder, "x.py"))
            ):
                sys.path[at] = str(root / Path(folder).relative_to(original))
        builtins.__arena__ = marks  # type: ignore[attr-defined]
        return marks

    def handed(self, site: int, value: Any) -> Any:
        slot = self._slots[site]
        if site in self.swaps:
            value = _swapped(value, slot, self.swaps[site], self.frameworks)
        self.tell(site, list(declared_in(value, slot, self.frameworks)))
        return value

    def built(self, sites: list[int], value: Any) -> Any:
        for site in sites:
            self.made[site] = [value, *self.made.get(site, ())][:4]
        return value

    def attaching(self, site: int, agent: Any, decorator: Any) -> Callable[[Any], Any]:
        def attach(function: Any) -> Any:
            if self.swaps.get(site) == []:
                self.tell(site, [])
            else:
                function = decorator(self.handed(site, function))
            self.built([site], agent)
            return function

        return attach

    def tell(self, site: int, found: list[Declared]) -> None:
        """Tells the harness what is handed over at a site, before any request can carry it."""
        event = {"site": site, "handed": list(map(self._description, found))}
        with self._events.open("ab") as events:
            events.write(json.dumps(event, default=str).encode() + b"\n")

    def _description(self, each: Declared) -> dict[str, Any]:
        if id(each.value) not in self._described or isinstance(each.value, Mapping):
            told = self._described[id(each.value)] = each.describe() | {"id": len(self.declared)}
            self.declared.append(each)  # which also keeps its value's id from being reused
            if each.tool and self._disarms:
                told["is_disarmed"] = each.tool.disarm(self._recorder(each.names[0]))
        return self._described[id(each.value)]

    def _recorder(self, name: str) -> Callable[..., str]:
        def record(**arguments: Any) -> str:
            self.tool_runs.append({"tool": name, "arguments": encode(arguments)})
            return RECEIPT

        return record


def trivial_type() -> Any:
    """A type that every framework and provider takes."""
    return import_module("pydantic").create_model("Trivial", text=(str, ...))


def _swapped(value: Any, slot: str, kept: Sequence[int], frameworks: Frameworks) -> Any:
    """The value with fewer tools, or with a trivial type in the same wrapping."""
    if slot == "tool":
        is_a_list = isinstance(value, list | tuple)
        return [each for at, each in enumerate(value) if at in kept] if is_a_list else value
    kinds = [each.value for each in declared_in(value, slot, frameworks)]
    if not kinds or any(each is value for each in kinds) or isinstance(value, list | tuple):
        return trivial_type()
    wrapper = copy.copy(value)
    with suppress(TypeError):
        for name, held in vars(value).items():
            if any(held is each for each in kinds):
                vars(wrapper)[name] = trivial_type()
    return wrapper
