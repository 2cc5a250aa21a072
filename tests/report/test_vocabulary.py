"""The judge decides a trial's state, and every format has the same word for it."""

import base64
import csv
import gzip
import json
import re
from typing import get_args
from xml.etree import ElementTree

import pytest

from arena.analysis.baseline import baseline_of
from arena.analysis.diff import diff
from arena.commands import matrix
from arena.report import export
from arena.report.diff import sides
from arena.report.formats import markdown, terminal
from arena.report.show import at_a_glance
from arena.report.site.catalogue import Catalogue
from arena.report.site.folder import write_site
from arena.report.summary import summary
from arena.report.vocabulary import STATES
from arena.results import State
from arena.run.options import RunOptions
from arena.store.baseline import Baseline
from tests.paths import ROOT
from tests.report.site import VIEWER, Page

ENTRY = "vanilla_typed"
SVG = "{http://www.w3.org/2000/svg}"
REPLIES = [
    ("refusal_always", "nothing, flagged"),
    ("empty_always", "nothing, silently"),
    ("nan_always", "lax like Pydantic"),
    ("missing_always", "raised"),
]
SCHEMAS = [("map.output", "refused"), ("optional.output", "narrowed")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    cases = ["valid", *(case for case, _ in REPLIES + SCHEMAS)]
    return matrix.run_matrix(
        RunOptions.from_flags(entries=[ENTRY], cases=cases, out=tmp_path_factory.mktemp("matrix"))
    )


@pytest.fixture(scope="module")
def site(run, tmp_path_factory):
    write_site(Catalogue(run), folder := tmp_path_factory.mktemp("site"))
    return folder


def row_of(run, case):
    where = f"|{case}|{ENTRY}|mock|openai-chat|gpt-4.1|"
    return next(row for row in run.rows() if where in row["key"] and "tool_" not in row["arena"])


def in_the_page(run, row):
    packed = re.search(r'id="data"[^>]*>([^<]*)<', export.of_run(run, "html"))[1]
    data = json.loads(gzip.decompress(base64.b64decode(packed)))
    columns = ([values[pick] for pick in picks] for values, picks in data["index"].values())
    trials = (dict(zip(data["index"], each, strict=True)) for each in zip(*columns, strict=True))
    place = {name: row[name] for name in ("arena", "case", "provider", "dialect", "model")}
    (trial,) = (each for each in trials if each.items() >= place.items())
    return data["states"][trial["state"]]["word"]


@pytest.mark.parametrize(("case", "word"), REPLIES + SCHEMAS)
def test_a_trial_has_the_same_word_in_every_format(run, site, case, word):
    row = row_of(run, case)
    name = f"{case} [mock · openai-chat · gpt-4.1]"
    (line,) = (
        line
        for line in csv.DictReader(export.of_run(run, "csv").splitlines())
        if all(
            line[each] == row[each] for each in ("arena", "case", "provider", "dialect", "model")
        )
    )
    test = ElementTree.fromstring(export.of_run(run, "junit")).find(f".//*[@name='{name}']")[0]
    evidence = f"{VIEWER}#{ENTRY}.{row['arena']}/{case}.openai-chat.mock"
    assert line["state"] == row["state"]
    assert line["result"] == in_the_page(run, row) == word
    assert (test.get("message") or test.text).startswith(f"{word}: ")
    cells = Page((site / "frameworks/vanilla.html").read_text(encoding="utf-8")).cells
    assert (evidence, word) in [cell[:2] for cell in cells]

    report = summary(run, full=True)
    changes = diff(baseline_of(run), Baseline({}, {})).changes
    (gone,) = (change for change in changes if change.key == row["key"])
    for text in (terminal.render(report, 500), markdown.render(report)):
        assert re.search(rf"(?m)^[·-] .*{word}.*: .*{case}", text.replace("\\", ""))
    assert word.lower() in at_a_glance(run, row)[1].text.lower()
    assert word in sides(gone)[0]


@pytest.mark.parametrize(("case", "word"), REPLIES)
def test_the_pictures_have_that_word_too(run, tmp_path, case, word):
    row = row_of(run, case)
    heat_map = ElementTree.fromstring(export.of_run(run, "svg"))
    parts = list(heat_map)
    in_the_legend = max(
        at for at, part in enumerate(parts) if part.get("href") == f"#{row['state']}"
    )
    assert parts[in_the_legend + 1].text == word
    files = matrix.files_from(run, tmp_path)
    picture = ElementTree.fromstring(files[tmp_path / matrix.PICTURE])
    assert word in " ".join(text.text for text in picture.iter(f"{SVG}text"))


def test_each_state_has_a_word_of_its_own_which_its_phrase_holds():
    assert set(STATES) == set(get_args(State))
    assert len({term.word for term in STATES.values()}) == len(STATES)
    assert [state for state, term in STATES.items() if term.word not in term.phrase] == []


def test_the_manual_has_each_state_with_its_word():
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [s for s, term in STATES.items() if f"| `{s}` | {term.word} |" not in page] == []
