"""Trials for the page: a small index that is read at once, and evidence that waits for a click."""

import base64
import gzip
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from arena.bodies import for_display
from arena.model import Exchange, Json
from arena.report import forbidden, kinds
from arena.report.explained import explain
from arena.report.html import blocks
from arena.report.paths import short_paths, with_short_paths
from arena.report.rerun import command_for
from arena.report.show import REPLY_LEFT_OUT, is_refused_by_rule, notes, refusal
from arena.report.words import asks_by
from arena.results import Row
from arena.store.labels import label
from arena.store.reader import Run

TRIALS_A_CHUNK = 1000  # compressed together, and unpacked together
FIRST_EXCHANGES = 4  # and the last: those between repeat them


@dataclass(frozen=True)
class Shown:
    """A trial that the page shows."""

    run: Run
    row: Row
    side: str = ""  # "old" or "new", in a comparison of two runs

    @property
    def place(self) -> dict[str, str]:
        """What the page's address calls this trial."""
        row = self.row
        named = {"arena": row["arena"], **where(row), "entry": row["entry"], "case": row["case"]}
        return named | {"repeat": str(row["repeat"] or ""), "side": self.side}

    @property
    def neighbourhood(self) -> tuple[Json, ...]:
        """A sort key that brings like trials close enough together for gzip to see it."""
        row = self.row
        return row["arena"], row["framework"], row["dialect"], row["case"], row["key"], self.side


def where(target: Json) -> dict[str, str]:
    """The three filters that choose a target, from a row or from a stored target."""
    parts = (target["model"], target["variant"], "streamed" if target["stream"] else "")
    model = " · ".join(filter(None, parts))
    return {"provider": target["provider"], "dialect": target["dialect"], "model": model}


def packed(value: Json) -> str:
    data = json.dumps(value, separators=(",", ":")).encode()
    return base64.b64encode(gzip.compress(data, mtime=0)).decode()


def index(trials: Sequence[Shown]) -> Json:
    return columns(map(_summary, trials))


def chunks(trials: Sequence[Shown]) -> Iterator[str]:
    for start in range(0, len(trials), TRIALS_A_CHUNK):
        yield packed(columns(map(_evidence, trials[start : start + TRIALS_A_CHUNK])))


def columns(records: Iterable[dict[str, Json]]) -> Json:
    """The records by field: its distinct values, and which of them each record has.

    So a body is stored once, and beside others of its sort, which compresses a third better.
    """
    fields: dict[str, tuple[dict[Json, int], list[int]]] = {}
    for record in records:
        for name, value in record.items():
            values, picks = fields.setdefault(name, ({}, []))
            picks.append(values.setdefault(value, len(values)))
    return {name: [list(values), picks] for name, (values, picks) in fields.items()}


def _summary(shown: Shown) -> dict[str, Json]:
    row = shown.row
    return {
        **shown.place,
        "outcome": row["outcome"],
        "calls": row["calls"],
        "mechanism": row["mechanism"],
        "asksBy": asks_by(row["mechanism"], row["strict"]),
        "state": row["state"],
        "grade": label(row) if row["kind"] == "tool_call" and row["verdict"] else "",
        "harm": row["harm"] if row["kind"] == "answer" else None,
        "kept": row["kept"] if row["kind"] == "wire" else None,
        "byCaller": row.get("owner") == "caller",
    }


def _evidence(shown: Shown) -> dict[str, Json]:
    run, row = shown.run, shown.row
    trial, seen = run.trial(row), with_short_paths(run.evidence(row))
    raised, reason = seen.exception, row["reason"] and short_paths(row["reason"])
    numbered = list(enumerate(seen.exchanges, 1))
    kept = numbered[:FIRST_EXCHANGES] + numbered[FIRST_EXCHANGES:][-1:]
    marks = forbidden.marks(trial, row, seen)
    remarks = [_remarks(exchange, marks[number - 1]) for number, exchange in kept]
    if seen.hops:
        first = [(number, hop.exchange) for number, hop in enumerate(seen.hops, 1)]
        first = first[:FIRST_EXCHANGES] + first[FIRST_EXCHANGES:][-1:]
        onward = (", ".join(filter(None, ("gateway to provider", each))) for each in remarks)
        kept, remarks = first + kept, [*("framework to gateway" for _ in first), *onward]
    return {
        "why": explain(row).sentence,
        "forbidden": forbidden.about_the_ending(marks),
        "refusal": refusal(row),
        "withoutReplies": REPLY_LEFT_OUT if is_refused_by_rule(row) else None,
        "reason": None if row["outcome"] == "raised" or refusal(row) else reason,
        "detail": blocks.render(kinds.detail(trial, row, seen)),
        "notes": tuple((note.text, note.link) for note in notes(trial)),
        "exchanges": tuple(
            (n, x.path, x.status, said) for (n, x), said in zip(kept, remarks, strict=True)
        ),
        "answers": tuple(exchange.answer for _, exchange in kept),
        "requests": tuple(for_display(exchange.request) for _, exchange in kept),
        "replies": tuple(for_display(exchange.reply) for _, exchange in kept),
        "value": seen.value,
        "exception": raised and f"{raised.name}: {raised.message}",
        "traceback": raised and raised.traceback,
        "toolRuns": "\n".join(f"{call.tool}({call.arguments})" for call in seen.tool_runs),
        "warnings": "\n".join([*seen.warnings, *(f"Blocked: {host}" for host in seen.blocked)]),
        "command": command_for(run, trial, portable=True),
    }


def _remarks(exchange: Exchange, forbidden_by: str) -> str:
    remarks = {
        "cut off": exchange.finish == "length",
        "as a refusal": exchange.finish == "refusal",
        "changed by the provider to fit the schema": exchange.constrained,
        "a transport retry": exchange.retry,
        "from the harness": exchange.local,
        forbidden_by: bool(forbidden_by),
    }
    return ", ".join(words for words, applies in remarks.items() if applies)
