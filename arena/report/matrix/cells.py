"""An entry's record as the cells of a table, the same on every page and on the site."""

import re
from collections.abc import Callable, Mapping

from arena.analysis.matrix import dialect_of
from arena.analysis.tiers import rank_of
from arena.model import USUAL_DIALECT
from arena.report.document import Span, Table, rich
from arena.report.vocabulary import STATES, VERDICTS
from arena.report.words import FIRST_COLUMN, count, provider
from arena.results import Harm
from arena.store.matrix import Record, Records

SIMULATED = "Real frameworks, against a simulated model with scripted replies."
NOT_MEASURED, NOT_APPLICABLE = "not measured", STATES["unsupported"].word

Columns = Mapping[str, Callable[[Record], str]]
Address = Callable[[str], str]  # from an entry's id to the link for it, or "" for none

_LEFT_TO_CALLER = {
    "check": "the check is your own code",
    "retry_loop": "the retry loop is your own code",
    "converter": "arena converts the schema for it",
}


def table(records: Records, columns: Columns, address: Address) -> Table:
    rows = [
        [who(name, record, address), *(cell(record) for cell in columns.values())]
        for name, record in records.items()
    ]
    return Table([FIRST_COLUMN, *columns], rows)


def on_page(page: str) -> Address:
    """Links to each entry's heading on the matrix's page, which is at this address."""
    return lambda heading: f"{page}#{anchor(heading)}"


def anchor(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))


def code(text: str) -> Span:
    return Span(text, style="code")


def small(*parts: Span | str) -> Span:
    return Span(rich(*parts), style="small")


def product(name: str, record: Record, address: Address) -> str:
    """The framework's name as a link, and its release."""
    return rich(Span(record["product"], address(name)), f" {record['release']}".rstrip())


def who(name: str, record: Record, address: Address) -> str:
    """The product, the call, and last the id that commands take."""
    call = record["configuration"] + remarks(record)
    return rich(product(name, record, address), "\n", small(f"{call}\n{name}"))


def remarks(record: Record) -> str:
    said = [text for piece, text in _LEFT_TO_CALLER.items() if piece in record["left_to_caller"]]
    said += ["deprecated"] if record["deprecated"] else []
    said += [own] if (own := own_api(record)) else []
    return f" ({'; '.join(said)})" if said else ""


def own_api(record: Record) -> str:
    """Where the entry met the bad replies, or "" for the usual dialect."""
    dialect = dialect_of(record)
    return "" if dialect == USUAL_DIALECT else f"over the {provider(dialect)} API"


def rank(record: Record) -> tuple[int, ...]:
    return rank_of(record["tier"], {harm: len(faults) for harm, faults in record["harms"].items()})


def share(part: int, whole: int) -> str:
    return f"{part} of {whole}" if whole else NOT_APPLICABLE


def replies(record: Record, *harms: Harm) -> str:
    """How many replies do one of these harms, or "" for none. A fault's two cases count once."""
    number = sum(len(record["harms"].get(harm, ())) for harm in harms)
    return f"for {count(number, 'reply', 'replies')}" if number else ""


def bad_data(record: Record) -> str:
    return _either_way(replies(record, "bad_data"), replies(record, "signalled_bad_data"))


def nothing(record: Record) -> str:
    return _either_way(replies(record, "nothing"), replies(record, "signalled_nothing"))


def _either_way(silent: str, flagged: str) -> str:
    ways = (("silently", silent), ("flagged", flagged))
    return ", and ".join(f"{how} {said}" for how, said in ways if said)


def retries(record: Record) -> str:
    if not record["bounded"]:
        return "no limit"
    if not (asked := record["reprompts"])["trials"]:
        return "never"
    return "once" if asked["most_extra_calls"] == 1 else f"up to {asked['most_extra_calls']} times"


def _if_enforced(record: Record) -> str:
    if refused := record["enforced"]["refused"]:
        return f"the provider refuses {count(refused, 'trial')}"
    harms: list[Harm] = [
        "bad_data",
        "signalled_bad_data",
        "nothing",
        "signalled_nothing",
        "lenient",
    ]
    return replies(record["enforced"], *harms) or "no"


def kept(slot: Record | None) -> str:
    """How many of one entry's schemas are kept, on one dialect and in one slot."""
    if slot is None:
        return NOT_APPLICABLE
    parts: list[Span | str] = [share(slot["kept"], slot["of"])]
    if unanswered := slot.get("unanswered"):
        parts += ["\n", small(f"{len(unanswered)} more {STATES['unanswered'].word}")]
    if cause := slot.get("one_cause"):
        lost = f"{cause['schemas']} {VERDICTS[cause['verdict']].phrase}"
        parts += ["\n", small(f"{lost}, all over {cause['keyword']}")]
    return rich(*parts)


BAD_OR_NOTHING: Columns = {
    "returns bad data": lambda record: bad_data(record) or "no",
    rich("returns ", code("None"), " or empty text"): lambda record: nothing(record) or "no",
}
HARM_COLUMNS: Columns = {
    **BAD_OR_NOTHING,
    rich("lets through what Pydantic does, such as ", code("NaN")): (
        lambda record: replies(record, "lenient") or "no"
    ),
    "retries": retries,
}
MORE_HARM_COLUMNS: Columns = {
    "turns down a valid reply": lambda record: replies(record, "false_rejection") or "no",
    "goes wrong even if the provider enforces schemas": _if_enforced,
}
