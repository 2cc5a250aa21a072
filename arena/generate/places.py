"""The places where an application asks for structured output, and an audit's cases for each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from arena.dialects.neutral import Request
from arena.generate.faults import Fault, faults_of
from arena.generate.plausible import plausible, schema_like
from arena.model import Case, Details, Json, Schema, Target, Turn
from arena.schema.values.search import NOTHING
from arena.traffic.asks import Ask

SCHEMA, ALWAYS = "schema", ":always"  # in the ids of cases


@dataclass
class Place:
    """One distinct schema, however often it is sent."""

    name: str  # no other place has it
    ask: Ask
    target: Target  # of the first request that carried it
    examples: Sequence[Json]

    @cached_property
    def schema(self) -> Schema | None:
        if self.ask.schema is None and self.examples:
            return schema_like(self.examples[-1])
        return self.ask.schema

    @cached_property
    def valid(self) -> Json:
        """A valid value, or `NOTHING` if there is no schema or none was found for it."""
        return NOTHING if self.schema is None else plausible(self.schema, self.examples)

    @cached_property
    def schema_case(self) -> Case:
        """The case of the run with valid replies, in which the schema itself is judged."""
        wire, name = self.ask.channel.wire, self.name
        sent = wire.sent if wire else self.ask.stated or {}
        schema = sent if self.ask.declared is None else self.ask.declared
        slot, details = self.ask.slot, self._details
        return Case(f"{name}:{SCHEMA}", "", schema, (), slot, group=name, details=details)

    @property
    def _details(self) -> Details:
        details: Details = {"subject": self.name, "name": self.ask.name}
        if self.ask.declared is not None:
            details["is_declared"] = True
        if key := self.ask.channel.key:
            details["key"] = key
        return details

    @cached_property
    def cases(self) -> list[Case]:
        """Two cases for each fault: one serves it once, and one serves it for ever."""
        if self.schema is None or self.valid is NOTHING:
            return []
        faults = faults_of(self.schema, self.valid, self.ask.slot)
        if self.ask.channel.tool:  # no model puts a fence around a call's arguments
            faults = [fault for fault in faults if fault.id != "fence"]
        return [case for fault in faults for case in self._cases_of(fault, self.schema)]

    def _cases_of(self, fault: Fault, schema: Schema) -> Iterator[Case]:
        bad, name = Turn(fault.answer, (), fault.plain, fault.finish), f"{self.name}:{fault.id}"
        details: Details = {
            **self._details,
            "field": fault.field,
            "what": fault.what,
            "valid": fault.valid,
            "good": list(fault.good),
            "marks": list(fault.marks),
            "lacks": fault.lacks,
        }
        for case_id, turns in ((name, (bad, Turn(fault.valid))), (name + ALWAYS, (bad,))):
            yield Case(
                case_id,
                "",
                schema,
                turns,
                self.ask.slot,
                title=f"A reply that {fault.what}",
                group=self.name,
                fault=name,
                details=details,
            )


class Places:
    """Gives a schema the same name in every run of one audit."""

    def __init__(self, examples: Sequence[Json] = ()) -> None:
        self.examples = examples
        self._known: dict[str, Place] = {}

    def __iter__(self) -> Iterator[Place]:
        return iter(list(self._known.values()))

    def of(self, ask: Ask, request: Request, dialect: str) -> Place:
        if ask.identity not in self._known:
            target = Target("mock", dialect, request.model, request.stream)
            self._known[ask.identity] = Place(self._name(ask), ask, target, self.examples)
        return self._known[ask.identity]

    def teach(self, place: Place, valid: Json) -> Place:
        """Makes this the valid value at a place from now on, and returns the new place."""
        taught = self._known[place.ask.identity] = replace(place, examples=[valid])
        return taught

    def _name(self, ask: Ask) -> str:
        taken = {place.name for place in self._known.values()}
        name = stem = re.sub(r"[^\w.-]+", "_", ask.label)
        number = 1
        while name in taken:
            number += 1
            name = f"{stem}-{number}"
        return name
