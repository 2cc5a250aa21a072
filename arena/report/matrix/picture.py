"""The README's picture: what each framework's first call does with each kind of reply."""

from collections.abc import Mapping

from arena.analysis.matrix import Record, Records
from arena.report.formats.svg import Tile, word_grid
from arena.report.matrix.headline import one_a_framework
from arena.report.matrix.words import SIMULATED
from arena.report.states import STATES
from arena.results import Harm, State

_TITLE = "What each framework does with each kind of reply"
_NOTE = f"{SIMULATED} Each is asked through the call that its docs put first. The safest are first."
_OF_HARMS: dict[Harm, Tile] = {
    "bad_data": Tile("bad data,\nsilently", "red"),
    "signalled_bad_data": Tile("bad data,\nflagged", "amber"),
    "nothing": Tile("nothing,\nsilently", "red"),
    "unbounded": Tile("retries,\nno limit", "plum"),
    "refused": Tile("request\nrefused", "plum"),
    "signalled_nothing": Tile("nothing,\nflagged", "amber"),
    "false_rejection": Tile("turns it\ndown", "amber"),
    "lenient": Tile("lax, like\nPydantic", "sand"),
}
_OF_STATES: dict[State, str] = {
    "valid": "returns it",
    "raised": "raises",
    "reprompted": "asks\nagain",
    "repaired": "repairs",
    "runaway": "your loop\nruns on",
    "class": "not\ncounted",
    "unsupported": "does not\napply",
}
_GROUPS = {
    "valid": "Valid replies",
    "envelope": "Valid JSON, wrapped in something",
    "syntax": "Broken JSON",
    "types": "A wrong type",
    "constraints": "A broken constraint",
    "protocol": "No answer where it was asked for",
}


def picture(records: Records, titles: Mapping[str, str]) -> str:
    """`titles` says in words what each fault is."""
    shown = list(one_a_framework(records).values())
    places = dict.fromkeys(
        (group, fault) for r in shown for group, own in r["by_fault"].items() for fault in own
    )
    rows = [
        (
            _GROUPS.get(group, group),
            titles.get(fault, fault),
            [_tile(r, group, fault) for r in shown],
        )
        for group, fault in places
    ]
    return word_grid(_TITLE, _NOTE, [record["product"] for record in shown], rows)


def _tile(record: Record, group: str, fault: str) -> Tile:
    for harm, faults in (record["harms"] or {}).items():
        if fault in faults:
            return _OF_HARMS[harm]
    state: State = record["by_fault"].get(group, {}).get(fault, "unsupported")
    return Tile(_OF_STATES.get(state, STATES[state].label), STATES[state].colour)
