"""The rules, read from the TOML files beside this one. docs/provider-rules.md explains them."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from arena.dialects import RULE_BOOKS
from arena.model import Json, Slot

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Effect = Literal["refused", "ignored", "unknown", "advice"]

PROVIDERS = (*RULE_BOOKS, "moonshot", "compatible")  # these two are hosts, with no dialect
PORTABILITY = "any"  # in place of a provider, for advice that holds everywhere
AUTO_SUFFIX = "-auto"  # after a provider, for a tool that leaves `strict` to the API


@dataclass(frozen=True, eq=False)
class Rule:
    id: str
    providers: tuple[str, ...]
    effect: Effect
    message: str
    fix: str
    evidence: Literal["recorded", "vendor", "report", "none"]
    date: str
    sources: tuple[str, ...]
    when: Mapping[str, Json] = field(default_factory=dict)  # what it looks for in a subschema
    request: Mapping[str, Json] = field(default_factory=dict)  # or in the request as a whole
    slot: Slot | None = None
    mode: Literal["plain", "strict", "auto"] | None = None
    unless: Mapping[str, str] = field(default_factory=dict)  # a slot and mode that it skips
    repair: str | None = None
    applied_as: str | None = None  # the keyword that the provider reads in place of this one
    rewrites: bool = False  # the provider takes the schema, and changes it
    # The decoder lets a listed string through in other capitals, but for `unless_model`.
    any_capitals: Mapping[str, str] | None = None


def all_rules() -> list[Rule]:
    return [rule for rules, _ in _files() for rule in rules]


def is_strict(provider: str, strict: bool, slot: Slot) -> bool:
    """Some providers have no plain mode for an output format."""
    return strict or any(slot in slots for rules, slots in _files() if _serves(rules, provider))


@cache
def rules_for(provider: str, strict: bool, slot: Slot) -> tuple[Rule, ...]:
    name = provider.removesuffix(AUTO_SUFFIX)
    if name not in (*PROVIDERS, PORTABILITY):
        raise ValueError(f"there are no rules for {provider!r}")
    mode = "strict" if name == provider and is_strict(name, strict, slot) else "plain"
    modes = (None, mode) if name == provider else (None, mode, "auto")
    return tuple(
        rule
        for rule in all_rules()
        if name in rule.providers
        and rule.slot in (None, slot)
        and rule.mode in modes
        and rule.unless != {"slot": slot, "mode": mode}
    )


def _serves(rules: list[Rule], provider: str) -> bool:
    return any(provider in rule.providers for rule in rules)


@cache
def _files() -> list[tuple[list[Rule], list[Slot]]]:
    """Each file's rules, and the slots in which its providers are always strict."""
    paths = sorted(Path(__file__).parent.glob("*.toml"))
    files = [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]
    return [
        ([_rule(r, file) for r in file["rules"]], file.get("always_strict", [])) for file in files
    ]


def _rule(fields: dict[str, Json], file: dict[str, Json]) -> Rule:
    fields["providers"] = tuple(fields.get("providers") or file["providers"])
    fields["sources"] = tuple(file["sources"].get(name, name) for name in fields["sources"])
    return Rule(**fields)
