"""What the providers' rules, and any grammar engines, found in one schema."""

from dataclasses import dataclass

from arena.engines.measured import EngineResult
from arena.load.sources.named import NamedSchema
from arena.model import Slot
from arena.schema.fix import Change
from arena.schema.rules import RuleFinding

_ERRORS = ("refused", "uncallable")
_WORST_FIRST = (*_ERRORS, "doubtful", "maybe_uncallable", "ignored", "blocks", "unknown")


@dataclass(frozen=True)
class Linted:
    """One schema, how it was linted, and what was found."""

    named: NamedSchema
    providers: tuple[str, ...]
    strict: bool
    slot: Slot
    findings: tuple[RuleFinding, ...] = ()
    model: str = ""  # for the rules that hold for some models only
    changes: tuple[Change, ...] | None = None  # None unless the schema was put through `fix`
    # What is found in its request's settings, and in that request's schemas only together.
    of_its_request: tuple[RuleFinding, ...] = ()
    # For a class whose slot was assumed: what would refuse it as a strict output format.
    if_strict_output: tuple[RuleFinding, ...] | None = None
    measured: tuple[EngineResult, ...] = ()  # by the providers that are, or have, grammar engines

    @property
    def failed(self) -> bool:
        found = (*self.findings, *self.of_its_request)
        return bool(self.named.problems) or any(each.effect in _ERRORS for each in found)

    @property
    def of_its_settings(self) -> list[RuleFinding]:
        return [each for each in self.of_its_request if each.source.settings]

    def verdict(self, provider: str) -> str:
        """The provider's worst finding on this schema and its settings. Advice is none."""
        if self.named.problems:
            return "invalid"
        if provider not in self.providers:
            return "unknown"
        found = (*self.findings, *self.of_its_settings)
        effects = {finding.effect for finding in found if finding.provider == provider}
        return next((effect for effect in _WORST_FIRST if effect in effects), "accepted")
