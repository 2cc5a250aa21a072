"""What the providers' rules, and any grammar engines, found in one schema."""

from dataclasses import dataclass

from arena.engines.measured import EngineResult
from arena.load.sources.named import NamedSchema
from arena.model import Slot
from arena.schema.fix import Change
from arena.schema.rules import RuleFinding

_WORST_FIRST = ("refused", "doubtful", "ignored", "blocks", "unknown")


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
    # The limits that it passes together with the other schemas of its request.
    of_its_request: tuple[RuleFinding, ...] = ()
    # For a class whose slot was assumed: what would refuse it as a strict output format.
    if_strict_output: tuple[RuleFinding, ...] | None = None
    measured: tuple[EngineResult, ...] = ()  # by the providers that are, or have, grammar engines

    @property
    def failed(self) -> bool:
        found = (*self.findings, *self.of_its_request)
        return bool(self.named.problems) or any(each.effect == "refused" for each in found)

    def verdict(self, provider: str) -> str:
        """The provider's worst finding on this schema alone, or "accepted". Advice is none."""
        if self.named.problems:
            return "invalid"
        effects = {finding.effect for finding in self.findings if finding.provider == provider}
        return next((effect for effect in _WORST_FIRST if effect in effects), "accepted")
