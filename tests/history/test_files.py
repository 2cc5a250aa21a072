import json
import re
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest

from arena.analysis.matrix import SCHEMAS
from arena.commands.history import arenas, chosen_entries
from arena.errors import InputError
from arena.history import files
from arena.history.cells import ARENAS, is_gap
from arena.history.record import History, Sample
from arena.load.find import BUNDLED
from arena.model import Entry, Turn
from arena.report.history import events
from arena.store.labels import read_history_facts
from tests.history.invented import ASKED, CUT, MISFIT, RAISED, Bench, surveyed

ENTRY = Entry("lib_typed", "lib", "Lib", "typed", takes="class")
COMMITTED = sorted((BUNDLED / files.FOLDER).glob("*.json"))


@pytest.fixture
def history(tmp_path, monkeypatch):
    def cut(at):
        return MISFIT if at["lib"] < 5 else RAISED if at["lib"] >= 26 else ASKED

    monkeypatch.chdir(tmp_path)
    history = surveyed(Bench(cut, uninstallable=[11, 25]))
    history.call = files.call_digest(ENTRY)
    files.write(history, ENTRY)
    return history


def test_it_reads_back_the_same(history):
    assert files.read(ENTRY) == history
    del history.sample("1.31").cells[CUT]
    files.write(history, ENTRY)
    assert files.read(ENTRY) == history


def test_a_cell_that_stays_the_same_is_written_once(history):
    assert files.path_of(ENTRY).read_text().count("enum") == 1


def test_the_history_of_another_call_is_not_read(history):
    assert files.read(replace(ENTRY, description="New words")) == history
    assert files.read(replace(ENTRY, options={"retries": 3})) is None


@pytest.mark.parametrize(
    "damage", [{"results": {}}, {"releases": [{}]}, {"causes": 3}, {"format": 99}]
)
def test_a_damaged_file_is_named(history, damage):
    path = files.path_of(ENTRY)
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(InputError, match=r"lib_typed\.json"):
        files.read(ENTRY)


def test_a_case_that_asks_something_else_is_outdated(history):
    whole = arenas()[0]

    def asked(**changes):
        cases = [replace(whole.cases[0], id=name) for name in ("cut", "enum")]
        return files.TodaysQuestions.of(
            [replace(whole, cases=(replace(cases[0], **changes), cases[1]))]
        )

    history.models, history.cases = asked().models, asked().cases
    assert asked(title="New words").outdated(history) == set()
    assert asked(turns=(Turn("{}"),)).outdated(history) == {CUT}
    assert len(replace(asked(), models={"openai-chat": "another"}).outdated(history)) == 2


def test_the_committed_histories_are_of_todays_calls_and_cases():
    """If this fails after you changed an entry or a case, run `arena history --measure`."""
    found = {entry.id: files.read(entry) for entry in chosen_entries([])}
    assert {name for name, history in found.items() if history} == {p.stem for p in COMMITTED}
    asked = files.TodaysQuestions.of(arenas())
    assert not any(asked.outdated(history) for history in found.values() if history)


@pytest.mark.parametrize("arena", ARENAS)
def test_a_change_between_any_two_committed_results_has_words(arena):
    stored = (json.loads(path.read_text(encoding="utf-8"))["results"] for path in COMMITTED)
    results = {
        name: read_history_facts(result) for each in stored for name, result in each.items()
    }.values()
    own = [r for r in results if not is_gap(r) and ("verdicts" in r) == (arena == SCHEMAS)]
    by_state = {result["state"]: result for result in own}
    cell = CUT._replace(arena=arena)
    for pair in permutations(by_state.values(), 2):
        samples = [Sample(f"1.{n}", "", "", cells={cell: r}) for n, r in enumerate(pair)]
        (event,) = events(History("lib_typed", "lib", "", samples=samples), "Lib")
        assert event.shifts[0].was and event.shifts[0].now and event.shifts[0].direction
    assert len(by_state) > 4


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: Path(path).stem)
def test_a_committed_history_names_no_folder_and_no_host(path):
    assert not re.search(r"://|/tmp/|/home/|site-packages", path.read_text(encoding="utf-8"))


def test_the_bundled_histories_answer_todays_questions():
    """Or else they would vanish from every report, with no word of why."""
    asked = files.TodaysQuestions.of(arenas())
    histories = list(filter(None, map(files.read, chosen_entries(()))))
    assert len(histories) == len(list((BUNDLED / files.FOLDER).glob("*.json")))
    assert [each.entry for each in histories if asked.outdated(each)] == []
