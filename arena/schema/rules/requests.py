"""Applies a provider's rules to a whole request."""

from dataclasses import replace

from arena.dialects.neutral import AUTO_SUFFIX, Request, WireSchema
from arena.model import Slot
from arena.providers import NO_RULES
from arena.providers.lookup import book_of
from arena.schema import rules
from arena.schema.rules import RuleFinding, engine
from arena.schema.rules.catalogue import is_strict, rules_for
from arena.schema.rules.settings import SETTINGS


def under_rules_of(provider: str | None, request: Request) -> Request:
    """The request as that provider takes it. None stands for a host that is not known."""
    return replace(
        request,
        tools=tuple(schema_under_rules_of(provider, tool, "tool") for tool in request.tools),
        output=request.output and schema_under_rules_of(provider, request.output, "output"),
        rule_book=book_of(provider, request.rule_book),
    )


def schema_under_rules_of(provider: str | None, wire: WireSchema, slot: Slot) -> WireSchema:
    book = book_of(provider, wire.rule_book)
    if book in (wire.rule_book, NO_RULES):
        return replace(wire, rule_book=book)
    was_asked = wire.strict and not wire.rule_book.endswith(AUTO_SUFFIX)
    return replace(wire, rule_book=book, strict=is_strict(book, was_asked, slot))


def about_settings(request: Request) -> list[RuleFinding]:
    """What the rules find in the request's settings, whatever its schemas are."""
    book = request.rule_book or NO_RULES
    return [
        engine.finding(rule, book)
        for rule in rules_for(book, False, "output", request.model)
        if rule.settings and all(SETTINGS[name].is_in(request) for name in rule.settings)
    ]


def about_the_whole(request: Request) -> list[RuleFinding]:
    """What the rules find in the request's settings, and in its schemas taken together."""
    sent = [(w.sent, w.rule_book, w.strict, slot, w.name) for slot, w in request.schemas]
    return [*about_settings(request), *rules.over_limits(sent, request.model)]


def about_a_schema(wire: WireSchema, slot: Slot, model: str) -> list[RuleFinding]:
    return rules.findings(
        wire.sent, wire.rule_book, strict=wire.strict, slot=slot, name=wire.name, model=model
    )


def refusal(request: Request) -> str | None:
    """The message of the provider's 400, if it would give one."""
    for slot, wire in request.schemas:
        for found in about_a_schema(wire, slot, request.model):
            if found.effect == "refused":
                what = f"tool '{wire.name}'" if slot == "tool" else "the output format"
                where = found.pointer or "the root"
                return f"Invalid schema for {what}, at {where}: {found.message} [{found.rule}]"
    refused = (found for found in about_the_whole(request) if found.effect == "refused")
    return next((f"Invalid request: {found.message} [{found.rule}]" for found in refused), None)


def is_strictness_known(wire: WireSchema, slot: Slot, model: str) -> bool:
    """Whether anything is known of how the provider holds a model to a strict schema."""
    every = rules_for(wire.rule_book, True, slot, model)
    return bool(every) and not any(rule.is_blanket for rule in every)
