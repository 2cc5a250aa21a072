"""What becomes of a schema on a self-hosted server: the framework's part, and then the engine's."""

from collections.abc import Mapping, Sequence

from arena.analysis.kinds.wire import came_back, is_tested
from arena.engines.measured import Lapse, Measured
from arena.escaping import one_line
from arena.report.site import words
from arena.report.site.words import LONGEST_QUOTE, Result
from arena.results import WireRow

# By a trial's key: what each engine did with each schema that the trial sent.
Behind = Mapping[str, Sequence[Measured]]

NAMES = {"llguidance": "llguidance", "xgrammar": "XGrammar", "outlines": "Outlines"}
_NOT_STRICT = "It is sent as a tool that is not strict, so a server may apply no grammar to it."


def result(row: WireRow, measured: Sequence[Measured]) -> Result:
    """The simulated provider's rules are left out, since the engine takes that provider's place."""
    if not is_tested(row) or row["unsent"]:
        return words.result(row)
    lapses = [(each.release, lapse) for each in measured for lapse in each.lapses]
    is_optional = row["mechanism"] == "tool" and not row["strict"]

    def first(*kinds: str) -> Result | None:
        found = (
            _of_lapse(name, lapse, is_optional) for name, lapse in lapses if lapse.kind in kinds
        )
        return next(found, None)

    if (
        lost := first("refused", "limit")
        or words.by_the_framework(row)
        or first("blocks", "ignored")
    ):
        return lost
    if not measured:
        sentence = "The request holds no schema for an engine, so nothing holds the model to it."
        return Result("no grammar", "sand", sentence, is_lost=True)
    if not came_back(row):
        return words.NO_ANSWER
    if untested := first("untested"):
        return untested
    if is_optional:
        return Result(
            "kept, not strict", "sand", f"The engine can enforce it. {_NOT_STRICT}", is_kept=True
        )
    sentence = "What is sent means what was given, and the engine stopped each violation tried."
    return Result("kept", "green", sentence, is_kept=True)


def _of_lapse(engine: str, lapse: Lapse, is_optional: bool) -> Result:
    detail = one_line(lapse.detail, LONGEST_QUOTE).rstrip(".")
    value = one_line(lapse.value or "", LONGEST_QUOTE)
    word, colour, sentence = {
        "refused": ("refused", "plum", f"{engine} refuses what is sent: {detail}."),
        "limit": ("too large", "plum", f"{engine} does not compile it within arena's limits."),
        "blocks": ("narrowed", "amber", f"{engine} blocks a valid value: {value}."),
        "ignored": ("partly ignored", "sand", f"{engine} ignores {lapse.keyword}: {value} fits."),
        "untested": ("partly tested", "none", f"Not all was tested in {engine}: {detail}."),
    }[lapse.kind]
    if is_optional:
        sentence += f" {_NOT_STRICT}"
        word = f"may be {word}" if lapse.kind in ("refused", "limit", "blocks") else word
    return Result(word, colour, sentence, is_lost=lapse.kind != "untested")
