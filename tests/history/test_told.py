"""Real runs of the OpenAI SDK, beside an invented history of it."""

import re

import pytest

from arena.commands import matrix
from arena.commands.check import check
from arena.commands.history import arenas
from arena.findings.check import Check
from arena.history import files
from arena.history.cells import cell_of, gap, result_of
from arena.history.record import Culprit, History, Sample
from arena.report.site.catalogue import Catalogue
from arena.report.site.folder import write_site
from arena.run.options import RunOptions
from tests.report.hostile import HOSTILE

ENTRY = "vanilla_typed"
MODELS = """
from pydantic import BaseModel

class Order(BaseModel):
    prices: dict[str, int]
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    cases = ["valid", "flat.output", "map.output"]
    return matrix.run_matrix(
        RunOptions.from_flags(entries=[ENTRY], cases=cases, out=tmp_path_factory.mktemp("matrix"))
    )


@pytest.fixture(scope="module")
def results(run):
    """Of a schema that is kept, and of a map, which the provider refuses."""
    rows = [row for row in run.wire_rows() if row["dialect"] == "openai-chat"]
    found = {row["case"]: (cell_of(row), result_of(row, run.trial(row).case)) for row in rows}
    assert (found["flat.output"][1]["state"], found["map.output"][1]["state"]) == (
        "intact",
        "refused",
    )
    return found


@pytest.fixture
def invent(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(cell, old, new, versions, package="openai"):
        entry, asked = run.entries[ENTRY], files.TodaysQuestions.of(arenas())
        history = History(ENTRY, "openai", files.call_digest(entry), asked.models, asked.cases)
        history.add(Sample("0.1", "2026-01-01", "m", True, str(gap(HOSTILE)["gap"])))
        for version, result in zip(versions, (old, new), strict=True):
            history.add(Sample(version, "2026-06-01", "m", True, cells={cell: result}))
        history.causes[(*versions, cell)] = Culprit({package: versions})
        files.write(history, entry)

    return write


def notes(folder, page):
    return re.findall(
        r'class="since" href="[^"]*">([^<]*)<', (folder / page).read_text(encoding="utf-8")
    )


def test_the_site_notes_a_change_on_its_cell_and_shows_gaps(run, results, invent, tmp_path):
    (flat, kept), (a_map, refused) = results["flat.output"], results["map.output"]
    site = tmp_path / "site"
    invent(flat, refused, kept, ("1.4.1", "1.4.2"))
    write_site(Catalogue(run), site)
    assert notes(site, "features/flat.html") == ["fixed in 1.4.2"]
    assert notes(site, "features/map.html") == []
    page = (site / "frameworks/vanilla.html").read_text(encoding="utf-8")
    assert "OpenAI SDK 1.4.2" in page and "Gaps, which say" in page and "<script>" not in page
    (event,) = re.findall(
        r'class="since" href="[^#]*#(.*?)"', (site / "features/flat.html").read_text()
    )
    assert re.search(f'id="{event}">.*OpenAI SDK 1.4.2', page) and event != "history"

    invent(a_map, kept, refused, ("1.4.1", "1.4.2"), package="pydantic")
    write_site(Catalogue(run), site)
    assert notes(site, "features/map.html") == ["as of pydantic 1.4.2"]

    invent(a_map, refused, kept, ("1.4.1", "1.4.2"))  # and the run shows that it is refused
    write_site(Catalogue(run), site)
    assert notes(site, "features/map.html") == []


def test_a_check_names_the_later_release_on_the_same_route_alone(results, invent, write):
    (_, kept), (a_map, refused) = results["flat.output"], results["map.output"]

    def fix_of(checked):
        (finding,) = (each for each in Check(checked).findings if each.kind == "rejected")
        return finding.fix

    source = f"{write('models.py', MODELS)}:Order"
    chat, both = (
        check(
            source,
            settings=RunOptions.from_flags(entries=[ENTRY], dialects=[dialects], env="current"),
        )
        for dialects in ("openai-chat", "openai-*")
    )
    invent(a_map, refused, kept, ("1.0", "999.0"))
    assert "Fixed in OpenAI SDK 999.0" in fix_of(chat)
    assert fix_of(chat).endswith("--with openai==999.0")
    assert "Fixed" not in fix_of(both)
    invent(a_map, refused, kept, ("1.0", "1.1"))
    assert "Fixed" not in fix_of(chat)
