from pathlib import Path

import pytest

from arena.analysis.baseline import read_baseline
from arena.analysis.diff import diff
from arena.commands.bisect import search
from arena.errors import InputError
from arena.store.baseline import Baseline, CellResult, Series
from arena.store.labels import read_baseline_facts

SERIES = Series("entry", "arena", "mock", "openai-chat", "gpt-4.1")
RAISED = {
    **{"outcome": "raised", "calls": 1, "mechanism": "tool", "strict": True, "feedback": None},
    **{"silent_failure": False, "false_rejection": False, "exception": "Bad", "value": None},
}
SILENT = RAISED | {"outcome": "passed_through", "silent_failure": True, "exception": None}
RECOVERS = RAISED | {"outcome": "reprompted", "calls": 2, "feedback": "told", "exception": None}
ERROR, UNSUPPORTED = RAISED | {"outcome": "error"}, RAISED | {"outcome": "unsupported"}
INTACT = {"outcome": "passed_through", "verdicts": ["verbatim"], "lost": [], "findings": []}
LOOSE = INTACT | {"verdicts": ["loosened"], "findings": ["loosened /year minimum"]}


def cells(**facts):
    def result(facts):
        kind, state = ("wire", "intact") if "verdicts" in facts else ("answer", "raised")
        return CellResult(kind, facts["outcome"], read_baseline_facts(facts), state)

    return Baseline({}, {SERIES: {case: result(each) for case, each in facts.items() if each}})


@pytest.mark.parametrize(
    ("old", "new", "verdict", "regresses"),
    [
        (RAISED, SILENT, "silent failure", True),
        (RECOVERS, RAISED, "no longer recovers", True),
        (RAISED, RAISED | {"calls": 3}, "more calls", True),
        (RAISED, RAISED | {"false_rejection": True}, "false rejection", True),
        (RECOVERS, RECOVERS | {"feedback": "not_told"}, "feedback lost", True),
        (RAISED, RAISED | {"mechanism": "json_schema"}, "changed mechanism", True),
        (RAISED, RAISED | {"strict": False}, "changed mechanism", True),
        (INTACT, LOOSE, "loosened schema", True),
        (RAISED, UNSUPPORTED, "no longer supported", True),
        (UNSUPPORTED, SILENT, "silent failure", True),
        (RAISED, None, "missing", True),
        (RAISED, ERROR, "ended in error", True),
        (ERROR, ERROR, "ended in error", True),
        (ERROR, RAISED, "nothing to compare with", False),
        (None, RAISED, "nothing to compare with", False),
        (SILENT, RECOVERS, "improved", False),  # although it costs a call
        (LOOSE, INTACT, "improved", False),
        (UNSUPPORTED, RAISED, "now supported", False),
        (RAISED, RAISED | {"exception": "Renamed"}, "changed", False),
    ],
)
def test_each_change_has_its_verdict(old, new, verdict, regresses):
    result = diff(cells(case=old, other=RAISED), cells(case=new, other=RAISED))
    assert [change.verdict for change in result.changes] == [verdict]
    assert (result.regressions, result.unchanged) == (regresses, 1)


def test_the_worst_comes_first():
    old = cells(a=SILENT, b=RAISED, c=INTACT, d=RAISED, e=RAISED)
    new = cells(a=RAISED, b=RAISED | {"strict": False}, c=LOOSE, d=RAISED | {"calls": 2}, e=SILENT)
    assert [change.case for change in diff(old, new).changes] == ["e", "d", "c", "b", "a"]


def test_a_baseline_does_not_depend_on_the_order_of_trials(cli):
    for seed in "12":
        cli("run", "--entry", "raw", "--case", "enum*", "--shuffle", seed, "--out", seed)
    assert cli("baseline", "1").stdout == cli("baseline", "2").stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_reads_the_same_however_it_was_saved(write, encoding):
    saved = cells(case=RAISED).text().replace("\n", "\r\n").encode(encoding)
    assert read_baseline(write("baseline.json", saved)) == cells(case=RAISED)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"format": 1', '"format": 99'),
        ('"cells"', '"sells"'),
        ('"answer"', '"riddle"'),
        ('"calls"', '"falls"'),
        ('"label"', '"table"'),
        ('"case": "raised', '"case": "gone'),
        ('"calls": 1', '"calls": 2'),
        (' "packages"', '<<<<<<< HEAD\n "packages"'),
    ],
)
def test_a_damaged_baseline_is_refused(write, old, new):
    text = cells(case=RAISED).text()
    assert old in text
    with pytest.raises(InputError, match=r"baseline\.json"):
        read_baseline(write("baseline.json", text.replace(old, new)))


def test_a_path_that_holds_no_run_is_refused():
    with pytest.raises(InputError, match="not a run folder"):
        read_baseline(Path(__file__).parent)


@pytest.mark.parametrize("first_bad", range(1, 20))
def test_bisect_finds_any_release_in_few_steps(first_bad):
    tried = []

    def measure(version):
        tried.append(version)
        return cells(case=SILENT if int(version) >= first_bad else RAISED)

    found = search("kit", list(map(str, range(20))), measure)
    assert (found.last_good, found.first_bad) == (str(first_bad - 1), str(first_bad))
    assert len(tried) <= 7


def test_bisect_passes_over_a_release_that_the_adapter_does_not_fit():
    facts = {"1": RAISED, "2": RAISED, "3": UNSUPPORTED, "4": RAISED, "5": SILENT}
    assert search("kit", list(facts), lambda v: cells(case=facts[v])).first_bad == "5"
