"""A trial's term, with a sentence on what happened in this very trial."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.escaping import one_line
from arena.report.document import capital
from arena.report.paths import short_paths
from arena.report.vocabulary import STATES, Term
from arena.results import Flaw, Row, State, WireRow

LONGEST_QUOTE = 160


@dataclass(frozen=True)
class Explained:
    term: Term
    sentence: str
    aside: str = ""  # follows the term's word
    is_lost: bool = False  # a schema that counts against the entry
    is_kept: bool = False  # a schema that arrives, and whose answer comes back

    @property
    def word(self) -> str:
        return f"{self.term.word} ({self.aside})" if self.aside else self.term.word


def explain(row: Row) -> Explained:
    if row["kind"] == "wire":
        return _explain_schema(row)
    term, is_the_callers = STATES[row["state"]], row.get("owner") == "caller"
    if not is_the_callers or row["state"] in ("valid", "provider", "unsupported", "own_loop"):
        return Explained(term, term.meaning)
    why = "The framework leaves this step to the caller, so the adapter wrote it."
    return Explained(term, f"{term.meaning} {why}", "in your code")


def _explain_schema(row: WireRow) -> Explained:
    term = STATES[row["state"]]
    if not row["verdicts"] and row["reason"]:  # which ends in the framework's own words
        why = capital(one_line(short_paths(row["reason"]), LONGEST_QUOTE))
        return Explained(term, why, is_lost=row["kept"] is False)
    if row["kept"] is False and row["harms"]:
        return explain_loss(row["state"], row["findings"])
    return Explained(term, term.meaning, is_kept=bool(row["kept"]))


def explain_loss(state: State, flaws: Sequence[Flaw]) -> Explained:
    """A lost schema, explained by its worst flaw: a request that fails, and then an empty field."""

    def rank(flaw: Flaw) -> tuple[bool, ...]:
        verdict = flaw["verdict"]
        traits = (verdict == "rejected", verdict == "broken", "copy" not in flaw)
        return (*traits, bool(flaw.get("emptied")), verdict == "loosened", verdict == "tightened")

    worst = max((flaw for flaw in flaws if not flaw.get("minor")), key=rank, default=None)
    term = STATES[state]
    return Explained(term, _consequence(worst) if worst else term.meaning, is_lost=True)


def _consequence(flaw: Flaw) -> str:
    field = f"“{flaw['field']}”" if flaw["field"] else "the root"
    sent = "The prompt's copy of the schema" if "copy" in flaw else "The schema that is sent"
    message = one_line(flaw["message"], LONGEST_QUOTE).rstrip(".")
    witness = one_line(flaw.get("witness", "a value"), LONGEST_QUOTE)
    if flaw["verdict"] == "rejected":
        return f"By its rules, the provider refuses the request: {message}."
    if flaw["verdict"] == "ignored":
        return f"By its rules, the provider does not enforce all of {field}: {message}."
    if flaw["verdict"] == "broken":
        return f"{sent} is broken at {field}: {message}."
    if flaw.get("emptied"):
        return f"{sent} leaves no room for data in {field}, so it forbids {witness}."
    if flaw["verdict"] == "tightened":
        return f"{sent} forbids {witness}, which yours allows."
    prose = ": the constraint is only in a description" if flaw.get("in_prose") else ""
    return f"{sent} allows {witness}, which yours forbids{prose}."
