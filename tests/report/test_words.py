"""Reports need no legend, and their plainer words stay true to the rows."""

import re
from collections import Counter

import pytest

from arena.analysis.matrix import _features
from arena.analysis.tally import Tally
from arena.judge.conclusions import conclude
from arena.model import Entry
from arena.report import export
from arena.report.document import Table
from arena.report.matrix.cells import kept
from arena.report.paths import short_paths
from arena.report.scorecard import scorecard
from arena.report.words import became, happened
from arena.store.labels import label
from tests.judge.test_wire import DISH, judged

MARKS = re.compile(r"\d/\d|\(\d+\)[!?~]|[†‡≈⊘✗×]|\bn/s\b|\w\*|P/F/S")
MOCK = {"provider": "mock", "dialect": "openai-chat"}.items()


@pytest.fixture
def rows(ordinary):
    found = ordinary.answer_rows("schema_violation")
    return {(row["entry"], row["case"]): row for row in found if row.items() >= MOCK}


def card(rows):
    entry = Entry("mine_typed", "mine", "Mine", "ask", "ask(Model)", takes="class")
    document = scorecard({entry.id: Tally.of(rows)}, {entry.id: entry}, "output", is_scripted=True)
    ((name, said, calls, id_cell),) = next(b for b in document if isinstance(b, Table)).rows
    assert (name, id_cell.text) == ("Mine: ask(Model)", "mine_typed")
    return [*said.text.split("\n"), calls]


@pytest.mark.parametrize("detail", [{"brief": True}, {}, {"full": True}])
def test_no_kind_of_report_has_a_mark_or_a_wide_line(ordinary, detail):
    text = export.of_run(ordinary, "table", **detail)
    assert MARKS.findall(text.partition("\n\n")[2]) == []
    assert max(map(len, text.splitlines())) <= 80


def test_the_best_comes_first_under_its_product_and_call(ordinary):
    text = export.of_run(ordinary, "table", brief=True).partition("(openai-chat)")[2]
    order = ["Fails loudly", "OpenAI SDK: parse(response_format=Model)", "vanilla_typed"]
    order += ["Bad data, silently", "plain HTTP", "Controls"]
    assert sorted(order, key=text.index) == order


@pytest.mark.long
def test_a_brief_report_of_many_entries_fits_a_screen(cli):
    shown = cli("run", "--entry", "vanilla*", "--entry", "raw*", "--entry", "litellm*", "--brief",
                "--case", "valid", "--case", "missing_*", "--case", "nan_*").stdout  # fmt: skip
    assert len(shown.splitlines()) <= 37
    assert re.search(r"(?m)^vanilla_typed +Fails loudly +1 of 2 +1$", shown)
    assert "Controls, not ranked: litellm" in " ".join(shown.split())


def test_the_detail_waits_for_a_flag_or_a_click(ordinary):
    short, full = (export.of_run(ordinary, "table", full=full) for full in (False, True))
    assert "silent failures: " in full and "silent failures: " not in short
    assert "--full adds" in short and "--full adds" not in full
    for name in ("markdown", "html"):
        folds = re.findall(r"(?s)<details>.*?</details>", export.of_run(ordinary, name))
        assert any("silent failures: " in fold for fold in folds), name


def test_a_scorecard_counts_each_fault_once_and_keeps_valid_replies_apart(rows):
    raised, bad = rows["vanilla_typed", "missing_always"], rows["raw", "missing_always"]
    valid = rows["vanilla_typed", "valid"]
    trials = [
        raised,
        bad,  # the same fault, so its worse result counts
        raised | {"fault": "b"},
        raised | {"fault": "c", "outcome": "runaway", "state": "own_loop", "owner": "caller"},
        valid,
        valid | {"fault": "d", "harm": "false_rejection"},
        valid | {"fault": "e", "outcome": "error"},
    ]
    assert card(trials) == [
        "1 of 3 handled safely",
        "1 gave bad data, silently",
        "1 valid one rejected: a false rejection",
        "1 looped in your code, with no limit",
        "(your own code checks or retries)",
        "(1 trial ended in error: not counted)",
        "no limit",
    ]
    assert card([valid, valid | {"calls": 3}]) == ["no bad reply reached it", "1 to 3"]


def test_results_that_differ_never_share_their_words(ordinary):
    pairs = {(label(row), happened(row)) for row in ordinary.answer_rows()}
    pairs |= {(label(row), became(row)) for row in ordinary.wire_rows()}
    shared = [words for words, n in Counter(words for _, words in pairs).items() if n > 1]
    assert len(pairs) > 6 and set(shared) <= {"does not apply", "refused by the provider"}


def test_a_schema_whose_answer_never_comes_back_is_not_counted_as_kept():
    row = judged(DISH, DISH) | {"case": "dish.output"}
    answered, lost = (row | {"score": {"valid": ok, "faithful": ok}} for ok in (True, False))
    live = lost | {"provider": "openai"}  # a real model may be to blame
    for each in (answered, lost, live):
        conclude(each)
    assert list(map(became, (answered, lost, live))) == ["kept", "kept, no answer", "kept"]
    cell = _features([answered | {"case": "other.output"}, lost])["openai-chat"]["output"]
    assert (cell["kept"], cell["unanswered"]) == (1, ["dish"])
    assert kept(cell) == "1 of 2\n1 more kept, no answer"


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ('File "/home/a b/env/lib/python3.11/site-packages/p/m.py"', 'File "site-packages/p/m.py"'),
        (r"File \"/home/a/.cache/e/site-packages/p/m.py\"", r"File \"site-packages/p/m.py\""),
        (r'File "C:\Users\a\Lib\site-packages\p\m.py"', r'File "site-packages\p\m.py"'),
        ('File "/home/a/.pyenv/lib/python3.11/inspect.py"', 'File "lib/python3.11/inspect.py"'),
        ('File "/home/a/src/arena/worker/classes.py"', 'File "arena/worker/classes.py"'),
        ('File "/home/a/.cache/environments/cut-sho', 'File "…'),
        ("at f (file:///home/a/node_modules/p/i.js:1:2)", "at f (node_modules/p/i.js:1:2)"),
        (r"so:\n/home/a/site-packages/p.py:3: Warning", r"so:\nsite-packages/p.py:3: Warning"),
        ("see https://example.com/a/node_modules/b", "see https://example.com/a/node_modules/b"),
        ('{"$ref": "#/$defs/a", "path": "/v1/b"}', '{"$ref": "#/$defs/a", "path": "/v1/b"}'),
    ],
)
def test_a_traceback_does_not_say_where_the_machine_keeps_its_files(text, short):
    assert short_paths(text) == short
