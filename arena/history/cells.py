"""A trial as history remembers it: a result, or a gap where the release proves nothing."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from arena import scorer
from arena.analysis.matrix import ANSWERS, SCHEMAS
from arena.escaping import one_line
from arena.model import Case, Raised
from arena.results import AnswerRow, Flaw, Row, WireRow, came_back
from arena.store.labels import CellFacts, Symptom
from arena.store.reader import Run

ARENAS = (ANSWERS, SCHEMAS)
# The day on which each simulated model came out. Frameworks choose how to ask by its name.
MODEL_DAYS = {
    "gpt-4.1": "2025-04-14",
    "claude-sonnet-4-6": "2026-02-17",
    "gemini-3.5-flash": "2026-05-19",
}
# The matrix cannot judge such a cell either, so it says nothing of one release.
NOT_TESTED: CellFacts = {"gap": "the case cannot be put to this entry"}

_LONGEST_REASON = 200
_OF_AN_ADDRESS_OR_PATH = re.compile(r"""\w+://[^\s'"`)]*|(?<![\w@.])(\w:)?[/\\][^\s'"`()]*[/\\]""")
_INNERMOST_FILE = re.compile(r'.*File "([^"]+)"', re.DOTALL)
_WRONG_CALL = re.compile(r"unexpected keyword argument|required (positional|keyword-only) argument")


class FollowedCell(NamedTuple):
    dialect: str
    arena: str
    case: str


def cell_of(row: Row) -> FollowedCell:
    return FollowedCell(row["dialect"], row["arena"], row["case"])


def control_of(cell: FollowedCell) -> FollowedCell:
    """The plainest case on the same route. A release that fails it does not fit the adapter."""
    if cell.arena == ANSWERS:
        return cell._replace(case="valid")
    return cell._replace(case=f"flat.{cell.case.rpartition('.')[2]}")


def gap(reason: str) -> CellFacts:
    """A result that proves nothing. Its reason is committed, so it has no folder or URL."""
    return {"gap": one_line(_OF_AN_ADDRESS_OR_PATH.sub("", reason), _LONGEST_REASON)}


def is_gap(result: CellFacts) -> bool:
    return "gap" in result


def results_of(run: Run, cells: Iterable[FollowedCell]) -> dict[FollowedCell, CellFacts]:
    """Each cell's result, from a run of its control and, if that passed, of the cell."""
    rows = {cell_of(row): row for row in run.rows()}
    return {cell: _result_or_gap(run, rows, cell) for cell in cells}


def passes(control: Row) -> bool:
    return control["outcome"] in ("passed_through", "repaired") and came_back(control)


def _result_or_gap(run: Run, rows: Mapping[FollowedCell, Row], cell: FollowedCell) -> CellFacts:
    if not passes(control := rows[control_of(cell)]):
        if control["score"]["valid"] and control["outcome"] == "unsupported":
            return gap(_why(control))  # the reply came through, but no schema was seen
        return gap(f"a valid reply does not come through: {_why(control)}")
    row = rows[cell]
    if row["outcome"] in ("error", "hung"):  # a busy machine may be the cause
        return gap(_why(row))
    if row["reason"] and (raised := run.evidence(row).exception) and _is_a_misfit(raised):
        return gap(f"the adapter does not fit: {raised.name}: {raised.message}")
    return result_of(row, run.trial(row).case)


def _why(row: Row) -> str:
    """Why a trial proves nothing. Of a traceback, that is the last line with an error."""
    reason = row["reason"] or row["outcome"].replace("_", " ")
    lines = reason.strip().splitlines()
    if "Traceback" in reason or row["outcome"] == "error":
        return next((line for line in reversed(lines) if "Error" in line), lines[-1])
    return reason


def _is_a_misfit(raised: Raised) -> bool:
    """Whether the adapter or a package used a name or an argument that this release lacks."""
    innermost = _INNERMOST_FILE.match(raised.traceback)
    is_in_adapter = innermost is not None and innermost[1].endswith("adapter.py")
    if is_in_adapter and raised.name in ("AttributeError", "TypeError"):
        return True
    return "TypeError" in raised.causes and bool(_WRONG_CALL.search(raised.message))


def result_of(row: Row, case: Case) -> CellFacts:
    """What `arena diff` compares, less what moves with no consequence, such as a lost title."""
    if row["kind"] == "answer" and row["state"] not in ("class", "unsupported", "error"):
        return _answer_facts(row, case)
    if row["kind"] == "wire" and row["kept"] is not None:
        return _schema_facts(row)
    return NOT_TESTED


def _answer_facts(row: AnswerRow, case: Case) -> CellFacts:
    return {
        "outcome": row["outcome"],
        "mechanism": row["mechanism"],
        "strict": row["strict"],
        "calls": row["calls"],
        "feedback": row["feedback"],
        "silent_failure": row["silent_failure"],
        "false_rejection": row["false_rejection"],
        # Stored histories do not tell the two apart, and `calls` shows which it was.
        "state": "reprompted" if row["state"] == "gave_up" else row["state"],
        "harm": row["harm"],
        "findings": frozenset(filter(None, [symptom_of_harm(row, case)])),
    }


def _schema_facts(row: WireRow) -> CellFacts:
    is_sent = bool(row["verdicts"])
    return {
        "outcome": "sent" if is_sent else "unsent",
        "mechanism": row["mechanism"],
        "strict": row["strict"],
        "verdicts": (row["harms"] or ["kept"]) if is_sent else [],
        "state": "intact" if is_sent and not row["harms"] else row["state"],
        "findings": frozenset(symptom_of_flaw(f) for f in row["findings"] if not f.get("minor")),
    }


def symptom_of_flaw(flaw: Flaw) -> Symptom:
    traits = [name for name in ("emptied", "copy", "sent_as") if flaw.get(name)]
    return Symptom(flaw["verdict"], flaw["keyword"], (flaw.get("rule", "-"), *traits))


def symptom_of_harm(row: AnswerRow, case: Case) -> Symptom | None:
    """A harm and its cause in any schema, where the reply is bare JSON that breaks one keyword."""
    turn = case.turns[0]
    if not row["harm"] or case.tools or turn.plain or turn.finish != "stop":
        return None
    found = scorer.extract_json(turn.answer or "")
    if found is None or found.step != "whole" or not isinstance(found.value, dict):
        return None
    keywords = {each.keyword for each in scorer.mismatches(case.schema, found.value)}
    if len(keywords) != 1:
        return None
    return Symptom(row["harm"], keywords.pop(), ("once" if case.turns[1:] else "always",))
