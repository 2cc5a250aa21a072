"""An entry's record as the cells of a table, the same on every page and on the site."""

import re
from collections.abc import Callable, Mapping

from arena.analysis.matrix import dialect_of
from arena.analysis.tiers import rank_of
from arena.dialects import DEFAULT_DIALECTS
from arena.model import CALL_CAP, USUAL_DIALECT
from arena.report.document import Span, rich
from arena.report.matrix.faults import joined, listed
from arena.report.vocabulary import STATES, VERDICTS
from arena.report.words import count, provider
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


def on_page(page: str, records: Records) -> Address:
    """Links to the heading of each entry's framework on the matrix's page, at this address."""
    return lambda name: f"{page}#{anchor(records[name]['product'])}"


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


def faults(record: Record, *harms: Harm) -> str:
    """The faults that do one of these harms, by name, or "" for none."""
    return listed([fault for harm in harms for fault in record["harms"].get(harm, ())])


def bad_data(record: Record) -> str:
    return _either_way(faults(record, "bad_data"), faults(record, "signalled_bad_data"))


def nothing(record: Record) -> str:
    return _either_way(faults(record, "nothing"), faults(record, "signalled_nothing"))


def _either_way(silent: str, flagged: str) -> str:
    ways = (("silently", silent), ("flagged", flagged))
    return joined([rich(f"{how} for ", said) for how, said in ways if said], "; ")


def retries(record: Record) -> str:
    if not record["bounded"]:
        return f"{CALL_CAP}+ times"
    if not (asked := record["reprompts"])["trials"]:
        return "never"
    return "once" if asked["most_extra_calls"] == 1 else f"up to {asked['most_extra_calls']} times"


def if_enforced(record: Record) -> str:
    """What still goes wrong where the provider enforces the schema."""
    if refused := record["enforced"]["refused"]:
        return f"the provider refuses {count(refused, 'trial')}"
    harms: list[Harm] = [
        "bad_data",
        "signalled_bad_data",
        "nothing",
        "signalled_nothing",
        "lenient",
    ]
    return faults(record["enforced"], *harms) or "no"


def output_schemas(record: Record) -> list[Record | None]:
    """What became of the output schemas on each default dialect. A single one says nothing."""
    own = (record["schema_features"][dialect]["output"] for dialect in DEFAULT_DIALECTS)
    return [cell if cell and cell["of"] > 1 else None for cell in own]


def fraction(slot: Record | None) -> str:
    """`kept` in a word. A star marks one that a single cause has sunk."""
    if slot is None:
        return "–"
    return f"{slot['kept']}/{slot['of']}{'*' if 'one_cause' in slot else ''}"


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
