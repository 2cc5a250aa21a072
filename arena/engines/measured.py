"""What one engine was seen to do with one schema, and the words for it."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from arena.escaping import one_line
from arena.schema.rules import Effect, RuleFinding
from arena.schema.rules.catalogue import Rule

LapseKind = Literal["refused", "limit", "ignored", "blocks", "untested"]

VALUE_WIDTH = 60

_WORDS: dict[LapseKind, tuple[Effect, str, str]] = {  # the effect, the message and the fix
    "refused": (
        "refused",
        "the schema does not compile: {detail}",
        "change the part that the engine names, or have the server use another engine.",
    ),
    "limit": (
        "refused",
        "the schema did not compile within arena's limits: {detail}",
        "lower large bounds on lengths and counts, give each free-form value a type, or have the "
        "server use another engine.",
    ),
    "ignored": (
        "ignored",
        "the grammar lets a value through that breaks `{keyword}`: {detail}",
        "validate the reply in your own code, or have the server use another engine.",
    ),
    "blocks": (
        "blocks",
        "the grammar blocks a valid value, so the model can never write it: {detail}",
        "if you need such values, spell them out in the schema, or have the server use another "
        "engine.",
    ),
    "untested": (
        "unknown",
        "not every constraint could be tested: {detail}",
        "do not rely on the engine there: validate the reply in your own code.",
    ),
}


@dataclass(frozen=True)
class Lapse:
    """One way in which the grammar is not the schema."""

    kind: LapseKind
    pointer: str = ""  # of the subschema
    keyword: str = ""
    why: str = ""
    value: str | None = None  # the whole value that got through or was blocked, as JSON text
    part: str = ""  # the part of it that matters

    @property
    def detail(self) -> str:
        if self.kind == "untested" and self.keyword:
            return f"`{self.keyword}`, as {self.why}"
        return self.why or one_line(self.part, VALUE_WIDTH)

    @property
    def fix(self) -> str:
        return _WORDS[self.kind][2]


@dataclass
class EngineResult:
    engine: str
    release: str
    lapses: list[Lapse] = field(default_factory=list)
    valid: int = 0  # how many valid values got through
    # The subschema and the keyword of each violation that the grammar stopped.
    stopped: list[tuple[str, str]] = field(default_factory=list)

    def findings(self) -> list[RuleFinding]:
        """The lapses in the form that a provider's rules give, for `lint`."""
        return [self._finding(lapse) for lapse in self.lapses]

    def rule_of(self, lapse: Lapse) -> str:
        """The id that stands for the lapse where a provider's rule has its own."""
        return f"{self.engine}-{lapse.kind}".upper()

    def _finding(self, lapse: Lapse) -> RuleFinding:
        effect, message, fix = _WORDS[lapse.kind]
        name, today = self.rule_of(lapse), date.today().isoformat()
        source = Rule(
            name, (self.engine,), effect, message, fix, "measured", today, (self.release,)
        )
        said = message.format(keyword=lapse.keyword, detail=lapse.detail)
        return RuleFinding(
            *(lapse.pointer, self.engine, name, effect, said, fix, lapse.keyword, source),
            detail=lapse.detail,
            value=lapse.value,
        )
