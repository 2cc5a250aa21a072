"""What the caller holds at the end of a trial. In the tool slot, the caller is the tool's body."""

import json
import math
from dataclasses import dataclass

from arena import scorer
from arena.model import Call, Case, Evidence, Json, Schema, Trial

_UNREADABLE = object()


@dataclass(frozen=True)
class Received:
    """The value that the caller got."""

    value: Json
    is_text: bool = False

    @property
    def is_nothing(self) -> bool:
        return self.value is None or (isinstance(self.value, str) and not self.value.strip())

    def is_reply(self, answer: str | None) -> bool:
        """Whether it is this answer, byte for byte or as a lenient parser reads it."""
        if self.value == answer:
            return True
        value = leniently(self.value) if self.is_text else self.value
        return value is not _UNREADABLE and scorer.same(value, leniently(answer))


def tool_run(case: Case, seen: Evidence) -> Call | None:
    """The first run of the tool under test."""
    runs = seen.tool_runs if case.slot == "tool" else ()
    return next((run for run in runs if run.tool == case.tools[0].name), None)


def what_the_caller_got(trial: Trial, seen: Evidence, last_answer: str | None) -> Received | None:
    """The value that the caller or the tool got, or None if the call did not return."""
    case = trial.case
    if run := tool_run(case, seen):
        received = json.loads(run.arguments)
        if trial.entry.tools_in(case) in ("function", "class"):  # Python fills these in by itself
            received = without_defaults(received, leniently(last_answer), case.schema)
        return Received(received)
    if seen.value is None:
        return None
    value = json.loads(seen.value) if case.slot == "output" else None
    # An entry that promises an object and hands back text gets no help from the scorer's leniency.
    return Received(value, isinstance(value, str) and trial.entry.returns == "text")


def without_defaults(value: Json, said: Json, schema: Schema) -> Json:
    """The value, less each member that the model left out and that holds null or its default."""

    def strip(value: Json, said: Json, nodes: list[Json]) -> Json:
        nodes = _applicable(nodes, schema)
        if isinstance(value, list) and isinstance(said, list) and len(value) == len(said):
            items = [node.get("items") for node in nodes]
            return [strip(one, other, items) for one, other in zip(value, said, strict=True)]
        if not isinstance(value, dict):
            return value
        said, kept = said if isinstance(said, dict) else {}, {}
        for name, member in value.items():
            own = [node.get("properties", {}).get(name) for node in nodes]
            defaults = [None, *(node.get("default") for node in _applicable(own, schema))]
            if name in said or not any(scorer.same(member, default) for default in defaults):
                kept[name] = strip(member, said.get(name), own)
        return kept

    return strip(value, said, [schema])


def _applicable(nodes: list[Json], root: Schema) -> list[Schema]:
    """The subschemas, and those that they refer to or are composed of."""
    found: dict[int, Schema] = {}
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and id(node) not in found:
            found[id(node)] = node
            pending += [part for key in ("allOf", "anyOf", "oneOf") for part in node.get(key, [])]
            group, _, name = node.get("$ref", "").removeprefix("#/").partition("/")
            if group in ("$defs", "definitions"):
                pending.append(root.get(group, {}).get(name))
    return list(found.values())


def leniently(text: str | None) -> Json:
    try:
        return json.loads(text or "")
    except (ValueError, RecursionError):
        return _UNREADABLE


def storable(value: Json) -> Json:
    """The value as strict JSON, in which NaN is written "NaN"."""
    if isinstance(value, dict):
        return {key: storable(child) for key, child in value.items()}
    if isinstance(value, list):
        return [storable(child) for child in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
