"""The one kind of finding, and the gate that reads it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from arena.analysis.check import Route as Route
from arena.model import Json
from arena.results import Maker

Level = Literal["error", "warning", "note"]
Kind = Literal[
    "emptied", "rejected", "broken", "unsent", "unenforced", "wrong-value", "false-rejection",
    "runaway", "untested", "loosened", "tightened", "ignored", "class", "cosmetic",
]  # fmt: skip

# Worst first. Data that is lost in silence leads, since nothing else will tell of it.
LEVELS: dict[Kind, Level] = {
    "emptied": "error",
    "rejected": "error",
    "broken": "error",
    "unsent": "error",
    "unenforced": "error",
    "wrong-value": "error",
    "false-rejection": "error",
    "runaway": "error",
    "untested": "warning",
    "loosened": "warning",
    "tightened": "warning",
    "ignored": "warning",
    "class": "note",
    "cosmetic": "note",
}
_RANK = {kind: place for place, kind in enumerate(LEVELS)}
ABOUT_THE_SCHEMA: frozenset[Kind] = frozenset(("emptied", "broken", "loosened", "tightened"))
ABOUT_VALUES: frozenset[Kind] = frozenset(
    ("unenforced", "wrong-value", "false-rejection", "runaway")
)
EVERYTHING: frozenset[Kind] = frozenset(LEVELS)


@dataclass(frozen=True)
class Finding:
    subject: str
    field: str
    kind: Kind
    message: str
    fix: str
    file: str | None = None
    line: int | None = None
    source: str = ""  # the text of that line
    routes: tuple[Route, ...] = ()
    details: tuple[str, ...] = ()  # witnesses and values, for the full report
    trials: tuple[str, ...] = ()  # the keys of the trials that show it
    warned: str | None = None  # the framework's own warning
    unmeasured: frozenset[Kind] = frozenset()  # what an `untested` finding leaves unknown
    also: frozenset[Kind] = frozenset()  # other kinds whose gates it fails
    made_by: Maker | None = None  # only with a gateway

    @property
    def level(self) -> Level:
        return LEVELS[self.kind]

    def as_json(self) -> dict[str, Json]:
        names = ("subject", "field", "kind", "level", "message", "fix", "file", "line")
        routes = [asdict(route) for route in self.routes]
        more: dict[str, Json] = {"routes": routes, "details": self.details, "trials": self.trials}
        if self.made_by:
            more["made_by"] = self.made_by
        return {name: getattr(self, name) for name in names} | more | {"warning": self.warned}


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Each once, however many routes share it. The worst first, then the commonest."""
    once: dict[tuple[Json, ...], Finding] = {}
    for new in findings:
        key = (new.subject, new.file, new.field, new.kind, new.message)
        old = once.setdefault(key, new)
        once[key] = replace(
            old,
            routes=tuple(dict.fromkeys(old.routes + new.routes)),
            details=tuple(dict.fromkeys(old.details + new.details)),
            trials=tuple(dict.fromkeys(old.trials + new.trials)),
            warned=old.warned or new.warned,
            unmeasured=old.unmeasured | new.unmeasured,
        )
    return sorted(once.values(), key=lambda each: (_RANK[each.kind], -len(each.routes)))


def gated(words: Sequence[str]) -> set[Kind]:
    """The kinds that `--fail-on` names, by themselves or by a level."""
    levels = {"error"} if "error" in words else set()
    if "warning" in words or "any" in words:
        levels = {"error", "warning"}
    return {kind for kind, level in LEVELS.items() if kind in words or level in levels}


def failing(findings: Iterable[Finding], words: Sequence[str]) -> list[Kind]:
    found = {kind for finding in findings for kind in (finding.kind, *finding.also)}
    return [kind for kind in LEVELS if kind in found & gated(words)]


def unmeasured(findings: Iterable[Finding], words: Sequence[str]) -> list[Finding]:
    """Those that keep the gate from passing, since it would pass on nothing."""
    kinds = gated(words)
    return [finding for finding in findings if finding.unmeasured & kinds]
