from copy import deepcopy
from datetime import timedelta

import pytest

from arena.commands.history.survey import MOST_GAPS, moments
from arena.history.record import History
from tests.history.invented import ASKED, CUT, LET_IN, MISFIT, NOW, RAISED, Bench, surveyed


def traced(history):
    return [(*c.ends, list(c.cause.packages), c.cause.skipped) for c in history.changes()]


def test_the_months_begin_on_the_same_days_whenever_it_runs():
    first, later = list(moments(NOW, 12)), list(moments(NOW + timedelta(days=14), 12))
    assert (str(first[1].date()), str(first[-1].date())) == ("2026-12-01", "2026-01-01")
    assert later[2:] == first[1:-1]


@pytest.mark.parametrize("first", range(2, 40))
def test_a_change_is_traced_to_its_release_on_the_changed_cell_alone(first):
    history = surveyed(Bench(lambda at: RAISED if at["lib"] >= first else ASKED))
    assert traced(history) == [(f"1.{first - 1}", f"1.{first}", ["lib"], ())]
    assert all(list(s.cells) == [CUT] for s in history.samples if not s.is_whole)


def test_two_changes_in_one_month_are_both_found():
    history = surveyed(
        Bench(lambda at: [ASKED, LET_IN, RAISED][(at["lib"] > 24) + (at["lib"] > 27)])
    )
    assert [(c.new.version, c.now) for c in history.changes()] == [
        ("1.25", LET_IN),
        ("1.28", RAISED),
    ]


@pytest.mark.parametrize("package", ["http", "parser", "yaml"])
def test_a_dependencys_change_is_not_the_frameworks(package):
    history = surveyed(Bench(lambda at: RAISED if at[package] >= 26 else ASKED))
    assert traced(history) == [("1.25", "1.26", [package], ())]


@pytest.mark.parametrize("package", ["lib", "parser"])
def test_the_cause_is_found_where_the_old_release_breaks_on_a_new_dependency(package):
    def cut(at):
        return MISFIT if at["yaml"] > at["lib"] else RAISED if at[package] >= 26 else ASKED

    assert traced(surveyed(Bench(cut))) == [("1.25", "1.26", [package], ())]


def test_nobody_is_blamed_where_no_mix_runs():
    def cut(at):
        return MISFIT if at["yaml"] != at["lib"] else RAISED if at["lib"] >= 26 else ASKED

    assert traced(surveyed(Bench(cut))) == [("1.25", "1.26", [], ())]


def test_a_release_that_does_not_fit_or_install_is_no_change():
    history = surveyed(Bench(lambda at: MISFIT if at["lib"] < 15 else RAISED, uninstallable=[31]))
    assert history.changes() == []
    assert history.sample("1.31").gap == "it does not install: No solution found"


def test_a_gap_at_the_boundary_leaves_a_range():
    history = surveyed(Bench(lambda at: RAISED if at["lib"] >= 26 else ASKED, uninstallable=[25]))
    assert traced(history) == [("1.24", "1.26", ["lib"], ("1.25",))]


def test_a_long_gap_is_not_searched_release_by_release():
    bench = Bench(lambda at: RAISED if at["lib"] >= 26 else ASKED, uninstallable=range(12, 31))
    history = surveyed(bench)
    assert [change.ends for change in history.changes()] == [("1.11", "1.31")]
    assert len([s for s in history.samples if not s.is_whole]) <= MOST_GAPS


def test_no_release_is_measured_twice_wherever_it_is_killed():
    def cut(at):
        return RAISED if at["lib"] >= 26 else ASKED

    whole, saves = History("lib_typed", "lib", ""), []
    surveyed(Bench(cut), whole, save=lambda: saves.append(deepcopy(whole)))
    for saved in saves:
        known = {(sample.version, cell) for sample in saved.samples for cell in sample.cells}
        bench = Bench(cut)
        assert surveyed(bench, saved) == whole
        asked = {(v, cell) for v, cells, mix in bench.runs if not mix for cell in cells}
        assert not asked & known
    assert bench.runs == []


def test_a_new_judge_is_not_taken_for_a_new_release():
    history = surveyed(Bench(lambda _: ASKED), now=NOW - timedelta(days=12))
    surveyed(Bench(lambda _: RAISED, method="second"), history)
    assert history.changes() == []
    assert {sample.cells[CUT]["state"] for sample in history.measured(CUT)} == {"raised"}


def test_a_new_release_is_found_after_the_code_has_changed():
    def cut(at):
        return RAISED if at["lib"] >= 36 else ASKED

    history = surveyed(Bench(cut), now=NOW - timedelta(days=12))
    assert history.changes() == []
    assert traced(surveyed(Bench(cut, method="second"), history)) == [("1.35", "1.36", ["lib"], ())]
