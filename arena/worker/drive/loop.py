"""Takes the harness's orders: a line of JSON in, and a line out. See `arena.calls.driver`."""

import gc
import json
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from arena.worker import loopback, streams
from arena.worker.constants import constants
from arena.worker.drive import steps
from arena.worker.drive.contained import Contained
from arena.worker.drive.marks import Marks
from arena.worker.drive.modules import Modules
from arena.worker.drive.stand_ins import StandIns
from arena.worker.inputs import Inputs
from arena.worker.readings import reading

OrderFields = dict[str, Any]  # of an order or its answer


def main() -> None:
    orders, answers = streams.take()
    queue: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=streams.read, args=(orders, queue), daemon=True).start()
    loopback.allow_nothing_else()  # all that there is under --unconfined, and a quick refusal
    driven = _Driven(Path.cwd())
    while True:
        order = json.loads(queue.get())
        answers.write(json.dumps(getattr(driven, order["do"])(order), default=str) + "\n")
        answers.flush()


class _Driven:
    """The project's running code. Each public method is an order, and steps go by number."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._marks = Marks.install(disarms=True)
        self._stand_ins = StandIns(self._marks.frameworks)
        self._modules = Modules(root, self._stand_ins)
        self._contained = Contained(root)
        self._steps: list[steps.Action] = []
        self._module: Any = None
        # What imports have built. What a step adds to that ends with its start.
        self._at_import: dict[int, Any] = {}
        self._inputs = Inputs(project=root)

    def forget(self, order: OrderFields) -> OrderFields:
        """Starts afresh, perhaps with a shortcut to a line, or with a control at a site."""
        self._modules.forget(order["variables"])
        self._modules.shortcut = order["shortcut"]
        self._at_import = {}
        self._marks.swaps = dict(order["swaps"])
        self._stand_ins.assumed.clear()
        for reset in self._marks.frameworks.hooks("reset"):
            reset()
        return {}

    def load(self, order: OrderFields) -> OrderFields:
        """Imports a start's module. The answer has the `step` that runs the start."""
        start, stand_ins = order["start"], self._stand_ins
        stand_ins.model, stand_ins.wanted = order["model"], set(order["wanted"])
        if not self._modules.shortcut:
            stand_ins.assumed.clear()
        self._marks.made = dict(self._at_import)
        step: steps.Action = lambda: self._modules.load(start, again=True) and None  # noqa: E731

        def load() -> None:
            nonlocal step
            self._module = None
            self._module = self._modules.load(start | {"is_main": False})
            if start["name"]:
                step = steps.starting(self._module, start, stand_ins)

        gc.disable()  # what an import makes lives on, so no collection need look at it
        result = self._run(load, order)
        gc.freeze()  # which also leaves `within_reach` only what the steps make
        gc.enable()
        self._at_import = dict(self._marks.made)
        return result | {"step": self._add(step)}

    def run(self, order: OrderFields) -> OrderFields:
        return self._run(self._steps[order["step"]], order)

    def further(self, order: OrderFields) -> OrderFields:
        """The steps that the last ones have made possible: functions to `call`, agents to `ask`."""
        made = self._marks.made.get(order["site"], [])
        held = [*made, *(vars(self._module).values() if self._module else ())]
        found = steps.within_reach(self._root, order["inner"], held, self._stand_ins)
        asking = steps.asking(self._marks, order["site"], self._stand_ins)
        calls = {name: self._add(step) for name, step in found}
        return {"call": calls, "ask": list(map(self._add, asking))}

    def adapt(self, order: OrderFields) -> OrderFields:
        """The `step` that sends a subject through an adapter, or the `exception` in its way."""
        made: list[int] = []

        def prepare() -> None:
            value = None
            if where := order.get("written"):
                value = eval(where["expression"], vars(self._modules.load(where)))  # their words
            elif (at := order.get("handed")) is not None:
                value = self._marks.declared[at].value
            made.append(self._add(steps.through_an_adapter(order, value, self._marks)))

        return self._run(prepare, order) | {"step": made[0] if made else None}

    def read(self, order: OrderFields) -> OrderFields:
        """What a class that was handed over makes of each value."""
        kind = self._marks.declared[order["handed"]].kind
        readings = [reading(kind, json.dumps(value)) for value in order["values"]]
        return {"readings": readings, "constants": constants(kind)}

    def inputs(self, order: OrderFields) -> OrderFields:
        """The name of each input so far, and whether those are known to be all."""
        return {"names": sorted(self._inputs.stamps), "are_known": self._inputs.are_known}

    def _add(self, step: steps.Action) -> int:
        self._steps.append(step)
        return len(self._steps) - 1

    def _run(self, step: steps.Action, order: OrderFields) -> OrderFields:
        marks = self._marks
        self._stand_ins.run += 1
        marks.tool_runs.clear()
        marks.redirect.requests_left = order["most_requests"]
        result = self._contained.run(step, order["seconds"])
        return result | {"tool_runs": marks.tool_runs, "assumed": sorted(self._stand_ins.assumed)}
