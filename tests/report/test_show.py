"""`arena show` leads with what happened, and keeps the rest for --full."""

from dataclasses import replace

from arena.report.formats.terminal import render
from arena.report.show import at_a_glance, show

MOCK = {"provider": "mock", "dialect": "openai-chat"}.items()


def row_of(run, entry, case):
    wanted = {**dict(MOCK), "entry": entry, "case": case}.items()
    return next(row for row in run.rows() if wanted <= row.items())


def words(document):
    return " ".join(render(document).split())


def test_every_kind_of_trial_fits_a_screen(ordinary):
    rows = list(ordinary.rows())
    assert {row["kind"] for row in rows} == {"answer", "wire", "tool_call"}
    assert max(len(render(at_a_glance(ordinary, row)).splitlines()) for row in rows) <= 40


def test_it_says_what_the_model_sent_and_what_the_caller_got(ordinary):
    row = row_of(ordinary, "raw", "missing_always")
    said = words(at_a_glance(ordinary, row))
    facts = ["Gave bad data, silently.", 'the model sent {"name": "Eiffel Tower"']
    facts += ["the caller got", "'year' is a required property", "model calls 1"]
    assert sorted(facts, key=said.index) == facts and "Request 1" not in said
    whole = words(show(ordinary, row))
    assert whole.index(facts[0]) < whole.index("Request 1") and '"response_format"' in whole


def test_a_traceback_in_a_warning_loses_the_machines_path(ordinary, monkeypatch):
    row = row_of(ordinary, "raw", "valid")
    warning = 'File "/home/ada/.cache/env/site-packages/p/m.py", line 3'
    seen = replace(ordinary.evidence(row), warnings=(warning,))
    monkeypatch.setattr(ordinary, "evidence", lambda _: seen)
    for document in (at_a_glance(ordinary, row), show(ordinary, row, full=True)):
        assert '"site-packages/p/m.py"' in words(document) and "ada" not in words(document).split(
            "/"
        )
