"""Entries, targets and trials in words that need no legend, the same in every report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from arena.analysis.kinds import answer, wire
from arena.model import Arena, Entry, Slot
from arena.results import AnswerRow, Verdict, WireRow

PROVIDERS = {
    "openai-chat": "OpenAI Chat",
    "openai-responses": "OpenAI Responses",
    "anthropic": "Anthropic",
    "gemini": "Gemini",
    "bedrock": "Bedrock",
    "ollama": "Ollama",
}
FIRST_COLUMN = "framework and call"
SILENTLY, SIGNALLED = "silently", "with a warning or flag"
VERDICTS: dict[Verdict, str] = {
    "verbatim": "kept",
    "rebuilt": "kept, though rewritten",
    "loosened": "loosened",
    "tightened": "narrowed",
    "broken": "broken",
    "rejected": "refused by the provider",
    "ignored": "partly ignored by the provider",
}
RAISED_FIRST = "not sent: the framework raised"

_MECHANISMS = {
    "prompt": "the prompt",
    "json_object": "JSON mode",
    "json_schema": "response format",
    "tool": "tool call",
}
# How a value is handed over, and how none is. A stored label does not say which slot it is of.
_HANDED: dict[Slot | None, tuple[str, str]] = {
    "output": ("returned", "returned nothing"),
    "tool": ("ran the tool with", "never ran the tool"),
    None: ("passed on", "passed on nothing"),
}
_ENDINGS = {
    "error": "ended in error",
    "unsupported": "not applicable",
    "hung": "hung",
    "runaway": "kept asking until arena stopped it",
    "provider_rejected": "was refused by the provider",
    "raised": "raised an exception",
    "reprompted": "asked again, and got a right answer",
    "repaired": "repaired the reply",
}
_BEFORE_BAD_DATA = {
    "passed_through": "",
    "reprompted": "asked again, then ",
    "repaired": "changed the reply, and ",
}
_OUTCOME_OF = {short: outcome for outcome, short in answer.SHORT.items()}
_ANSWER_LABEL = re.compile(r"(\w+) \((\d+)\)(!s?)?(\?)?(~)?")
_VERDICT_OF = {mark: verdict for verdict, mark in wire.MARKS.items()}
_WIRE_LABEL = re.compile(f"([{''.join(_VERDICT_OF)}]+)(~)?", re.IGNORECASE | re.ASCII)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {plural or noun + 's'}"


def named(entry: Entry) -> str:
    """The product and the call. An entry that describes no call goes by its id."""
    return f"{entry.product_name}: {entry.description or entry.id}"


def named_with_id(entry: Entry) -> str:
    return f"{named(entry)} ({entry.id})" if entry.description else named(entry)


def titled(arena: Arena) -> str:
    return f"{arena.title} ({arena.id})" if arena.title else arena.id


def provider(dialect: str) -> str:
    return PROVIDERS.get(dialect, dialect)


def asks_by(mechanism: str | None, strict: bool | None) -> str:
    """How a request carried the schema. Strict asks the provider to enforce it."""
    way = _MECHANISMS.get(mechanism or "", "")
    return f"strict {way}" if way and strict else way


@dataclass(frozen=True)
class _Ending:
    outcome: str
    calls: int
    is_silent: bool
    is_signalled: bool
    is_false_rejection: bool
    is_of_the_class: bool
    is_lenient: bool = False


def happened(row: AnswerRow, slot: Slot) -> str:
    """What the entry did, as the rest of a sentence about it."""
    ending = _Ending(
        row["outcome"],
        row["calls"],
        is_silent=row["silent_failure"],
        is_signalled=row["signal"] is not None,
        is_false_rejection=row["false_rejection"],
        is_of_the_class=row["owner"] == "class",
        is_lenient=row["harm"] == "lenient",
    )
    if row["state"] == "provider":
        return f"{_HANDED[slot][0]} what the provider had made valid{_after(row['calls'])}"
    return _told(ending, slot)


def became(row: WireRow) -> str:
    """What became of a schema."""
    if not row["verdicts"]:
        return RAISED_FIRST if row["unsent"] else _ENDINGS.get(row["outcome"], row["outcome"])
    if wire.is_unanswered(row) and not row["class_changed"]:
        return wire.NO_ANSWER
    return _fate(row["verdicts"], row["harms"], class_changed=row["class_changed"])


def of_label(label: str) -> str:
    """A label as baselines and the matrix store it. One that has no marks stays as it is."""
    if found := _ANSWER_LABEL.fullmatch(label):
        short, calls, silent, rejected, of_the_class = found.groups()
        marks = (bool(silent), silent == "!s", bool(rejected), bool(of_the_class))
        return _told(_Ending(_OUTCOME_OF.get(short, short), int(calls), *marks), None)
    if found := _WIRE_LABEL.fullmatch(label):
        verdicts = [_VERDICT_OF[mark.upper()] for mark in found[1]]
        harms = [_VERDICT_OF[mark] for mark in found[1] if mark.isupper()]
        return _fate(verdicts, harms, class_changed=bool(found[2]))
    return {"–": _ENDINGS["unsupported"], "raises": RAISED_FIRST}.get(label, label)


def _told(ending: _Ending, slot: Slot | None) -> str:
    if ending.outcome in ("error", "unsupported"):
        return _ENDINGS[ending.outcome]
    text = _what(ending, slot)
    if ending.outcome not in ("runaway", "hung"):
        text += _after(ending.calls)
    if ending.is_of_the_class:
        return f"{text}: the fault of the class made from the schema, not of the framework"
    return f"turned down a valid reply: {text}" if ending.is_false_rejection else text


def _what(ending: _Ending, slot: Slot | None) -> str:
    handed, nothing = _HANDED[slot]
    how = SIGNALLED if ending.is_signalled else SILENTLY
    if ending.outcome == "returned_nothing":
        if ending.is_of_the_class:
            return nothing
        return f"{nothing}, {how}" if ending.is_silent else f"{nothing}, and told the model why"
    if not ending.is_silent or ending.is_of_the_class:
        if ending.outcome == "repaired" and ending.is_of_the_class:
            return "changed the reply"
        if ending.outcome == "reprompted" and ending.is_of_the_class:
            return "asked again"
        return _ENDINGS.get(ending.outcome, f"{handed} the reply as it came")
    if ending.outcome not in _BEFORE_BAD_DATA:
        return f"{_ENDINGS[ending.outcome]}, and {handed} bad data or none, {how}"
    before = _BEFORE_BAD_DATA[ending.outcome]
    if ending.is_lenient:
        return f"{before}let it through, as Pydantic does"
    return f"{before}{handed} bad data, {how}"


def _after(calls: int) -> str:
    return "" if calls == 1 else f" ({calls} model calls)"


def _fate(verdicts: Sequence[Verdict], harms: Sequence[Verdict], *, class_changed: bool) -> str:
    said = [VERDICTS[verdict] for verdict in verdicts if verdict in harms]
    minor = [v for v in verdicts if v not in harms and v not in ("verbatim", "rebuilt")]
    slight = " and ".join(VERDICTS[verdict] for verdict in minor)
    if said:
        text = " and ".join(said) + (f", and slightly {slight}" if minor else "")
    else:
        text = f"kept, though slightly {slight}" if minor else VERDICTS[verdicts[0]]
    if class_changed:
        return f"not counted, as making a class or function changed it first (then {text})"
    return text
