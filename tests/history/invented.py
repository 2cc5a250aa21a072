"""An invented library with a known past, in place of the installs and the engine."""

from datetime import datetime, timedelta, timezone

from arena.commands.history.survey import Survey
from arena.history.cells import FollowedCell, gap
from arena.history.record import History
from arena.runtimes.environment import InstallError
from arena.runtimes.releases import Release
from arena.store.labels import read_history_facts

NOW = datetime(2026, 12, 25, tzinfo=timezone.utc)
# 1.0 to 1.39, one every three days.
RELEASES = [Release(f"1.{n}", NOW - timedelta(days=3 * (40 - n))) for n in range(40)]
CUT, ENUM = (FollowedCell("openai-chat", "schema_violation", case) for case in ("cut", "enum"))


def reply(state, harm=None, findings=()):
    outcome = "passed_through" if harm else state
    stored = {
        **{"outcome": outcome, "mechanism": "tool", "strict": False, "feedback": None},
        **{"calls": 2 if state == "reprompted" else 1, "state": state, "harm": harm},
        **{"silent_failure": bool(harm), "false_rejection": False, "findings": findings},
    }
    return read_history_facts(stored)


RAISED, ASKED = reply("raised"), reply("reprompted")
LET_IN = reply("silent", "bad_data", ["bad_data enum once"])
MISFIT = gap("a valid reply does not come through")


def minor(version):
    return int(version.partition(".")[2])


class Bench:
    """`cut` gives that cell from each package's minor number. `parser` moves at every release."""

    package, direct = "lib", frozenset(("lib",))
    trials = (CUT, ENUM)

    def __init__(self, cut, *, uninstallable=(), method="first"):
        self._cut, self._uninstallable, self.method = cut, uninstallable, method
        self.runs = []

    def newest(self, moment):
        return next((each for each in reversed(RELEASES) if each.published < moment), None)

    def between(self, old, new):
        return RELEASES[minor(old.version) + 1 : minor(new.version)]

    def pins_of(self, release):
        n = minor(release.version)
        return {"lib": release.version, "http": f"5.{n}", "parser": f"3.{n}", "yaml": f"7.{n}"}

    def run(self, release, cells, mix=None):
        self.runs.append((release.version, tuple(cells), mix))
        if minor(release.version) in self._uninstallable:
            raise InstallError("No solution found")
        at = {name: minor(version) for name, version in (mix or self.pins_of(release)).items()}
        return {cell: self._cut(at) if cell == CUT else RAISED for cell in cells}


def surveyed(bench, history=None, now=NOW, save=lambda: None):
    history = history or History("lib_typed", "lib", "")
    Survey(history, bench, save, lambda _: None).extend(now, 12)
    return history
