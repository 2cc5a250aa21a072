import json
import re
import shutil

import pytest

from arena import api
from arena.analysis.matrix import _features
from arena.commands import matrix
from arena.load.adapters import load_adapters
from arena.report.formats.markdown import render
from arena.report.matrix import cells, headline
from arena.run.options import RunOptions
from arena.store.reader import Run
from tests.judge.test_wire import DISH, OPEN, judged
from tests.paths import ROOT

pytestmark = pytest.mark.long

FILES = ("README.md", *(f"docs/feature-matrix.{suffix}" for suffix in ("md", "json", "svg")))
README = f"Before\n{matrix.START}\n{matrix.END}\nAfter\n"


def run_matrix(folder, **options):
    return matrix.run_matrix(
        RunOptions.from_flags(entries=["vanilla*"], out=folder, **options)
    ).folder


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return run_matrix(tmp_path_factory.mktemp("matrix"))


@pytest.fixture
def written(cli, write, tmp_path, stored):
    write("README.md", README)
    cli("matrix", "--from", stored)
    return {name: (tmp_path / name).read_text(encoding="utf-8") for name in FILES}


def test_the_figures_are_the_runs(written, stored):
    record = json.loads(written[matrix.DATA])["entries"]["vanilla_typed"]
    where = {"entry": "vanilla_typed", "provider": "mock", "model": "gpt-4.1"}.items()
    rows = [row for row in api.Run(stored).rows("schema_violation") if where <= row.items()]
    silent = [row["case"] for row in rows if row["caught_by"] == "scorer"]
    assert "nan_always" in silent and sorted(record["failures"]) == sorted(silent)
    assert (record["mechanism"], record["strict"], record["bounded"]) == ("json_schema", True, True)
    assert 0 < record["enforced"]["silent_failures"] < record["silent_failures"] == len(silent)
    assert record["schema_features"]["gemini"] == {"output": None, "tool": None}
    assert written["README.md"].startswith("Before\n") and written["README.md"].endswith("After\n")
    assert all("simulated model" in text for text in written.values())


def test_a_fault_counts_once_by_its_harm(written):
    record = json.loads(written[matrix.DATA])["entries"]["vanilla_typed"]
    assert record["harms"] == {
        "nothing": ["empty"],
        "signalled_nothing": ["refusal"],
        "lenient": ["nan", "duplicate_keys", "true_for_int"],
    }
    assert (record["tier"], record["faults"], record["silent_failures"]) == ("quiet", 30, 10)
    row = next(line for line in written["README.md"].splitlines() if "[OpenAI SDK]" in line)
    kept = record["schema_features"]["openai-chat"]["output"]
    assert (
        f"| 🟡 no value for an empty reply | 🟢 rejects them | {kept['kept']}/{kept['of']} |" in row
    )
    assert "`NaN`, duplicate keys and `true` for a number, as Pydantic does" in written["README.md"]


def test_the_typed_call_is_set_beside_its_control(written, stored, tmp_path):
    records, run = matrix.read_records(tmp_path), Run(stored)
    for name in ("vanilla", "vanilla_typed"):
        valid = next(r for r in run.rows() if (r["entry"], r["case"]) == (name, "valid"))
        (exchange,) = run.evidence(valid).exchanges
        assert (
            len(exchange.request) / 8 < records[name]["cost"]["tokens"] < len(exchange.request) / 4
        )
    bad = len(records["vanilla"]["harms"]["bad_data"])
    assert f"| strict response format | {bad} → 0 | {bad} → 0 | 1 → 1 |" in written[matrix.PAGE]
    assert f"from {bad} of 30 bad replies to 0, with no extra model call" in written["README.md"]


def test_the_ranking_goes_by_the_worse_of_the_answer_and_the_tools(written, tmp_path):
    first = matrix.read_records(tmp_path)["vanilla_typed"] | {"left_to_caller": []}
    loud = first | {"tier": "loud", "harms": {}}
    unchecked = first["tool_arguments"] | {"tier": "silent", "harms": {"bad_data": ["range"]}}

    def framework(name, record, **changes):
        return record | {"framework": name, "product": name} | changes

    records = {
        "a": framework("A", loud, tool_arguments=unchecked | {"of": 0}),
        "a_agent": framework("A", loud, tool_arguments=unchecked, recommended=None),
        "b": framework("B", first, caveat="An older release ran."),
        "c": framework("C", loud, tool_arguments=unchecked, left_to_caller=["tool_loop"]),
        "d": framework("D", loud, recommended=None, no_typed_output="https://d.test"),
    }
    text = render(headline.headline(records, cells.on_page("page.md", records)))
    assert re.findall(r"(?m)^\| \[(\w)\]\(page.md#\w\).*?\| (.*?) \| (.*?) \|", text) == [
        ("C", "🟢 raises", "left to your code"),
        ("B", "🟡 no value for an empty reply", "🟢 rejects them"),
        ("A", "🟢 raises", "🔴 runs on an out-of-range number"),
        ("D", "no typed output", "🟢 rejects them"),
    ]
    assert text.endswith("An older release ran.\n")


def test_further_columns_go_by_what_an_entry_declares(written, tmp_path):
    first = matrix.read_records(tmp_path)["vanilla_typed"]
    harmless = first | {"recommended": None, "tier": "loud", "harms": {}}
    runaway = first["unknown_model"] | {"mechanism": "tool", "bounded": False}
    records = {
        "plain": first | {"unknown_model": runaway},
        "old_typed": harmless | {"deprecated": "Use another."},
        "ours_typed": harmless | {"left_to_caller": ["converter"]},
        "safe": harmless | {"configuration": "safely()", "harms": {"lenient": ["nan"]}},
    }
    text = render(headline.further_columns(records, lambda _: ""))
    assert text.endswith("| asks by strict tool call; retries 25+ times | safely() |\n")


def test_the_committed_ranking_hides_no_bad_data():
    records = matrix.read_records(ROOT)
    for lead in headline.one_a_framework(records):
        answer, arguments = headline.both_verdicts(lead, records)
        tools = records[lead]["tool_arguments"]
        assert (answer.tier == "silent") == ("bad_data" in records[lead]["harms"])
        if tools["checked"] < tools["of"] - len(tools["harms"].get("lenient", ())):
            assert arguments.words.startswith(("runs on", "left to your code")), lead


def test_a_cell_has_one_fraction_on_the_page_and_on_the_scorecard(cli, written, stored):
    features = json.loads(written[matrix.DATA])["entries"]["vanilla_typed"]["schema_features"]
    report = cli("report", stored, "--brief", "--format", "markdown").stdout
    shown = re.findall(r"(?m)^\| OpenAI SDK: parse.*? \| (\d+ of \d+) kept", report)
    cells = [cell for slots in features.values() for cell in slots.values() if cell]
    assert shown == [f"{cell['kept']} of {cell['of']}" for cell in cells] != []


def test_another_run_in_shuffled_shards_changes_nothing(cli, tmp_path, written):
    for index in (1, 2):
        cli(
            "matrix", "--entry", "vanilla*", "--shard", f"{index}/2", "--shuffle", 3, "--out", index
        )
    assert "one shard alone" in cli("matrix", "--from", 1, exits=2).stderr
    cli("merge", 1, 2, "--out", "merged")
    assert "is current" in cli("matrix", "--check", "--from", "merged").stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        (FILES[0], "rejects them", "often", "often"),
        (FILES[1], "rejects them", "often", "often"),
        (FILES[1], "# Feature matrix", "# Mine", "-# Mine"),
        (FILES[2], '"bounded": true', '"bounded": false', "vanilla › bounded was False"),
        (FILES[3], "OpenAI", "mine", "feature-matrix.svg is stale"),
    ],
)
def test_check_names_a_cell_that_was_edited(cli, write, written, stored, file, old, new, named):
    edited = write(file, written[file].replace(old, new, 1))
    assert named in cli("matrix", "--check", "--from", stored, exits=1).stdout
    assert new in edited.read_text(encoding="utf-8")
    cli("matrix", "--from", stored)
    assert edited.read_text(encoding="utf-8") == written[file]


def test_rows_that_were_not_run_are_kept_while_their_entries_exist(cli, write, written, stored):
    data = json.loads(written[matrix.DATA])
    data["entries"] |= dict.fromkeys(("raw", "no_such_entry"), data["entries"]["vanilla"])
    file = write(matrix.DATA, json.dumps(data))
    cli("matrix", "--from", stored)
    assert list(json.loads(file.read_bytes())["entries"]) == ["raw", "vanilla", "vanilla_typed"]


def test_a_run_with_an_error_writes_nothing(cli, tmp_path, stored):
    trials = shutil.copytree(stored, tmp_path / "R") / "trials.jsonl"
    trials.write_text(trials.read_text().replace('"outcome": "raised"', '"outcome": "error"', 1))
    assert "1 trials ended in error" in cli("matrix", "--from", "R", exits=3).stderr
    assert not (tmp_path / "docs").exists()


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"format": 1}', '{"format": 1, "entries": {"raw": 1}}']
)
def test_a_damaged_file_is_named(cli, write, stored, text):
    write(matrix.DATA, text)
    assert "feature-matrix.json" in cli("matrix", "--from", stored, exits=2).stderr


def test_a_cell_that_one_keyword_sinks_says_so():
    refused = judged(OPEN, OPEN, strict=True) | {"case": "open"}
    answered = judged(DISH, DISH) | {"state": "intact", "kept": True}
    for kept, fraction in ((1, "1/3*"), (4, "4/6")):
        rows = [refused, refused, *[answered] * kept]
        rows = [row | {"case": str(number)} for number, row in enumerate(rows)]
        cell = _features(rows)["openai-chat"]["output"]
        assert cells.fraction(cell) == fraction
        cause = "2 refused by the provider, all over additionalProperties"
        assert (cause in cells.kept(cell)) == (kept == 1)


def test_the_committed_matrix_has_every_entry():
    entries = [e.id for adapter in load_adapters().values() for e in adapter.entries]
    assert list(matrix.read_records(ROOT)) == entries
