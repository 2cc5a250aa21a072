"""A record's figures as the text of a cell, the same on every page."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from urllib.parse import quote

from arena.analysis.matrix import Record
from arena.analysis.tiers import rank_of
from arena.escaping import for_markdown
from arena.report.vocabulary import STATES, VERDICTS
from arena.report.words import count
from arena.results import Harm

SIMULATED = "Real frameworks, against a simulated model with scripted replies."
NO, NOT_MEASURED, NOT_APPLICABLE = "no", "not measured", "does not apply"

Columns = Mapping[str, Callable[[Record], str]]  # each gives Markdown

_LEFT_TO_CALLER = {
    "check": "the check is your own code",
    "retry_loop": "the retry loop is your own code",
    "converter": "arena converts the schema for it",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already. A short row is padded."""
    padded = ([*row, *[""] * (len(header) - len(row))] for row in rows)
    lines = [header, ["---"] * len(header), *padded]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def anchor(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))


def link(text: str, address: str) -> str:
    """`text` is Markdown already."""
    return f"[{text}]({quote(address, safe=':/#?=&%')})"


def who(name: str, record: Record, page: str = "") -> str:
    """The product, the call, and last the id that commands take."""
    product = link(for_markdown(record["product"]), f"{page}#{anchor(name)}")
    call = for_markdown(record["configuration"]) + remarks(record)
    return f"{product} {release(record)}".strip() + f"<br><sub>{call}<br>{for_markdown(name)}</sub>"


def release(record: Record) -> str:
    return for_markdown(record["version"].rpartition(" ")[2])


def remarks(record: Record) -> str:
    said = [text for piece, text in _LEFT_TO_CALLER.items() if piece in record["left_to_caller"]]
    said += ["deprecated"] if record["deprecated"] else []
    return f" ({'; '.join(said)})" if said else ""


def rank(record: Record) -> tuple[int, ...]:
    counts = {harm: len(faults) for harm, faults in record["harms"].items()}
    return rank_of(record["tier"], counts)


def share(part: int, whole: int) -> str:
    return f"{part} of {whole}" if whole else NOT_APPLICABLE


def replies(record: Record, *harms: Harm) -> str:
    """How many of the scripted replies do one of these harms. A fault's two cases count once."""
    number = sum(len(record["harms"].get(harm, ())) for harm in harms)
    return f"for {count(number, 'reply', 'replies')}" if number else NO


def bad_data(record: Record) -> str:
    return _with_signalled(replies(record, "bad_data"), replies(record, "signalled_bad_data"))


def nothing(record: Record) -> str:
    return _with_signalled(replies(record, "nothing"), replies(record, "signalled_nothing"))


def retries(record: Record) -> str:
    if not record["bounded"]:
        return "no limit"
    if not (asked := record["reprompts"])["trials"]:
        return "never"
    return "once" if asked["most_extra_calls"] == 1 else f"up to {asked['most_extra_calls']} times"


def if_enforced(record: Record) -> str:
    enforced = record["enforced"]
    if enforced["refused"]:
        return f"the provider refuses {count(enforced['refused'], 'trial')}"
    return replies(
        enforced, "bad_data", "signalled_bad_data", "nothing", "signalled_nothing", "lenient"
    )


def kept(slot: Record | None) -> str:
    """Of one entry's schemas, on one dialect and in one slot."""
    if slot is None:
        return NOT_APPLICABLE
    lines = [share(slot["kept"], slot["of"])]
    if unanswered := slot.get("unanswered"):
        lines.append(f"<sub>{len(unanswered)} more {STATES['unanswered'].word}</sub>")
    if cause := slot.get("one_cause"):
        lost = f"{cause['schemas']} {VERDICTS[cause['verdict']].phrase}"
        lines.append(f"<sub>{lost}, all over {for_markdown(cause['keyword'])}</sub>")
    return "<br>".join(lines)


def _with_signalled(silent: str, signalled: str) -> str:
    ways = ((silent, "silently"), (signalled, "flagged"))
    return ", and ".join(f"{how} {said}" for said, how in ways if said != NO) or NO


HARM_COLUMNS: Columns = {
    "returns bad data": bad_data,
    "returns `None` or empty text": nothing,
    "lets through what Pydantic does, such as `NaN`": lambda record: replies(record, "lenient"),
    "retries": retries,
}
MORE_HARM_COLUMNS: Columns = {
    "turns down a valid reply": lambda record: replies(record, "false_rejection"),
    "goes wrong even if the provider enforces schemas": if_enforced,
}
