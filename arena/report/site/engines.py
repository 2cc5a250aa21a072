"""What becomes of a schema on a self-hosted server: the framework's part, and then the engine's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from arena.engines.measured import Lapse, Measured
from arena.escaping import one_line
from arena.judge.conclusions import state_of_flaws
from arena.report.site import words
from arena.report.site.words import LONGEST_QUOTE, Explained
from arena.report.vocabulary import LAPSES, NO_GRAMMAR, STATES
from arena.results import WireRow, came_back

# By a trial's key: what each engine did with each schema that the trial sent.
Behind = Mapping[str, Sequence[Measured]]

NAMES = {"llguidance": "llguidance", "xgrammar": "XGrammar", "outlines": "Outlines"}
_NOT_STRICT = "It is sent as a tool that is not strict, so a server may apply no grammar to it."


def result(row: WireRow, measured: Sequence[Measured]) -> Explained:
    """The trial's result with this engine in the place of the simulated provider and its rules."""
    if row["kept"] is None or row["unsent"]:
        return words.result(row)
    lapses = [(each.release, lapse) for each in measured for lapse in each.lapses]
    aside = "not strict" if row["mechanism"] == "tool" and not row["strict"] else ""

    def first(*kinds: str) -> Explained | None:
        found = (_of_lapse(name, lapse, aside) for name, lapse in lapses if lapse.kind in kinds)
        return next(found, None)

    if lost := first("refused", "limit") or _by_the_framework(row) or first("blocks", "ignored"):
        return lost
    if not measured:
        return Explained(NO_GRAMMAR, NO_GRAMMAR.meaning, is_lost=True)
    if not came_back(row):
        return Explained(STATES["unanswered"], STATES["unanswered"].meaning)
    if untested := first("untested"):
        return untested
    sentence = "What is sent means what was given, and the engine stopped each violation tried."
    if aside:
        sentence = f"The engine can enforce it. {_NOT_STRICT}"
    term = replace(STATES["intact"], colour="sand") if aside else STATES["intact"]
    return Explained(term, sentence, aside, is_kept=True)


def _by_the_framework(row: WireRow) -> Explained | None:
    """What is lost before any provider reads the request."""
    own = [flaw for flaw in row["findings"] if "rule" not in flaw]
    return words.of_loss(state, own) if (state := state_of_flaws(own)) else None


def _of_lapse(engine: str, lapse: Lapse, aside: str) -> Explained:
    detail = one_line(lapse.detail, LONGEST_QUOTE).rstrip(".")
    value = one_line(lapse.value or "", LONGEST_QUOTE)
    sentence = {
        "refused": f"{engine} refuses what is sent: {detail}.",
        "limit": f"{engine} does not compile it within arena's limits.",
        "blocks": f"{engine} blocks a valid value: {value}.",
        "ignored": f"{engine} ignores {lapse.keyword}: {value} fits.",
        "untested": f"Not all was tested in {engine}: {detail}.",
    }[lapse.kind]
    if aside:
        sentence += f" {_NOT_STRICT}"
    return Explained(LAPSES[lapse.kind], sentence, aside, is_lost=lapse.kind != "untested")
