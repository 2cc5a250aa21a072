"""A run's headline heat map: its first arena, on its first target."""

from collections import defaultdict

from arena.analysis.coverage import gaps
from arena.errors import bad_input
from arena.model import Entry
from arena.report.formats.svg import heat_map
from arena.report.targets import about_provider
from arena.report.vocabulary import STATES
from arena.results import State, target_of
from arena.store.reader import Run


def svg(run: Run) -> str:
    arena = min(run.arenas.values(), key=lambda each: each.kind != "answer")
    found: dict[str, dict[tuple[str, str], set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in run.rows(arena.id):
        found[target_of(row)][row["entry"], row["case"]].add(row["state"])
    targets = [each for each in run.targets if each.name in found]
    if not targets:
        raise bad_input(f"has no trial of {arena.id}", "finish it with --resume.", file=run.folder)
    target = next((each for each in targets if each.dialect in arena.dialects), targets[0])
    # An entry that does not speak that target's dialect is shown on its own.
    shown_on = {name: each for each in (*targets[::-1], target) for name, _ in found[each.name]}
    cells = {
        cell: states
        for each in targets
        for cell, states in found[each.name].items()
        if shown_on[cell[0]] is each
    }
    ran = {case for _, case in cells}
    groups = list(dict.fromkeys(case.group for case in arena.cases))
    cases = sorted((c for c in arena.cases if c.id in ran), key=lambda c: groups.index(c.group))

    def label(entry: Entry) -> str:
        where = "" if shown_on[entry.id] is target else f" on {shown_on[entry.id].dialect}"
        is_control = entry.is_control and cases[0].slot == "output"
        return f"{entry.id}{where} (control)" if is_control else f"{entry.id}{where}"

    rows: dict[str, list[State]] = {
        label(entry): [
            next((word for word in STATES if word in cells.get((name, case.id), ())), "unsupported")
            for case in cases
        ]
        for name, entry in run.entries.items()
        if name in shown_on
    }
    note = f"{target.name}. {about_provider(target.responder, run.header['date'])}"
    if left_out := gaps(run):
        note = " ".join(["Only a part of a run.", *(gap.text for gap in left_out), note])
    columns = [(case.group, case.fault or case.id) for case in cases]
    return heat_map(arena.title, note, columns, rows)
