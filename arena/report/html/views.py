"""What the page shows of a run, of `arena check` and of `arena diff`."""

from collections.abc import Mapping

from arena.analysis.baseline import cell_keys
from arena.analysis.coverage import gaps
from arena.analysis.diff import Diff
from arena.analysis.tally import Tally, tally_by_target
from arena.findings.of_run import has_findings
from arena.model import Arena, Case, Json, Target
from arena.report import diff, kinds
from arena.report.html import blocks
from arena.report.html.packing import Shown, where
from arena.report.html.page import Page
from arena.report.kinds import wire
from arena.report.summary import findings_reports, shortfalls, summary, versions
from arena.report.targets import about_provider
from arena.store.header import stored_target
from arena.store.reader import Run

_SLOTS = {"output": "output schema", "tool": "tool input"}


def of_run(run: Run) -> Page:
    trials = [Shown(part, row) for part in run.parts for row in part.rows()]
    if has_findings(run):
        return _findings_page(run, trials)
    arenas = [_arena(run, arena) for arena in run.arenas.values()]
    title = "; ".join(arena.title or arena.id for arena in run.arenas.values())
    lacks_trials = any(gap.cause != "errors" for gap in gaps(run))
    tables = summary(run, brief=True)
    return Page(title, trials, arenas, "", shortfalls(run), None, tables, lacks_trials)


def of_diff(result: Diff, runs: Mapping[str, Run]) -> Page:
    """The page of a diff. `runs` holds "old" and "new", where they are run folders."""
    changed = {change.key for change in result.changes}
    parts = [(side, part) for side, run in runs.items() for part in run.parts]
    trials = [
        Shown(part, row, side)
        for side, part in parts
        for row in part.rows()
        if changed.intersection(cell_keys(part.trial(row)))
    ]
    arenas = {a.id: _described(part, a) for _, part in parts for a in part.arenas.values()}
    title, opening = "What changed between two runs", diff.document(result, runs)
    return Page(title, trials, [*arenas.values()], diff.headline(result), None, opening)


def _findings_page(run: Run, trials: list[Shown]) -> Page:
    """The page of a check or an audit, whose own tables lead to the evidence."""
    *others, main = findings_reports(run, brief=False, full=True)
    opening = [*main.body, *(block for each in others for block in each.document), *versions(run)]
    # Each of a check's values meets one provider, so its heat map has no filter for that.
    arenas = [
        _described(part, arena) | {"charted": arena.kind == "answer", "joinsProviders": True}
        for part in run.parts
        for arena in part.arenas.values()
    ]
    headline = main.verdict.text.rstrip(".")
    return Page(main.title or headline, trials, arenas, headline, shortfalls(run), opening)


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
    about = about_provider(target.responder, run.header.get("recorded") or run.header["date"])
    label = target.name
    if arena.kind == "wire" and target.is_scripted:
        about = wire.SIMULATED
    elif arena.kind == "tool_call" and target.is_scripted:  # no score of the model that it names
        label = f"simulated · {target.responder} · {target.dialect}"
    origin = "live" if target.is_live else "simulated" if target.is_scripted else "replayed"
    tiers = {entry: tally.tier for entry, tally in tallies.items()}
    return where(stored_target(target)) | {
        "label": label,
        "about": about,
        "origin": origin,
        "tiers": tiers,
    }


def _case(arena: Arena, case: Case) -> Json:
    is_wire = arena.kind == "wire"
    return {
        "id": case.id,
        "title": case.title,
        "group": case.group,
        "fault": case.details["name"] if is_wire else case.fault or case.id,
        "slot": _SLOTS[case.slot] if is_wire else "",
    }
