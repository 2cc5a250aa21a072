"""What the page shows of a run, of `arena check` and of `arena diff`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from arena.analysis.baseline import cell_keys
from arena.analysis.coverage import gaps
from arena.analysis.diff import ChangedCell, Diff
from arena.analysis.tally import Tally, tally_by_target
from arena.findings.audit import Audit
from arena.findings.calls import Calls
from arena.findings.check import Check
from arena.model import Arena, Case, Json, Target
from arena.report import calls, check, diff, kinds
from arena.report.document import Cell, Heading, Paragraph, Table, Tone
from arena.report.html import blocks
from arena.report.html.packing import Shown, where
from arena.report.html.page import Page
from arena.report.kinds import audit, wire
from arena.report.replies import replies
from arena.report.summary import is_audit, is_check, shortfalls, summary, versions
from arena.report.targets import about_provider
from arena.report.vocabulary import STATES
from arena.results import Row
from arena.store.reader import Run

_SLOTS = {"output": "output schema", "tool": "tool input"}


def of_run(run: Run) -> Page:
    trials = [Shown(run, row) for row in run.rows()]
    if is_check(run):
        return _of_check(run, trials)
    if is_audit(run):
        return _of_audit(run, trials)
    if run.of_own_calls:
        return _of_calls(run, trials)
    arenas = [_arena(run, arena) for arena in run.arenas.values()]
    title = "; ".join(arena.title or arena.id for arena in run.arenas.values())
    lacks_trials = any(gap.cause != "errors" for gap in gaps(run))
    tables = summary(run, brief=True)
    return Page(title, trials, arenas, "", shortfalls(run), None, tables, lacks_trials)


def of_diff(result: Diff, runs: Mapping[str, Run]) -> Page:
    """`runs` holds "old" and "new", where they are run folders: a baseline has no evidence."""
    changed = {change.key for change in result.changes}
    behind: dict[str, list[Shown]] = defaultdict(list)  # each changed cell's trials
    parts = [(side, part) for side, run in runs.items() for part in run.parts]
    for side, run in parts:
        for row in run.rows():
            for key in changed.intersection(cell_keys(run.trial(row))):
                behind[key].append(Shown(run, row, side))
    trials = list({(t.side, t.row["key"]): t for own in behind.values() for t in own}.values())
    arenas = {a.id: _described(run, a) for _, run in parts for a in run.arenas.values()}
    opening = diff.opening(result)
    if result.changes:
        opening.append(Paragraph("An underlined result opens its evidence.", "muted"))
    for title, changes in groupby(result.changes, diff.title):
        own = list(changes)
        lines = [_change(change, behind[change.key]) for change in own]
        table = Table(("entry", "case", "old", "new", "where"), lines)
        opening += [Heading(f"{title} ({len(own)})"), table]
    if result.packages:
        packages = Table(("adapter", "package", "old", "new"), result.packages)
        opening += [Heading("Packages that differ"), packages]
    opening += diff.closing(result)
    title = "What changed between two runs"
    return Page(title, trials, [*arenas.values()], diff.headline(result), None, opening)


def _change(change: ChangedCell, trials: Sequence[Shown]) -> list[Cell | str]:
    """The repeats that show the change come first: on the worse side, the failures."""

    def keys(side: str, *, failures_first: bool) -> tuple[str, ...]:
        rows = sorted(
            (t.row for t in trials if t.side == side), key=lambda r: (r["case"], r["repeat"])
        )
        telling = [row for row in rows if _grade(row) == ("failed" if failures_first else "passed")]
        return tuple(dict.fromkeys(f"{side}{row['key']}" for row in (*telling, *rows)))

    improved = change.verdict == "improved"
    tone: Tone = "good" if improved else "plain"
    if change.is_regression:
        tone = "bad"
    was, now = diff.sides(change)
    old = Cell(was, "plain", trials=keys("old", failures_first=improved))
    new = Cell(now, tone, trials=keys("new", failures_first=not improved))
    return [change.series.entry, change.case, old, new, Cell(change.where, "muted")]


def _grade(row: Row) -> str:
    """A probe that broke, or a call that never came, lowers a rate as a failure does."""
    verdict = row["verdict"] if row["kind"] == "tool_call" else None
    is_loss = STATES[row["state"]].fails or verdict in ("broke", "no_call", "not_served")
    return "failed" if is_loss else "passed"


def _of_check(run: Run, trials: list[Shown]) -> Page:
    """Each case meets one provider, so the heat map has no filter for it."""
    checked = Check(run)
    arenas = [
        _described(run, arena) | {"charted": arena.kind == "answer", "joinsProviders": True}
        for arena in run.arenas.values()
    ]
    findings = [*check.findings(checked, full=True), *replies(checked), *versions(run)]
    opening = [*check.overview(checked), *findings]
    if own := run.of_own_calls:
        opening += calls.summary(Calls(own), full=True)
        trials = [*trials, *(Shown(own, row) for row in own.rows())]
        arenas += [_described(own, arena) for arena in own.arenas.values()]
    headline = check.headline(checked).text.rstrip(".")
    return Page(check.title(checked), trials, arenas, headline, shortfalls(run), opening)


def _of_audit(run: Run, trials: list[Shown]) -> Page:
    """Its own tables lead to the evidence, so it needs no heat map."""
    (arena,) = run.arenas.values()
    opening = audit.summary(run, arena, brief=False, full=True)[1:-1]
    headline = audit.headline(Audit(run)).text.rstrip(".")
    return Page(arena.title, trials, [_described(run, arena)], headline, shortfalls(run), opening)


def _of_calls(run: Run, trials: list[Shown]) -> Page:
    found, arenas = Calls(run), [_described(run, arena) for arena in run.arenas.values()]
    headline, opening = calls.headline(found).text.rstrip("."), calls.body(found, full=True)
    return Page(calls.title(found), trials, arenas, headline, shortfalls(run), opening)


def _arena(run: Run, arena: Arena) -> Json:
    described = _described(run, arena) | {"charted": True}
    kind = kinds.KINDS[arena.kind]
    if not (charts := kind.charts(run, arena)):
        return described
    tables = kind.summary(run, arena, brief=False)[1:]
    return described | {"charts": blocks.render(charts), "tables": blocks.render(tables)}


def _described(run: Run, arena: Arena) -> Json:
    groups = list(dict.fromkeys(case.group for case in arena.cases))
    tallies = tally_by_target(run.answer_rows(arena.id)) if arena.kind == "answer" else {}
    return {
        "id": arena.id,
        "kind": arena.kind,
        "title": arena.title or arena.id,
        "description": arena.description,
        "ranksControls": arena.kind != "answer" or arena.cases[0].slot == "tool",
        "targets": [_target(run, arena, each, tallies.get(each.name, {})) for each in run.targets],
        "cases": [
            _case(arena, c) for c in sorted(arena.cases, key=lambda c: groups.index(c.group))
        ],
    }


def _target(run: Run, arena: Arena, target: Target, tallies: Mapping[str, Tally]) -> Json:
    about = about_provider(target.provider, run.header.get("recorded") or run.header["date"])
    label = target.name
    if arena.kind == "wire" and target.is_scripted:
        about = wire.SIMULATED
    elif arena.kind == "tool_call" and target.is_scripted:  # no score of the model that it names
        label = f"simulated · {target.provider} · {target.dialect}"
    origin = "live" if target.is_live else "simulated" if target.is_scripted else "replayed"
    tiers = {entry: tally.tier for entry, tally in tallies.items()}
    return where(vars(target)) | {"label": label, "about": about, "origin": origin, "tiers": tiers}


def _case(arena: Arena, case: Case) -> Json:
    is_wire = arena.kind == "wire"
    return {
        "id": case.id,
        "title": case.title,
        "group": case.group,
        "fault": case.details["name"] if is_wire else case.fault or case.id,
        "slot": _SLOTS[case.slot] if is_wire else "",
    }
