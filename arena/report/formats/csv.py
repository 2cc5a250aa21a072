"""A run as CSV: a line for each trial. Columns are only ever added, at the end."""

import csv
import io
import json
from collections.abc import Iterable, Sequence

from arena.escaping import for_spreadsheet
from arena.model import Json
from arena.report.vocabulary import STATES
from arena.results import Row

COLUMNS = (
    *("arena", "case", "entry", "framework", "control", "provider", "dialect", "model"),
    *("variant", "stream", "repeat", "simulated", "state", "outcome", "mechanism", "strict"),
    *("calls", "transport_retries", "valid", "faithful", "silent_failure", "false_rejection"),
    *("caught_by", "owner", "verdicts", "verdict", "exception", "reason", "value", "partial"),
    "result",
)


def trials(rows: Iterable[Row], simulated: Sequence[str], *, partial: bool = False) -> str:
    """The rows as CSV. `simulated` names the providers whose replies are scripted."""
    lines = (_fields(row, simulated=row["provider"] in simulated, partial=partial) for row in rows)
    return table(COLUMNS, lines)


def table(header: Sequence[str], lines: Iterable[Sequence[Json]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_written, line) for line in lines)
    return out.getvalue()


def _fields(row: Row, *, simulated: bool, partial: bool) -> list[Json]:
    value = None if row["value"] is None else json.dumps(row["value"], ensure_ascii=False)
    verdicts = " ".join(row["verdicts"]) if row["kind"] == "wire" else ""
    derived = {"verdicts": verdicts, "value": value, "partial": partial}
    derived["result"] = STATES[row["state"]].word
    fields = {"simulated": simulated, **row["score"], **row, **derived}
    return [fields.get(name) for name in COLUMNS]


def _written(value: Json) -> str:
    if isinstance(value, str):
        return for_spreadsheet(value)
    return "" if value is None else json.dumps(value)
