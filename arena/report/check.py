"""The answer of `arena check`: what breaks, worst first, then one table, then the count."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from arena.analysis.check import BAD_VALUES
from arena.escaping import for_a_line
from arena.findings.check import Check, CheckedRoute
from arena.findings.kinds import LEVELS
from arena.generate.from_schema import VALID, VIOLATION
from arena.model import GATEWAY_DIALECT, Subject
from arena.report import findings as listing
from arena.report.document import Cell, Document, Paragraph, Table
from arena.report.findings import TONES, FindingsReport
from arena.report.replies import replies
from arena.report.routes import Routes
from arena.report.vocabulary import FINDING_KINDS, NOT_OFFERED, NOT_TESTED, SOUND
from arena.report.words import FIRST_COLUMN, count, named_with_id

MOST_CALLS_NAMED = 4  # in the short table; past that, ids stand under their product
MOST_COLUMNS = 5  # of a table of many subjects; past that, a column stands for a framework


def report(check: Check, *, full: bool) -> FindingsReport:
    found = listing.blocks(
        check.findings, partial(Routes(check).named, briefly=not full), full=full
    )
    body = [*found, *replies(check), *_overview(check, full=full)]
    return FindingsReport(title(check), body, _verdict(check, full=full))


def title(check: Check) -> str:
    streamed = ", streamed" if any(target.stream for target in check.run.targets) else ""
    if len(check.subjects) > 1:
        slots = Counter(subject.slot for subject in check.subjects)
        nouns = {"output": "output schema", "tool": "tool"}
        return " and ".join(count(n, nouns[slot]) for slot, n in sorted(slots.items())) + streamed
    (subject,) = check.subjects
    slot = "an output schema" if subject.slot == "output" else "a tool's input"
    return f"{for_a_line(subject.name)} as {slot}{streamed}: {_tried(check, subject)}"


def _tried(check: Check, subject: Subject) -> str:
    cases = check.run.arenas[subject.values].cases if subject.values else ()
    counts = Counter(case.group for case in cases)
    bad = count(sum(counts[group] for group in BAD_VALUES), "bad value")
    if 0 < counts[VIOLATION] < subject.violations:
        bad += f" (--limit {subject.violations} tries all)"
    return f"{count(counts[VALID], 'valid value')}, {bad}"


def _verdict(check: Check, *, full: bool) -> Paragraph:
    if check.measured_nothing:
        return Paragraph("Nothing could be tested, so this is no pass.", "bad")
    text = listing.counted(check.findings, full=full)
    if check.ignored:
        text += f" Your settings ignore {len(check.ignored)}."
    return Paragraph(text, listing.tone(check.findings))


def _overview(check: Check, *, full: bool) -> Document:
    routes = Routes(check)
    is_alone = len(check.subjects) == 1
    table = _by_entry(check, routes, full=full) if is_alone or full else _by_subject(check, routes)
    notes = [routes.caption, *_how_mcp_tools_went(check)]
    notes += listing.compared_with_source([each for each in check.subjects if each.mcp])
    if gateway := check.run.gateway():
        notes.append(f"Each framework spoke {GATEWAY_DIALECT} to the real gateway, {gateway}.")
    return [table, Paragraph(" ".join(notes), "muted")]


def _how_mcp_tools_went(check: Check) -> Iterator[str]:
    results = [v.result for v in check.checked_routes if v.is_asked and v.result.subject.mcp]
    if any(result.entry.mcp for result in results):
        yield "Each framework's own MCP client talked to a stand-in for the server."
    if without := dict.fromkeys(result.entry.id for result in results if not result.entry.mcp):
        yield f"With no MCP client, an ordinary tool is the stand-in in {', '.join(without)}."


def _by_entry(check: Check, routes: Routes, *, full: bool) -> Table:
    lines: dict[tuple[str, str], dict[str, list[CheckedRoute]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for checked in check.checked_routes:
        result = checked.result
        line = (result.entry.id, routes.subject(result.subject))
        lines[line][routes.column(result.route)].append(checked)
    asked = [line for line, own in lines.items() if any(v.is_asked for v in chain(*own.values()))]
    names_calls = full or len(asked) <= MOST_CALLS_NAMED
    rows: list[list[Cell | str]] = []
    last = ""
    for name, subject in sorted(asked, key=lambda line: list(check.run.entries).index(line[0])):
        entry, own = check.run.entries[name], lines[name, subject]
        title = named_with_id(entry) if names_calls else entry.product_name
        row: list[Cell | str] = ["" if title == last else title]
        if not names_calls:
            row.append(name)
        elif len(check.subjects) > 1:
            row.append(subject)
        rows.append([*row, *(_cell(own[column]) for column in routes.columns)])
        last = title
    if not names_calls:
        return Table(["framework", "id", *routes.headings], rows, stacked=True)
    subjects = ["subject"] if len(check.subjects) > 1 else []
    return Table([FIRST_COLUMN, *subjects, *routes.headings], rows, stacked=True)


def _by_subject(check: Check, routes: Routes) -> Table:
    asked = [checked for checked in check.checked_routes if checked.is_asked]
    is_few = len({checked.result.route for checked in asked}) <= MOST_COLUMNS
    lines: dict[str, dict[str, list[CheckedRoute]]] = defaultdict(lambda: defaultdict(list))
    columns: dict[str, None] = {}
    for checked in asked:
        entry, route = checked.result.entry, checked.result.route
        column = entry.product_name
        if is_few:
            column += f"\n{entry.id}\n{routes.heading(route)}"
        lines[routes.subject(checked.result.subject)][column].append(checked)
        columns[column] = None
    rows = [
        [Cell(name), *(_cell(own[column], routes) if own[column] else "" for column in columns)]
        for name, own in lines.items()
    ]
    return Table(["", *columns], rows)


def _cell(checked_routes: Sequence[CheckedRoute], routes: Routes | None = None) -> Cell:
    """The worst of these results. With `routes`, it names the one provider where that happens."""
    asked = [checked for checked in checked_routes if checked.is_asked]
    sent = tuple(checked.result.wire["key"] for checked in asked if checked.result.wire)
    if not asked:
        return NOT_OFFERED.cell
    if all(checked.is_sound for checked in asked):
        return replace(SOUND.cell, trials=sent, why=listing.NOTHING_FOUND)
    found = [each for checked in asked for each in checked.findings if each.level != "note"]
    if not found or not any(checked.is_measured for checked in asked):
        why = listing.why([each for checked in asked for each in checked.findings])
        return replace(NOT_TESTED.cell, trials=sent, why=why or "No trial could have failed.")
    worst = min((each.kind for each in found), key=list(LEVELS).index)
    alike = [each for each in found if each.kind == worst]
    text = FINDING_KINDS[worst].word
    if routes and len({checked.result.route.dialect for checked in asked}) > 1:
        first, *others = {routes.heading(route) for each in alike for route in each.routes}
        text += "" if others else f" on {first}"
    trials = tuple(dict.fromkeys(key for each in alike for key in each.trials))
    return Cell(text, TONES[LEVELS[worst]], trials=trials or sent, why=listing.why(alike))
