"""The tables of docs/hosts.md: each recommended entry on Bedrock and on Ollama."""

from collections.abc import Iterator

from arena.analysis.matrix import HOSTS, Record, Records
from arena.dialects import DEFAULT_MODELS
from arena.model import CALL_CAP
from arena.report.matrix import words
from arena.report.words import asks_by, provider

_COLUMNS = (
    *("framework and call", "asks by", "returns bad data", "returns `None` or empty text"),
    *("most model calls", "output schemas kept", "tool schemas kept"),
)
_WORST_FIRST = ("bad_data", "nothing", "signalled_bad_data", "signalled_nothing", "unbounded")


def tables(records: Records) -> str:
    parts = [part for host in HOSTS for part in _table(records, host)]
    if not parts:
        return "`arena matrix` has not measured these hosts yet."
    return "\n\n".join([f"{words.SIMULATED} `arena matrix` writes these tables.", *parts])


def _table(records: Records, host: str) -> Iterator[str]:
    cells = {name: r["hosts"][host] for name, r in records.items() if host in r.get("hosts", ())}
    if cells:
        ranked = sorted(cells, key=lambda name: _rank(cells[name]))
        yield f"### On {provider(host)}, as `{DEFAULT_MODELS[host]}`"
        yield words.table(_COLUMNS, (_row(name, records[name], cells[name]) for name in ranked))


def _rank(cell: Record) -> tuple[float, ...]:
    kept = (cell["schema_features"]["output"] or {}).get("kept", 0)
    harms = (len(cell["harms"].get(harm, ())) for harm in _WORST_FIRST)
    return (not _works(cell), *harms, -kept)


def _works(cell: Record) -> bool:
    return bool(cell["valid"] in ("passed_through", "repaired"))


def _row(name: str, record: Record, cell: Record) -> list[str]:
    if _works(cell):
        calls = "no limit" if cell["most_calls"] > CALL_CAP else str(cell["most_calls"])
        faults = [words.bad_data(cell), words.nothing(cell), calls]
    elif cell["valid"] == "provider_rejected":
        faults = ["the provider refuses its request", *[words.NOT_MEASURED] * 2]
    else:
        ending = cell["valid"].replace("_", " ")
        faults = [f"even a valid reply ends as “{ending}”", *[words.NOT_MEASURED] * 2]
    return [
        words.who(name, record, "feature-matrix.md"),
        asks_by(cell["mechanism"], cell["strict"]) or words.NOT_MEASURED,
        *faults,
        *map(words.kept, cell["schema_features"].values()),
    ]
