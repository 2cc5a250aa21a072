"""What became of each reply that was given to `arena check`."""

import json
from collections import defaultdict
from collections.abc import Iterator

from arena.escaping import for_a_line, one_line
from arena.findings.check import Check
from arena.generate.from_schema import REPLY
from arena.generate.logged import WORDS
from arena.model import Case, Route, Slot
from arena.report.document import Block, Cell, Items
from arena.report.routes import Routes
from arena.report.words import happened
from arena.results import AnswerRow

WIDTH = 160
VALID = WORDS["valid"]


def replies(check: Check) -> Iterator[Block]:
    by_reply: dict[tuple[str, str], dict[str, list[Route]]] = defaultdict(lambda: defaultdict(list))
    trials: dict[tuple[str, str], list[str]] = defaultdict(list)
    for result in (checked.result for checked in check.checked_routes if checked.is_asked):
        own = defaultdict(list)
        for case, row in result.rows(REPLY):
            what = case.details.get("what", VALID)
            title = case.title if what == VALID else f"{case.title}, which {for_a_line(what)}"
            own[title, case.turns[0].answer or ""].append((case, row))
        for reply, rows in own.items():
            trials[reply] += [row["key"] for _, row in rows]
            by_reply[reply]["\n".join(_fates(rows, result.subject.slot))].append(result.route)
    routes = Routes(check)
    for (title, text), by_fate in by_reply.items():
        heading = Cell(f"Your {title}: {one_line(text, WIDTH)}", "warn", tuple(trials[title, text]))
        fates = [(fate, routes.named(own)) for fate, own in by_fate.items() if fate]
        yield Items(heading, fates or [("no entry got as far as a reply", "")])


def ending(row: AnswerRow, slot: Slot) -> str:
    if row["outcome"] in ("unsupported", "error", "hung"):
        return one_line(row["reason"] or "", WIDTH)
    if row["exception"]:
        return "stopped by the call cap" if row["outcome"] == "runaway" else str(row["exception"])
    got = one_line(json.dumps(row["value"], ensure_ascii=False), WIDTH)
    if slot == "output":
        return f"the caller gets {got}"
    return "the tool never runs" if row["value"] is None else f"the tool runs with {got}"


def _script(case: Case) -> str:
    first, *later = case.turns
    if case.id.endswith("cut_off"):
        return "cut off at the token limit"
    if first.calls:
        return "beside a call to another tool"
    return "sent once" if later else "sent every time"


def _fates(rows: list[tuple[Case, AnswerRow]], slot: Slot) -> Iterator[str]:
    """Scripts that end alike share a line."""
    scripts = defaultdict(list)
    for case, row in rows:
        if row["outcome"] == "unsupported" and (case.turns[0].calls or not row["calls"]):
            continue
        parts = [happened(row)]
        if row["outcome"] == "raised":
            parts[0] += f": {row['exception']}"
        elif row["silent_failure"] or not row["score"]["valid"] or row["outcome"] == "repaired":
            parts.append(ending(row, slot))
        if row["unjudged_repair"]:
            parts[-1] += ", which is not judged without --intended"
        if slot == "tool" and row["silent_failure"] and row["feedback"] != "told":
            parts.append("the model is not told")
        scripts["; ".join(parts)].append(_script(case))
    for fate, names in scripts.items():
        yield fate if len(scripts) == 1 else f"{' or '.join(names)}: {fate}"
