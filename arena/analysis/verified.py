"""Whether a real endpoint's answers to a rule's examples agree with the rule."""

from dataclasses import dataclass
from typing import Literal

from arena.schema.rules.catalogue import Rule
from arena.traffic.complaints import ComplaintKind

Agreement = Literal["disagrees", "no answer", "settled", "accepted", "agrees"]

_ABOUT_THE_REQUEST = ("rejected", "not_served", "conversation", "parameter", "unknown")


@dataclass(frozen=True)
class Answer:
    """What an endpoint said to one request. With no complaint, it took it."""

    complaint: ComplaintKind | None = None
    status: int = 0
    message: str = ""

    @property
    def is_a_refusal(self) -> bool:
        return self.complaint in _ABOUT_THE_REQUEST

    @property
    def quoted(self) -> str:
        return f"{self.status}: {self.message}" if self.status else self.message


@dataclass(frozen=True)
class Verified:
    rule: Rule
    agreement: Agreement
    why: str = ""


def verified(rule: Rule, plain: Answer, good: Answer, bad: Answer) -> Verified:
    """An error counts as a refusal only where a request without the feature was taken."""
    if plain.complaint:
        return Verified(rule, "no answer", f"even a plain request fails with {plain.quoted}")
    for answer in (good, bad):
        if answer.complaint and not answer.is_a_refusal:
            return Verified(rule, "no answer", answer.quoted)
    if good.complaint:
        return Verified(
            rule, "disagrees", f"it refuses the example that should pass: {good.quoted}"
        )
    said = f"it refuses the example: {bad.quoted}" if bad.complaint else "it takes the example"
    if rule.effect in ("unknown", "doubtful"):
        return Verified(rule, "settled", said)
    if (rule.effect == "refused") != bad.is_a_refusal:
        return Verified(rule, "disagrees", said)
    # So short a reply cannot show what the provider goes on to do with the schema.
    return Verified(rule, "agrees" if bad.complaint else "accepted", said)
