"""How each kind of arena is shown."""

from typing import Protocol, TypeVar

from arena.model import Arena, Evidence, Trial
from arena.report.document import Document
from arena.report.glance import Glance
from arena.report.kinds import answer, audit, tool_call, wire
from arena.results import AnswerRow, AuditRow, Row, ToolCallRow, WireRow
from arena.store.reader import Run

_Row = TypeVar("_Row", contravariant=True)


class Presenter(Protocol):
    def summary(self, run: Run, arena: Arena, *, brief: bool) -> Document:
        """The arena's part of a report."""

    def charts(self, run: Run, arena: Arena) -> Document:
        """What the page draws of it, beside the heat map."""


class Detailed(Presenter, Protocol[_Row]):
    def glance(self, trial: Trial, row: _Row, evidence: Evidence) -> Glance:
        """What `arena show` leads with."""

    def detail(self, trial: Trial, row: _Row, evidence: Evidence) -> Document:
        """What `arena show --full` says before the exchanges."""


_ANSWER: Detailed[AnswerRow] = answer
_WIRE: Detailed[WireRow] = wire
_TOOL_CALL: Detailed[ToolCallRow] = tool_call
_AUDIT: Detailed[AuditRow] = audit
KINDS: dict[str, Presenter] = {
    "answer": _ANSWER,
    "wire": _WIRE,
    "tool_call": _TOOL_CALL,
    "audit": _AUDIT,
}


def detail(trial: Trial, row: Row, evidence: Evidence) -> Document:
    if row["kind"] == "answer":
        return _ANSWER.detail(trial, row, evidence)
    if row["kind"] == "wire":
        return _WIRE.detail(trial, row, evidence)
    if row["kind"] == "audit":
        return _AUDIT.detail(trial, row, evidence)
    return _TOOL_CALL.detail(trial, row, evidence)


def glance(trial: Trial, row: Row, evidence: Evidence) -> Glance:
    if row["kind"] == "answer":
        return _ANSWER.glance(trial, row, evidence)
    if row["kind"] == "wire":
        return _WIRE.glance(trial, row, evidence)
    if row["kind"] == "audit":
        return _AUDIT.glance(trial, row, evidence)
    return _TOOL_CALL.glance(trial, row, evidence)
