"""A run's headline heat map: its first arena, on its first target."""

from collections import defaultdict

from arena.analysis.coverage import gaps
from arena.errors import bad_input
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
    targets = run.targets
    target = next((each for each in targets if each.name in found), None)
    if target is None:
        raise bad_input(f"has no trial of {arena.id}", "finish it with --resume.", file=run.folder)
    cells = found[target.name]
    entries, ran = ({cell[part] for cell in cells} for part in (0, 1))
    groups = list(dict.fromkeys(case.group for case in arena.cases))
    cases = sorted((c for c in arena.cases if c.id in ran), key=lambda c: groups.index(c.group))
    rows: dict[str, list[State]] = {
        f"{name} (control)" if entry.is_control and cases[0].slot == "output" else name: [
            next((word for word in STATES if word in cells.get((name, case.id), ())), "unsupported")
            for case in cases
        ]
        for name, entry in run.entries.items()
        if name in entries
    }
    note = f"{target.name}. {about_provider(target.responder, run.header['date'])}"
    if left_out := gaps(run):
        note = " ".join(["Only a part of a run.", *(gap.text for gap in left_out), note])
    columns = [(case.group, case.fault or case.id) for case in cases]
    return heat_map(arena.title, note, columns, rows)
