"""The rules, read from the providers' files. docs/provider-rules.md explains them."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from arena.dialects.neutral import AUTO_SUFFIX
from arena.model import Json, Slot
from arena.providers import BOOKS, NO_RULES, PROVIDERS
from arena.providers.lookup import owner_of, usual_model

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Effect = Literal[
    "refused", "doubtful", "uncallable", "maybe_uncallable", "ignored", "blocks", "unknown",
    "advice",
]  # fmt: skip

_IN_DOUBT = {"refused": "doubtful", "uncallable": "maybe_uncallable"}  # where the evidence is thin

PORTABILITY = "any"  # the book of advice that holds for every provider


@dataclass(frozen=True, eq=False)
class Rule:
    id: str
    books: tuple[str, ...]
    effect: Effect
    message: str
    fix: str
    evidence: Literal["recorded", "vendor", "source", "report", "none", "measured"]
    date: str
    sources: tuple[str, ...]
    # The provider's own words for it, each with where they were read. … is any text.
    errors: Mapping[str, str] = field(default_factory=dict)
    doubt: str = ""  # why the evidence does not settle it
    when: Mapping[str, Json] = field(default_factory=dict)  # what it looks for in a subschema
    request: Mapping[str, Json] = field(default_factory=dict)  # or in all schemas together
    settings: Sequence[str] = ()  # or what the request asks for besides
    slot: Slot | None = None
    mode: Literal["plain", "strict", "auto"] | None = None
    unless: Mapping[str, str] = field(default_factory=dict)  # a slot and mode that it skips
    models: str = ""  # a regular expression that the model's name must hold
    since: str = ""  # the first release of a server for which it is known to hold
    until: str = ""  # the last
    predicts_engine: bool = False  # so it gives way where the server's real engine is run
    bad: str = ""  # the JSON of a schema that breaks it
    good: str = ""  # and of a like one that does not
    example_model: str = ""  # one that `models` matches, where the book's usual one is not
    repair: str | None = None
    applied_as: str | None = None  # the keyword that the provider reads in place of this one
    rewrites: bool = False  # the provider takes the schema, and changes it
    # The decoder lets a listed string through in other capitals, but for `unless_model`.
    any_capitals: Mapping[str, str] | None = None

    @property
    def is_blanket(self) -> bool:
        """Whether it says of every schema that too little is known."""
        return self.effect == "unknown" and self.when.get("check") == "always"

    @property
    def is_for_some_releases(self) -> bool:
        return bool(self.since or self.until)

    def holds_in(self, release: str) -> bool:
        first, last = self.since or release, self.until or release
        return _numbers(first) <= _numbers(release) <= _numbers(last)


@dataclass(frozen=True)
class _File:
    """The rules in one provider's file, and its `[all_rules]` table."""

    rules: Sequence[Rule] = ()
    books: Sequence[str] = ()
    always_strict: Sequence[Slot] = ()
    # Other books whose rules hold too, each for the models that match a regular expression.
    relays: Mapping[str, str] = field(default_factory=dict)
    not_relayed: Sequence[str] = ()  # the ids of their rules that do not
    release: str = ""  # of a server that users run themselves: the one that is meant
    # Where such a server tells its own: a `path` from its root, and a `field` of the reply.
    release_at: Mapping[str, str] = field(default_factory=dict)


def all_rules() -> Iterator[Rule]:
    """Every rule, with those of the default books first. A file is read only as it is reached."""
    for path in dict.fromkeys(map(_path_of, (*BOOKS, PORTABILITY))):
        yield from _read(path).rules


@cache
def rule_named(name: str) -> Rule | None:
    """The rule with this id. A stored run may name one that is gone."""
    return next((rule for rule in all_rules() if rule.id == name), None)


def rules_of(book: str) -> list[Rule]:
    """All that a book has for any model, with what it relays."""
    file = _file_of(book)
    relayed = (rule for other in file.relays for rule in rules_of(other))
    own = (rule for rule in file.rules if book in rule.books)
    return [*own, *(rule for rule in relayed if rule.id not in file.not_relayed)]


def rules_of_provider(name: str) -> list[Rule]:
    """The rules of all of a provider's books, with those that it passes on from others."""
    books = PROVIDERS[name].books.values()
    return list(dict.fromkeys(rule for book in books for rule in rules_of(book)))


def own_rules(provider: str) -> Sequence[Rule]:
    """The rules in a provider's own file."""
    return _read(PROVIDERS[provider].file).rules


def is_strict(book: str, strict: bool, slot: Slot) -> bool:
    """Whether the strict rules apply. Some providers have no plain mode for a slot."""
    return strict or slot in _file_of(book).always_strict


def release_of(book: str) -> str:
    return _file_of(book).release


def release_at(provider: str) -> Mapping[str, str]:
    return _read(PROVIDERS[provider].file).release_at


@cache
def rules_for(
    book: str, strict: bool, slot: Slot, model: str = "", release: str = ""
) -> tuple[Rule, ...]:
    """The rules of a book that apply. With no model or no release, the book's own is meant."""
    name = book.removesuffix(AUTO_SUFFIX)
    file, model = _file_of(name), model or usual_model(name)
    mode = "strict" if name == book and is_strict(name, strict, slot) else "plain"
    modes = (None, mode) if name == book else (None, mode, "auto")
    own = tuple(
        rule
        for rule in file.rules
        if name in rule.books
        and rule.slot in (None, slot)
        and rule.mode in modes
        and rule.unless != {"slot": slot, "mode": mode}
        and re.search(rule.models, model)
        and rule.holds_in(release or release_of(name))
    )
    relayed = (
        rule
        for other, models in file.relays.items()
        if re.search(models, model)
        for rule in rules_for(other, strict, slot, model)
        if rule.id not in file.not_relayed
    )
    return (*own, *relayed)


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)]


def _file_of(book: str) -> _File:
    if book == NO_RULES:
        return _File()
    if book not in (*BOOKS, PORTABILITY):
        raise ValueError(f"there are no rules for {book!r}")
    return _read(_path_of(book))


def _path_of(book: str) -> Path:
    if book == PORTABILITY:
        return Path(__file__).with_name("portability.toml")
    return owner_of(book).file


@cache
def _read(path: Path) -> _File:
    file = tomllib.loads(path.read_text(encoding="utf-8"))
    return _File(rules=[_rule(rule, file) for rule in file["rules"]], **file["all_rules"])


def _rule(fields: dict[str, Json], file: dict[str, Json]) -> Rule:
    fields["books"] = tuple(fields.get("books") or file["all_rules"]["books"])
    fields["sources"] = tuple(file["sources"].get(name, name) for name in fields["sources"])
    errors = fields.get("errors", {})
    fields["errors"] = {text: file["sources"].get(name, name) for text, name in errors.items()}
    if fields["effect"] in ("refused", "uncallable", "ignored"):
        if fields["evidence"] == "report" and len(fields["sources"]) == 1:
            fields.setdefault("doubt", "this rests on one report")
        if "doubt" in fields:
            fields["effect"] = _IN_DOUBT.get(fields["effect"], fields["effect"])
    if release := fields.get("until") or file["all_rules"].get("release"):
        fields["message"] = f"in {file['label']} {release}, {fields['message']}"
    return Rule(**fields)
