"""A failure that is reported with no exception reaches the row, and the scorecard's tiers."""

import pytest

from tests.conftest import rows

WAYS = """
import logging, warnings

log = logging.getLogger("acme")
log.propagate = False
log.addHandler(logging.NullHandler())

def ask(task):
    post(task)
    warnings.warn("this call will fail in 2.0", DeprecationWarning)
    log.info("could not find a cache")
    way = task.options["way"]
    if way == "warns":
        warnings.warn("could not parse the reply")
    if way == "logs":
        log.warning("could not parse %s", "the reply")
    task.report("refusal", "No." if way == "reports" else None)
    if way == "raises":
        raise ValueError
"""
SIGNALS = {
    "warns": "UserWarning: could not parse the reply",
    "logs": "WARNING acme: could not parse the reply",
    "reports": "refusal: No.",
    "mute": None,
    "raises": None,
}


@pytest.fixture
def acme(adapter):
    entry = '[entries.acme_{0}]\nextends = "acme"\noptions.way = "{0}"\n'
    adapter("acme", WAYS, 'takes = "schema"\n' + "".join(map(entry.format, SIGNALS)))


def test_each_kind_of_signal_is_told_apart_from_silence(cli, acme, tmp_path):
    done = cli("run", "--entry", "acme_*", "--case", "missing_*", "--out", "R")
    seen = {row["entry"].removeprefix("acme_"): row["signal"] for row in rows(tmp_path / "R")}
    assert seen == SIGNALS
    loud, _, quiet = done.stdout.partition("Can fail quietly")
    assert all(f"acme_{way}" in loud for way in SIGNALS.keys() - {"mute"})
    assert "acme_mute" not in loud and "acme_mute" in quiet
    assert "1 gave nothing, silently" in quiet and "silently" not in loud


def test_an_entry_that_met_no_fault_earns_no_tier(cli):
    report = cli("run", "--entry", "raw", "--case", "valid", "--brief").stdout
    assert "Not ranked" in report and "Fails loudly" not in report
