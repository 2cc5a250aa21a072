"""The tables of docs/hosts.md: each recommended entry on Bedrock and on Ollama."""

from collections.abc import Iterator

from arena.dialects import DEFAULT_MODELS
from arena.model import CALL_CAP
from arena.project.hosts import HOSTS
from arena.report.document import Block, Document, Heading, Paragraph, Table, rich
from arena.report.matrix import cells
from arena.report.matrix.cells import NOT_MEASURED, code
from arena.report.words import FIRST_COLUMN, asks_by, provider
from arena.store.matrix import Record, Records

_COLUMNS = (
    *(FIRST_COLUMN, "asks by", *cells.BAD_OR_NOTHING),
    *("most model calls", "output schemas kept", "tool schemas kept"),
)
_WORST_FIRST = ("bad_data", "nothing", "signalled_bad_data", "signalled_nothing", "unbounded")


def tables(records: Records) -> Document:
    blocks = [block for host in HOSTS for block in _table(records, host)]
    if not blocks:
        return [Paragraph(rich(code("arena matrix"), " has not measured these hosts yet."))]
    opening = rich(f"{cells.SIMULATED} ", code("arena matrix"), " writes these tables.")
    return [Paragraph(opening), *blocks]


def _table(records: Records, host: str) -> Iterator[Block]:
    on_it = {name: r["hosts"][host] for name, r in records.items() if host in r.get("hosts", ())}
    if on_it:
        ranked = sorted(on_it, key=lambda name: _rank(on_it[name]))
        yield Heading(rich(f"On {provider(host)}, as ", code(DEFAULT_MODELS[host])), 3)
        yield Table(_COLUMNS, [_row(name, records, on_it[name]) for name in ranked])


def _rank(cell: Record) -> tuple[float, ...]:
    kept = (cell["schema_features"]["output"] or {}).get("kept", 0)
    harms = (len(cell["harms"].get(harm, ())) for harm in _WORST_FIRST)
    return (not _works(cell), *harms, -kept)


def _works(cell: Record) -> bool:
    return bool(cell["valid"] in ("passed_through", "repaired"))


def _row(name: str, records: Records, cell: Record) -> list[str]:
    if _works(cell):
        calls = f"{CALL_CAP}+" if cell["most_calls"] > CALL_CAP else str(cell["most_calls"])
        faults = [*(column(cell) for column in cells.BAD_OR_NOTHING.values()), calls]
    elif cell["valid"] == "provider_rejected":
        faults = ["the provider refuses its request", *[NOT_MEASURED] * 2]
    else:
        ending = cell["valid"].replace("_", " ")
        faults = [f"even a valid reply ends as “{ending}”", *[NOT_MEASURED] * 2]
    return [
        cells.who(name, records[name], cells.on_page("feature-matrix.md", records)),
        asks_by(cell["mechanism"], cell["strict"]) or NOT_MEASURED,
        *faults,
        *map(cells.kept, cell["schema_features"].values()),
    ]
