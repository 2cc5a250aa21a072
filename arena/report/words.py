"""Entries, targets and trials in phrases that need no legend, the same in every report."""

from collections.abc import Sequence

from arena.dialects import LABELS
from arena.model import Arena, Entry
from arena.report.vocabulary import STATES, VERDICTS
from arena.results import SILENT_FAILURES, AnswerRow, State, Verdict, WireRow

FIRST_COLUMN = "framework and call"
SLOTS = {"output": "As an output schema", "tool": "As a tool's input"}

_MECHANISMS = {
    "prompt": "the prompt",
    "json_object": "JSON mode",
    "json_schema": "response format",
    "tool": "tool call",
}
# What came before a bad ending, which its state does not say.
_ON_THE_WAY = {
    "raised": STATES["raised"].word,
    "reprompted": STATES["reprompted"].word,
    "repaired": "changed the reply",
}
_NAMED_BY: dict[State, list[Verdict]] = {
    "refused": ["rejected"],
    "broken": ["broken"],
    "emptied": ["tightened"],
    "altered": ["loosened", "tightened"],
    "looser": ["loosened"],
    "tighter": ["tightened"],
}


def count(number: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def named(entry: Entry) -> str:
    """The product and the call. An entry that describes no call goes by its id."""
    return f"{entry.product_name}: {entry.description or entry.id}"


def named_with_id(entry: Entry) -> str:
    return f"{named(entry)} ({entry.id})" if entry.description else named(entry)


def titled(arena: Arena) -> str:
    return f"{arena.title} ({arena.id})" if arena.title else arena.id


def provider(dialect: str) -> str:
    return LABELS.get(dialect, dialect)


def asks_by(mechanism: str | None, strict: bool | None) -> str:
    """How a request carried the schema. Strict asks the provider to enforce it."""
    way = _MECHANISMS.get(mechanism or "", "")
    return f"strict {way}" if way and strict else way


def happened(row: AnswerRow) -> str:
    """What became of an answer."""
    return ending_in(row["state"], row["outcome"], row["calls"])


def ending_in(state: State, outcome: str, calls: int) -> str:
    """An answer's state as a phrase, with the way there and the model calls that it took."""
    details = []
    if state in (*SILENT_FAILURES, "false_rejection", "class") and outcome in _ON_THE_WAY:
        details.append(_ON_THE_WAY[outcome])
    if calls != 1 and outcome not in ("error", "unsupported", "runaway", "hung"):
        details.append(f"{calls} model calls")
    phrase = STATES[state].phrase
    return f"{phrase} ({', '.join(details)})" if details else phrase


def became(row: WireRow) -> str:
    """What became of a schema."""
    fate = schema_in(row["state"], row["harms"])
    is_rewritten = row["state"] == "intact" and "rebuilt" in row["verdicts"]
    return f"{fate}, though rewritten" if is_rewritten else fate


def schema_in(state: State, harms: Sequence[Verdict]) -> str:
    """A schema's state as a phrase, and then each verdict against it that the state leaves out."""
    others = [VERDICTS[harm].word for harm in harms if harm not in _NAMED_BY.get(state, harms)]
    phrase = STATES[state].phrase
    return f"{phrase}, and also {' and '.join(others)}" if others else phrase
