"""A claim is made only where the history earns it."""

from dataclasses import replace

import pytest

from arena.history import claims
from arena.history.claims import Since
from arena.history.record import Culprit, ReleaseChange, Sample
from arena.report import history as words
from arena.store.labels import Symptom
from tests.history.invented import ASKED, CUT, LET_IN, MISFIT, RAISED, Bench, reply, surveyed

FLAW, ROUTE = Symptom("bad_data", "enum", ("once",)), CUT._replace(case="valid")
FIXED = Since("lib", "1.26", is_exact=True)


def past(*steps, by="lib", **options):
    """Each step is a minor number, and the result from there on."""
    return surveyed(Bench(lambda at: [r for n, r in steps if at[by] >= n][-1], **options))


def mended(history, has="1.20", flaw=FLAW, route=ROUTE, today=LET_IN, **packages):
    return claims.fixing_release(history, route, flaw, today, {"lib": has, **packages})


@pytest.fixture
def history():
    return past((0, LET_IN), (26, RAISED))


@pytest.mark.parametrize("has", ["0.9", "1.20", "1.25", "1.25.7"])
def test_an_older_release_with_the_flaw_is_told_of_the_fix(history, has):
    assert mended(history, has) == FIXED


@pytest.mark.parametrize(
    "otherwise",
    [
        {"has": "1.26"},
        {"has": "2.0"},
        {"has": "a local build"},
        {"flaw": FLAW._replace(keyword="pattern")},
        {"flaw": FLAW._replace(traits=("always",))},
        {"route": ROUTE._replace(dialect="anthropic")},
        {"today": LET_IN | {"mechanism": "json_schema"}},
    ],
)
def test_another_release_flaw_route_or_mechanism_is_told_nothing(history, otherwise):
    assert mended(history, **otherwise) is None


@pytest.mark.parametrize(
    "steps",
    [
        [(0, LET_IN)],
        [(0, LET_IN), (24, RAISED), (34, LET_IN)],  # it came back
        [(0, RAISED), (23, LET_IN), (34, RAISED)],  # the user's release did not have this one
        [(0, LET_IN), (26, reply("silent", "nothing"))],  # it gave way to another
        [(0, LET_IN), (26, RAISED), (38, MISFIT)],  # nothing is known of the newest
    ],
)
def test_a_flaw_that_is_not_known_to_be_gone_is_not_called_fixed(steps):
    assert mended(past(*steps)) is None


def test_a_flaw_that_came_back_is_fixed_by_its_last_fix():
    steps = [(0, LET_IN), (22, RAISED), (29, LET_IN), (36, RAISED)]
    assert mended(past(*steps)).version == "1.36"


def test_a_dependencys_fix_is_told_to_those_who_lack_it():
    history = past((0, LET_IN), (26, RAISED), by="parser")
    assert mended(history, parser="3.20") == Since("parser", "3.26", is_exact=False)
    assert mended(history, parser="3.30") is None
    assert mended(history) is None


@pytest.mark.parametrize("packages", [{}, {"http": ("1", "2"), "yaml": ("1", "2")}])
def test_a_change_with_no_one_cause_makes_no_claim(history, packages):
    history.causes = dict.fromkeys(history.causes, Culprit(packages))
    assert mended(history) is None


def test_a_cell_gets_a_note_only_if_the_history_ends_in_its_result(history):
    change = claims.last_change(history, CUT, RAISED, "1.39")
    assert claims.since(history, change) == FIXED and claims.is_a_fix(change)
    assert claims.last_change(history, CUT, ASKED, "1.39") is None
    assert claims.last_change(history, CUT, RAISED, "1.10") is None


def test_a_change_between_two_sound_results_is_no_fix():
    (change,) = past((0, RAISED), (26, ASKED)).changes()
    assert change.direction == "better" and not claims.is_a_fix(change)


def test_one_flaw_in_place_of_another_is_neither_better_nor_worse():
    def sent(*verdicts):
        symptoms = frozenset(Symptom(verdict, "type", ()) for verdict in verdicts)
        return {"outcome": "sent", "verdicts": verdicts or ["kept"], "findings": symptoms}

    def direction(was, now):
        old, new = (Sample("1", "", "", cells={cell: result}) for result in (was, now))
        return ReleaseChange(cell, old, new, None).direction

    cell = CUT._replace(arena="wire_fidelity")
    assert direction(sent("rejected"), sent("loosened")) == "changed"
    assert direction(sent(), sent("loosened")) == "worse"
    assert direction(sent("rejected", "loosened"), sent("loosened")) == "better"


def test_the_words_say_how_much_is_known(history):
    def headline(history):
        (event,) = words.events(history, "Lib")
        return event.title + event.remark

    steps = ((0, LET_IN), (26, RAISED))
    assert headline(history) == "Lib 1.26, after 1.25"
    assert headline(past(*steps, by="yaml")).startswith("yaml 7.25 → 7.26: a dependency's change")
    assert headline(past(*steps, uninstallable=[25])).startswith("Between Lib 1.24 and 1.26")
    assert headline(replace(history, causes={})).endswith("not yet traced to a release")


def test_a_gap_is_shown_with_its_reason():
    gaps = words.gaps(past((0, MISFIT), (15, RAISED)))
    assert gaps == [("1.1 to 1.11, 1 case on OpenAI Chat", MISFIT["gap"])]
