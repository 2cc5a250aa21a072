"""What happened in a trial, in a few lines. Each kind of arena chooses from these."""

from collections.abc import Iterator
from itertools import groupby

from arena.escaping import one_line
from arena.model import Evidence, Slot
from arena.report.document import Paragraph

LONGEST, END = 230, 60  # characters of one fact, and of those from its end

GlanceLines = list[tuple[str, str | None]]  # one with no text is left out
Glance = tuple[Paragraph, GlanceLines]  # the result in a sentence, and what it rests on

_FINISHES = {"length": "cut off at the token limit", "refusal": "as a refusal"}


def clipped(text: str) -> str:
    """The text in one short line with both its ends, where a cut or a cause would show."""
    line = one_line(text)
    if len(line) <= LONGEST:
        return line
    start, end = line[: LONGEST - END], line[-END:]
    return f"{start.rpartition(' ')[0] or start} … {end.partition(' ')[2] or end}"


def replies(seen: Evidence) -> GlanceLines:
    """The model's first answer, and its last where that is another."""
    said = [(text, len(list(same))) for text, same in groupby(_answers(seen))]
    texts = [text if times == 1 else f"({times} times) {text}" for text, times in said]
    if len(texts) < 2:
        return [("the model sent", text) for text in texts]
    return [("the model sent", texts[0]), ("and in the end", texts[-1])]


def ending(seen: Evidence, slot: Slot) -> GlanceLines:
    raised = seen.exception
    runs = [f"{run.tool}({run.arguments})" for run in seen.tool_runs]
    facts: GlanceLines = []
    if slot == "tool":
        facts.append(("the tool ran as", clipped("; ".join(runs)) or "(it never ran)"))
    elif raised is None and not (seen.hung or seen.error or seen.unsupported):
        is_none = seen.value in (None, "null")
        facts.append(("the caller got", "None" if is_none else clipped(seen.value or "")))
    if raised and not seen.unsupported:  # or else it raised on arena's own refusal
        facts.append(("it raised", clipped(f"{raised.name}: {raised.message}")))
    return facts


def warnings(seen: Evidence, signal: str | None = None) -> GlanceLines:
    """The first warning, or else `signal`, which is the one that reports the failure."""
    every = list(dict.fromkeys((*seen.reported, *seen.warnings)))
    if not every:
        return []
    more = f" (and {len(every) - 1} more)" if len(every) > 1 else ""
    return [
        ("its warning or flag" if signal else "it also warned", clipped(signal or every[0]) + more)
    ]


def _answers(seen: Evidence) -> Iterator[str]:
    for exchange in seen.exchanges:
        if exchange.answer is not None:
            remarks = [_FINISHES.get(exchange.finish)]
            remarks.append("as the provider corrected it" if exchange.constrained else None)
            text = clipped(exchange.answer) or "(an empty reply)"
            yield " ".join([text, *(f"({remark})" for remark in remarks if remark)])
