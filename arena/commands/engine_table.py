"""`arena matrix --engines`: each schema feature in each grammar engine."""

from pathlib import Path

from arena.engines import ENGINES
from arena.engines.measure import measure
from arena.load.arenas import load_arena
from arena.report.engines import table
from arena.report.formats.markdown import render

PAGE = Path("docs/engine-matrix.md")


def page() -> str:
    """The page's text. No framework takes part, so it needs no run of the matrix."""
    cases = load_arena("wire_fidelity").cases
    features = {case.details["name"]: case for case in cases}
    measured = measure(ENGINES, [case.schema for case in features.values()])
    return render(table(list(zip(features.values(), measured, strict=True))))
