"""The matrix's picture: what each framework's first call does with each kind of reply."""

from collections.abc import Mapping

from arena.report.formats.svg import word_grid
from arena.report.matrix.cells import SIMULATED, own_api
from arena.report.matrix.headline import one_a_framework
from arena.report.vocabulary import STATES
from arena.store.matrix import Records

_TITLE = "What each framework does with each kind of reply"
_NOTE = f"{SIMULATED} Each is asked for a final answer, through the call that its docs put first."
_GROUPS = {
    "valid": "Valid replies",
    "envelope": "Valid JSON, wrapped in something",
    "syntax": "Broken JSON",
    "types": "A wrong type",
    "constraints": "A broken constraint",
    "protocol": "No answer where it was asked for",
}


def picture(records: Records, titles: Mapping[str, str]) -> str:
    """The picture as SVG. `titles` says in words what each fault is."""
    shown = list(one_a_framework(records).values())
    places = dict.fromkeys(
        (group, fault) for r in shown for group, own in r["by_fault"].items() for fault in own
    )
    rows = [
        (
            _GROUPS.get(group, group),
            titles.get(fault, fault),
            [STATES[r["by_fault"].get(group, {}).get(fault, "unsupported")] for r in shown],
        )
        for group, fault in places
    ]
    own = [f"{record['product']} is asked {api}." for record in shown if (api := own_api(record))]
    return word_grid(_TITLE, " ".join([_NOTE, *own]), [record["product"] for record in shown], rows)
