"""trials.jsonl, checked as it is read: a row that was edited or doubled never reaches a count."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType

from arena.errors import bad_input
from arena.model import COORDINATES, OUTCOMES, Json, Row
from arena.store.lines import whole_lines

TARGET_FIELDS = ("provider", "dialect", "model", "variant", "stream")

_Types = Mapping[str, type | tuple[type, ...]]
_TEXT = (str, NoneType)
_SHARED: _Types = {
    "framework": str,
    "control": bool,
    "repeat": int,
    "mechanism": _TEXT,
    "strict": (bool, NoneType),
    "calls": int,
    "transport_retries": int,
    "value": object,
    "exception": _TEXT,
    "score": dict,
    "caught_by": _TEXT,
    "reason": _TEXT,
}
_BLAME: _Types = {"silent_failure": bool, "false_rejection": bool, "owner": str}
_BY_KIND: Mapping[str, _Types] = {
    "answer": {**_SHARED, **_BLAME, "first_reply": _TEXT, "handling": _TEXT, "feedback": _TEXT},
    "tool_call": {
        **_SHARED,
        **_BLAME,
        "study": str,
        "verdict": _TEXT,
        "tool": _TEXT,
        "truncated": bool,
    },
    "wire": {
        **_SHARED,
        **dict.fromkeys(("verdicts", "findings", "lost"), list),
        "slot": str,
        "handed": str,
        "complete": bool,
        "class": (dict, NoneType),
    },
}
_SCORE: _Types = {"valid": bool, "faithful": bool, "problems": list}
_FINDING: _Types = {"verdict": str, "pointer": str, "keyword": _TEXT, "message": str}


@dataclass(frozen=True)
class Damage:
    line: int
    what: str


def read_rows(path: Path, header: Json) -> Iterator[Row]:
    for found in _checked(path, header):
        if isinstance(found, Damage):
            fix = "repeat the run's command with --resume, which replaces that line."
            raise bad_input(found.what, fix, file=path, place=f"line {found.line}")
        yield found


def sound_rows(path: Path, header: Json) -> Iterator[Row]:
    """Leaves out what `read_rows` would stop at."""
    return (found for found in _checked(path, header) if not isinstance(found, Damage))


def _checked(path: Path, header: Json) -> Iterator[Row | Damage]:
    targets = {tuple(target[name] for name in TARGET_FIELDS) for target in header["targets"]}
    first_lines: dict[str, int] = {}
    for number, (_, line) in enumerate(whole_lines(path), 1):
        try:
            row = json.loads(line)
            flaw = _stranger(row, header, targets) or _wrong_field(row)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            flaw = "not a trial"
        if flaw:
            yield Damage(number, flaw)
        elif (first := first_lines.setdefault(row["key"], number)) != number:
            yield Damage(number, f"holds the trial of line {first} a second time")
        else:
            yield row


def _stranger(row: Row, header: Json, targets: set[tuple[Json, ...]]) -> str | None:
    is_ours = (
        row["key"] == "|".join([str(row[name]) for name in COORDINATES])
        and row["kind"] == header["arenas"][row["arena"]]["kind"]
        and row["entry"] in header["entries"]
        and tuple([row[name] for name in TARGET_FIELDS]) in targets
    )
    return None if is_ours else "not a trial of this run"


def _wrong_field(row: Row) -> str | None:
    name = _mistyped(row, _BY_KIND[row["kind"]])
    if name is None and row.get("outcome") not in OUTCOMES:
        name = "outcome"
    if name is None and _mistyped(row["score"], _SCORE):
        name = "score"
    if name is None and any(_mistyped(each, _FINDING) for each in row.get("findings", ())):
        name = "findings"
    return name and f'the trial\'s "{name}" is missing, or is not what arena wrote'


def _mistyped(record: Json, types: _Types) -> str | None:
    for name, expected in types.items():
        if name not in record or not isinstance(record[name], expected):
            return name
    return None
