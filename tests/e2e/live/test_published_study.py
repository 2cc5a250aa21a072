"""Against the data of "Measuring tool input schema fidelity", by Ola Hungerford (CC BY 4.0)."""

import csv
import json
from collections import defaultdict

import pytest

from arena import scorer
from arena.analysis.statistics import Rate
from arena.analysis.studies import Counts
from arena.judge import graders
from arena.traffic.complaints import complaint_in
from tests.paths import DATA

STUDY_DATA = DATA / "fidelity"
pytestmark = pytest.mark.skipif(not STUDY_DATA.is_dir(), reason="the study's data is not here")


def table(name):
    return list(csv.DictReader((STUDY_DATA / name).read_text(encoding="utf-8").splitlines()))


def lines(name):
    return [
        json.loads(line) for line in (STUDY_DATA / name).read_text(encoding="utf-8").splitlines()
    ]


def test_the_published_rates_and_intervals_are_reproduced():
    def cell(row):
        return row["model_label"], row["tool"], row["transport"], row["strict"]

    cells = defaultdict(Counts)
    for trial in table("trials.csv"):
        cells[cell(trial)].verdicts[trial["verdict"].replace("honored", "honoured")] += 1
    published = table("summary.csv")
    assert len(published) == len(cells) == 258
    for row in published:
        counts = cells[cell(row)]
        ours = {
            "served_n": counts.honoured.total,
            "accepted_pct": counts.accepted.value,
            "honored_given_accepted": counts.filled.value,
            "honored_of_served": counts.honoured.value,
        }
        ours["hos_ci_lo"], ours["hos_ci_hi"] = counts.honoured.interval
        of_all = Rate(counts.honoured.count, counts.trials)
        ours["honored_ci_lo"], ours["honored_ci_hi"] = of_all.interval
        rounded = {
            name: value if value is None else round(value, 4) for name, value in ours.items()
        }
        assert rounded == {name: float(row[name]) if row[name] else None for name in ours}, row


def test_the_scorer_agrees_on_every_recorded_argument_set():
    tools = json.loads((STUDY_DATA / "tools.json").read_text(encoding="utf-8"))
    schemas = {tool["name"]: tool["inputSchema"] for tool in tools}
    # The study does not publish its test for a dropped feature. This is tool_fidelity's own.
    respects = {"get-enum-selections": {"minProperties": 5}}
    recorded = lines("recorded-arguments.jsonl")
    assert len(recorded) == 22
    for row in recorded:
        schema, arguments = schemas[row["tool"]], row["arguments"]
        verdict = graders.fidelity(schema, respects.get(row["tool"], {}), arguments)
        ours = scorer.is_valid(schema, arguments), verdict == "honoured"
        assert ours == (row["valid"], row["honored"]), row


def test_every_recorded_refusal_reads_as_a_rejection():
    messages = [row["error"] for row in lines("verdicts.jsonl") if not row["accepted"]]
    assert len(messages) == 36
    for message in messages:
        assert complaint_in(400, json.dumps({"error": {"message": message}})).kind == "rejected", (
            message
        )
