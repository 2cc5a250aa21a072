"""A record's figures as the text of a cell, the same on every page."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from arena.analysis.matrix import Record
from arena.results import Harm

SIMULATED = "Real frameworks, against a simulated model with scripted replies."
NOT_MEASURED = "–"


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


def dagger(record: Record, *pieces: str) -> str:
    return " †" if set(pieces) & set(record["left_to_caller"]) else ""


def faults(record: Record, harm: Harm) -> str:
    if record["harms"] is None:
        return NOT_MEASURED
    return str(len(record["harms"].get(harm, ())))


def bad_data(record: Record) -> str:
    return _with_signalled(faults(record, "bad_data"), faults(record, "signalled_bad_data"))


def nothing(record: Record) -> str:
    return _with_signalled(faults(record, "nothing"), faults(record, "signalled_nothing"))


def retries(record: Record) -> str:
    if not record["bounded"]:
        return "no limit"
    asked = record["reprompts"]
    return f"up to {asked['most_extra_calls']}" if asked["trials"] else "never"


def if_enforced(record: Record) -> str:
    """The faults that still bring bad data or nothing."""
    harms = record["enforced"].get("harms")
    if harms is None:
        return NOT_MEASURED
    if refused := record["enforced"]["refused"]:
        return f"{refused} trials refused"
    counted = ("bad_data", "signalled_bad_data", "nothing", "signalled_nothing", "lenient")
    return str(sum(len(harms.get(harm, ())) for harm in counted))


def _with_signalled(silent: str, signalled: str) -> str:
    if signalled in ("0", NOT_MEASURED):
        return silent
    return f"{signalled} signalled" if silent == "0" else f"{silent}, and {signalled} signalled"
