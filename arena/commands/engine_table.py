"""`arena matrix --engines`: each schema feature in each grammar engine."""

from pathlib import Path

from arena.engines import ENGINES
from arena.engines.measure import measure
from arena.load.arenas import load_arena
from arena.report.formats.markdown import render
from arena.report.matrix.engines import TITLE, document

PAGE = Path("docs/engine-matrix.md")


def page() -> str:
    """No framework takes part, so it needs no run of the rest of the matrix."""
    cases = load_arena("wire_fidelity").cases
    features = {case.details["name"]: case for case in cases}
    measured = measure(ENGINES, [case.schema for case in features.values()])
    table = render(document(list(zip(features.values(), measured, strict=True))))
    return f"# {TITLE}\n\n{table}\n[Grammar engines](engines.md) has the method and its limits.\n"
