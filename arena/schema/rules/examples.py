"""A request on each side of a rule. Tests hold the rule to them, and `--verify` the provider."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

from arena.dialects.neutral import AUTO_SUFFIX, Message, Request, WireSchema
from arena.model import Json, Schema, Slot
from arena.schema.rules import OPENAPI_SUBSETS
from arena.schema.rules.catalogue import Rule, is_strict, rules_for
from arena.schema.rules.settings import SETTINGS

_TEXT = {"type": "string"}
_WAYS: tuple[tuple[Slot, bool], ...] = (
    ("tool", False), ("tool", True), ("output", False), ("output", True),
)  # fmt: skip


@dataclass(frozen=True)
class RuleExample:
    """Three requests that differ as little as they can."""

    rule: Rule
    bad: Request  # breaks the rule
    good: Request  # does not
    plain: Request  # has the simplest schema, so what refuses it has nothing to do with the rule


def examples(book: str, model: str, release: str = "") -> Iterator[RuleExample]:
    """The example of each rule of this model and release, in the first way that it applies."""
    seen: set[Rule] = set()
    for slot, strict in _WAYS:
        for rule in rules_for(book, strict, slot, model, release):
            if rule not in seen:
                seen.add(rule)
                yield _Maker(book, model, slot, is_strict(book, strict, slot)).example(rule)
    for rule in rules_for(book + AUTO_SUFFIX, True, "tool", model):
        if rule.mode == "auto":
            yield _Maker(book + AUTO_SUFFIX, model, "tool", strict=True).example(rule)


@dataclass(frozen=True)
class _Maker:
    """Makes the requests of one book and model that send their schemas in one way."""

    book: str
    model: str
    slot: Slot
    strict: bool

    def example(self, rule: Rule) -> RuleExample:
        plain = self._sending(self._record(a=_TEXT))
        if rule.settings:
            bad, good = self._with(*rule.settings), self._with(*rule.settings[:-1])
            return RuleExample(rule, bad, good, self._with())
        if "name" in rule.request:
            return RuleExample(rule, self._sending(self._record(a=_TEXT), name="a b"), plain, plain)
        if rule.request.get("measure") == "schemas":
            tools = (replace(plain.tools[0], name=f"t{n}") for n in range(_over(rule)))
            return RuleExample(rule, replace(plain, tools=tuple(tools)), plain, plain)
        if rule.when.get("check") == "always":  # so only a request with no such schema passes
            return RuleExample(rule, plain, self._with(), self._with())
        bad = self._sending(self._placed(rule, rule.bad) if rule.bad else self._too_large(rule))
        good = self._sending(self._placed(rule, rule.good)) if rule.good else plain
        return RuleExample(rule, bad, good, plain)

    def _with(self, *settings: str) -> Request:
        asking = (Message("user", "Answer in JSON."),)
        bare = Request(self.model, asking, rule_book=self.book.removesuffix(AUTO_SUFFIX))
        wire = self._wire(self._record(a=_TEXT), "note")
        return reduce(lambda request, name: SETTINGS[name].add(request, wire), settings, bare)

    def _sending(self, schema: Schema, name: str = "note") -> Request:
        setting = SETTINGS["tools" if self.slot == "tool" else "format"]
        return setting.add(self._with(), self._wire(schema, name))

    def _wire(self, schema: Schema, name: str) -> WireSchema:
        return WireSchema(schema, schema, self.book, self.strict, name, "Takes a note.")

    def _record(self, **properties: Json) -> Schema:
        closed = {} if self.book in OPENAPI_SUBSETS else {"additionalProperties": False}
        return {"type": "object", "properties": properties, "required": [*properties], **closed}

    def _placed(self, rule: Rule, text: str) -> Schema:
        """The example as the root, for a rule about that, or else as the one property."""
        schema: Schema = json.loads(text)
        if rule.when.get("at") == "root":
            return schema
        has_definitions = isinstance(schema, dict) and "$defs" in schema
        definitions = {"$defs": schema.pop("$defs")} if has_definitions else {}
        return self._record(a=schema) | definitions

    def _too_large(self, rule: Rule) -> Schema:
        """A schema that is just over the rule's limit."""
        if levels := rule.when.get("levels"):
            return reduce(lambda inner, _: self._record(a=inner), range(levels + 1), _TEXT)
        if members := rule.when.get("members"):
            return self._listing(members + 1, rule.when["characters"] // members)
        count, measure = _over(rule), {**rule.when, **rule.request}["measure"]
        if measure == "enum_values":
            return self._listing(count, 1)
        if measure in ("characters", "json_characters"):
            return self._listing(100, count // 100 + 1)
        each = {"type": ["string", "null"]} if measure == "union_properties" else _TEXT
        record = self._record(**{f"p{n}": each for n in range(count)})
        return record | {"required": []} if measure == "optional_properties" else record

    def _listing(self, count: int, width: int) -> Schema:
        return self._record(a={**_TEXT, "enum": [str(n).zfill(width) for n in range(count)]})


def _over(rule: Rule) -> int:
    return int({**rule.when, **rule.request}["limit"]) + 1
