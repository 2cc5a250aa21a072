"""The rules, read from the providers' files. docs/provider-rules.md explains them."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from arena.dialects import BY_NAME
from arena.dialects.neutral import AUTO_SUFFIX
from arena.model import Json, Slot
from arena.providers import BOOKS, NO_RULES, PROVIDERS

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Effect = Literal["refused", "ignored", "blocks", "unknown", "advice"]

PORTABILITY = "any"  # the book of advice that holds for every provider


@dataclass(frozen=True, eq=False)
class Rule:
    id: str
    books: tuple[str, ...]
    effect: Effect
    message: str
    fix: str
    evidence: Literal["recorded", "vendor", "report", "none", "measured"]
    date: str
    sources: tuple[str, ...]
    when: Mapping[str, Json] = field(default_factory=dict)  # what it looks for in a subschema
    request: Mapping[str, Json] = field(default_factory=dict)  # or in the request as a whole
    slot: Slot | None = None
    mode: Literal["plain", "strict", "auto"] | None = None
    unless: Mapping[str, str] = field(default_factory=dict)  # a slot and mode that it skips
    models: str = ""  # a regular expression that the model's name must hold
    repair: str | None = None
    applied_as: str | None = None  # the keyword that the provider reads in place of this one
    rewrites: bool = False  # the provider takes the schema, and changes it
    # The decoder lets a listed string through in other capitals, but for `unless_model`.
    any_capitals: Mapping[str, str] | None = None


@dataclass(frozen=True)
class _File:
    """The rules in one provider's file, and its `[all_rules]` table."""

    rules: list[Rule]
    books: list[str]
    always_strict: Sequence[Slot] = ()
    # Other books whose rules hold too, each for the models that match a regular expression.
    relays: Mapping[str, str] = field(default_factory=dict)


def all_rules() -> list[Rule]:
    return [rule for file in _files() for rule in file.rules]


def is_strict(book: str, strict: bool, slot: Slot) -> bool:
    """Whether the strict rules apply. Some providers have no plain mode for an output format."""
    return strict or any(slot in file.always_strict for file in _files_of(book))


@cache
def rules_for(book: str, strict: bool, slot: Slot, model: str = "") -> tuple[Rule, ...]:
    """The rules of a book that apply. With no model, the dialect's simulated one is meant."""
    name = book.removesuffix(AUTO_SUFFIX)
    if name not in (*BOOKS, PORTABILITY, NO_RULES):
        raise ValueError(f"there are no rules for {book!r}")
    mode = "strict" if name == book and is_strict(name, strict, slot) else "plain"
    modes = (None, mode) if name == book else (None, mode, "auto")
    model = model or next((d.default_model for d in BY_NAME.values() if name in d.rule_books), "")
    own = tuple(
        rule
        for rule in all_rules()
        if name in rule.books
        and rule.slot in (None, slot)
        and rule.mode in modes
        and rule.unless != {"slot": slot, "mode": mode}
        and re.search(rule.models, model)
    )
    relayed = (
        rule
        for file in _files_of(name)
        for other, models in file.relays.items()
        if re.search(models, model)
        for rule in rules_for(other, strict, slot, model)
        if not any(_ask_the_same(rule, mine) for mine in own)
    )
    return (*own, *relayed)


def _ask_the_same(one: Rule, other: Rule) -> bool:
    return (one.when, one.request.keys()) == (other.when, other.request.keys())


def _files_of(book: str) -> list[_File]:
    return [file for file in _files() if book in file.books]


@cache
def _files() -> list[_File]:
    paths = [each.file for each in PROVIDERS.values()]
    paths.append(Path(__file__).with_name("portability.toml"))
    files = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths)
    return [
        _File(rules=[_rule(rule, file) for rule in file["rules"]], **file["all_rules"])
        for file in files
        if "rules" in file
    ]


def _rule(fields: dict[str, Json], file: dict[str, Json]) -> Rule:
    fields["books"] = tuple(fields.get("books") or file["all_rules"]["books"])
    fields["sources"] = tuple(file["sources"].get(name, name) for name in fields["sources"])
    return Rule(**fields)
