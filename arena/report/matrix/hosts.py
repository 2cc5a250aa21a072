"""The tables of docs/hosts.md: each recommended entry on Bedrock and on Ollama."""

from collections.abc import Iterator

from arena.analysis.matrix import HOSTS, Record, Records
from arena.dialects import DEFAULT_MODELS
from arena.escaping import for_markdown
from arena.model import CALL_CAP
from arena.report.matrix import words

_COLUMNS = (
    *("entry", "call", "asks by", "bad data", "nothing", "most calls"),
    *("output schemas kept", "tool schemas kept"),
)
_MECHANISMS = {"json_schema": "native format", "json_object": "JSON mode"}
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
        yield f"### On {host.capitalize()}, as `{DEFAULT_MODELS[host]}`"
        yield words.table(_COLUMNS, (_row(name, records[name], cells[name]) for name in ranked))


def _rank(cell: Record) -> tuple[float, ...]:
    kept = (cell["schema_features"]["output"] or {}).get("kept", 0)
    harms = (len(cell["harms"].get(harm, ())) for harm in _WORST_FIRST)
    return (not _works(cell), *harms, -kept)


def _works(cell: Record) -> bool:
    return bool(cell["valid"] in ("passed_through", "repaired"))


def _row(name: str, record: Record, cell: Record) -> list[str]:
    entry = words.link(for_markdown(name), f"feature-matrix.md#{words.anchor(name)}")
    if _works(cell):
        calls = "no limit" if cell["most_calls"] > CALL_CAP else str(cell["most_calls"])
        faults = [words.bad_data(cell), words.nothing(cell), calls]
    else:
        faults = [f"a valid reply ends as {cell['valid'].replace('_', ' ')}"]
        faults += [words.NOT_MEASURED] * 2
    mechanism = _MECHANISMS.get(cell["mechanism"], cell["mechanism"] or words.NOT_MEASURED)
    return [
        entry + words.dagger(record, "check", "retry_loop", "converter"),
        for_markdown(record["configuration"]),
        f"{mechanism}, enforced" if cell["strict"] else mechanism,
        *faults,
        *map(_kept, cell["schema_features"].values()),
    ]


def _kept(slot: Record | None) -> str:
    if slot is None:
        return words.NOT_MEASURED
    kept = f"{slot['kept']}/{slot['of']}"
    if cause := slot.get("one_cause"):
        return f"{kept} ({cause['schemas']} {cause['verdict']}: {for_markdown(cause['keyword'])})"
    return kept
