"""A run's progress is one bar in a terminal, and a few lines anywhere else."""

import io
import re
import sys
from pathlib import Path

from arena.cli import _progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_log_gets_a_few_lines_however_long_the_run(capsys, monkeypatch):
    monkeypatch.setattr(_progress, "LOG_SECONDS", -1)
    with _progress.Progress() as progress:
        progress.started(Path("run"), 1000, ["one", "two"])
        progress.installed("one")
        progress.installed("built before")
        progress.installed("two", "no route")
        for _ in range(1000):
            progress.finished({})
    downloading, *rest = capsys.readouterr().err.splitlines()
    assert "one, two" in downloading
    assert rest[:2] == ["Installed one.", "error: no route"]
    assert rest[2:] == [f"Trials: {n} of 1000" for n in (250, 500, 750)]


def test_a_terminal_gets_one_bar_that_also_names_an_install(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with _progress.Progress() as progress:
        progress.started(Path("run"), 2, ["one"])
        progress.installed("one")
        progress.finished({})
    _, bar, _ = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", terminal.getvalue()).split("\n")
    assert re.search(r"0 of 2 trials \S+ installing one", bar) and "1 of 2 trials" in bar
