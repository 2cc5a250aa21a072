"""A trial in a word, and in a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.analysis.kinds import wire
from arena.analysis.matrix import STATE_OF_HARM
from arena.analysis.tiers import HARM_WORDS
from arena.escaping import one_line
from arena.report.paths import short_paths
from arena.report.states import STATES
from arena.report.words import PROVIDERS as PROVIDERS
from arena.results import AnswerRow, Flaw, Row, State, Verdict, WireRow

LONGEST_QUOTE = 160
SLOTS = {"output": "As the output schema", "tool": "As a tool's input"}
TIER_COLOURS = {"loud": "green", "quiet": "sand", "signalled": "amber", "silent": "red"}
SUPPLIES = {
    "check": "Your own code does the check.",
    "retry_loop": "Your own code does the retries.",
    "converter": "The adapter converts the schema, so this is no mode of the framework's.",
}
_SCHEMA_WORDS: dict[State, str] = {
    "looser": "loosened",
    "tighter": "narrowed",
    "altered": "changed",
    "ignored": "partly ignored",
}


@dataclass(frozen=True)
class Result:
    word: str
    colour: str
    sentence: str
    is_lost: bool = False  # a schema that counts against the entry
    is_kept: bool = False  # a schema that arrives, and whose answer comes back


NO_ANSWER = Result(
    wire.NO_ANSWER, "sand", "What is sent means what was given, but no valid answer came back."
)
_THE_PROVIDERS: tuple[Verdict, ...] = ("rejected", "ignored")


def result(row: Row) -> Result:
    if row["kind"] == "wire":
        return _of_schema(row)
    if row["kind"] != "answer":
        raise ValueError(f"the matrix has no trial of the kind {row['kind']}")
    return _of_reply(row)


def _of_reply(row: AnswerRow) -> Result:
    look = STATES[STATE_OF_HARM[row["harm"]] if row["harm"] else row["state"]]
    word, sentence = look.label, look.meaning
    if row["harm"]:
        said = HARM_WORDS[row["harm"]]
        word, sentence = said[0].lower() + said[1:], f"{said}."
    if row["owner"] == "caller" and row["state"] not in ("valid", "provider", "unsupported"):
        word += " (in your code)"
        sentence += " The framework leaves this step to the caller, so the adapter wrote it."
    return Result(word, look.colour, sentence)


def _of_schema(row: WireRow) -> Result:
    look = STATES[row["state"]]
    if row["kept"] is None:
        why = one_line(short_paths(row["reason"] or look.meaning), LONGEST_QUOTE).rstrip(".")
        return Result("not tested", "none", f"Not tested: {why}.")
    if not wire.is_tested(row):
        why = "the class or function that was made from the schema does not mean the same"
        return Result(
            "not tested", "none", f"Not tested: {why}, which is not the framework's doing."
        )
    if wire.is_unanswered(row):
        return NO_ANSWER
    if row["kept"]:
        minor = ", but for a minor change, such as an object that is closed to unnamed members"
        ending = minor if row["state"] == "minor" else ""
        return Result("kept", "green", f"What is sent means what was given{ending}.", is_kept=True)
    if row["unsent"] and row["reason"]:
        why = one_line(
            short_paths(row["reason"]), LONGEST_QUOTE
        )  # ends in the framework's own words
        return Result(look.label, look.colour, why[0].upper() + why[1:], is_lost=True)
    return _of_loss(row["state"], _worst(row, row["harms"]))


def by_the_framework(row: WireRow) -> Result | None:
    """What is lost before any provider reads the request."""
    if not (harms := [harm for harm in row["harms"] if harm not in _THE_PROVIDERS]):
        return None
    state: State = "looser" if "loosened" in harms else "tighter"
    if "broken" in harms:
        state = "broken"
    elif {"loosened", "tightened"} <= set(harms):
        state = "altered"
    return _of_loss(state, _worst(row, harms))


def _of_loss(state: State, flaw: Flaw | None) -> Result:
    look = STATES[state]
    is_emptied = flaw is not None and flaw.get("emptied") and "copy" not in flaw
    word = "always empty" if is_emptied else _SCHEMA_WORDS.get(state, look.label)
    sentence = _consequence(flaw) if flaw else look.meaning
    return Result(word, "red" if is_emptied else look.colour, sentence, is_lost=True)


def _worst(row: WireRow, harms: Sequence[Verdict]) -> Flaw | None:
    """A request that fails comes first, and then a field that is lost."""

    def rank(flaw: Flaw) -> tuple[bool, ...]:
        verdict = flaw["verdict"]
        traits = (verdict == "rejected", verdict == "broken", "copy" not in flaw)
        return (*traits, bool(flaw.get("emptied")), verdict == harms[0])

    counting = (f for f in row["findings"] if f["verdict"] in harms and not f.get("minor"))
    return max(counting, key=rank, default=None)


def _consequence(flaw: Flaw) -> str:
    field = f"“{flaw['field']}”" if flaw.get("field") else "the root"
    sent = "The prompt's copy of the schema" if "copy" in flaw else "The schema that is sent"
    message = one_line(flaw["message"], LONGEST_QUOTE).rstrip(".")
    witness = one_line(flaw.get("witness", "a value"), LONGEST_QUOTE)
    if flaw["verdict"] == "rejected":
        return f"By its rules, the provider refuses the request: {message}."
    if flaw["verdict"] == "ignored":
        return f"By its rules, the provider does not hold the model to all of {field}: {message}."
    if flaw["verdict"] == "broken":
        return f"{sent} is broken at {field}: {message}."
    if flaw.get("emptied"):
        return f"{sent} leaves no room for data in {field}, so it forbids {witness}."
    if flaw["verdict"] == "tightened":
        return f"{sent} forbids {witness}, which yours allows."
    prose = ": the constraint is only in a description" if flaw.get("in_prose") else ""
    return f"{sent} allows {witness}, which yours forbids{prose}."
