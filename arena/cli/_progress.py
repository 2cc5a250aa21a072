"""Progress on stderr: one bar in a terminal, and a few lines in all in a log."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena.cli._output import say
from arena.escaping import for_a_line, for_shell
from arena.results import Row
from arena.run.options import Observer

LOG_PARTS = 4  # a log gets a line when a quarter is done,
LOG_SECONDS = 10  # unless the last line is newer than this


class Progress(Observer):
    def __init__(self) -> None:
        self._bar: Any = None
        self._downloads: list[str] = []
        self.folder: Path | None = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._stop()
        if kind is KeyboardInterrupt and self.folder:
            flags = for_shell("--out", self.folder, "--resume")
            say(f"Stopped. To finish, run the same command with: {flags}")

    def notice(self, text: str) -> None:
        say(for_a_line(text))

    def started(self, folder: Path, trials: int, downloads: Sequence[str]) -> None:
        self._stop()
        self.folder, self._downloads = folder, list(downloads)
        self._done, self._total, self._logged = 0, trials, time.monotonic()
        if downloads:
            say(
                f"Downloading an environment, once, for each of: {', '.join(downloads)}. "
                "Most take 50 to 300 MB. To choose less, add --entry 'NAME*' (see `arena list`)."
            )
        if trials and sys.stderr.isatty():
            self._start_bar()

    def installed(self, adapter: str, failure: str | None = None) -> None:
        if failure:
            say(f"error: {failure}")
        if adapter in self._downloads:
            self._downloads.remove(adapter)
            if self._bar:
                self._bar.update(self._task, installing=self._installing())
            elif not failure:
                say(f"Installed {adapter}.")

    def finished(self, row: Row) -> None:
        self._done += 1
        if self._done == self._total:
            self._stop()
        elif self._bar:
            self._bar.advance(self._task)
        elif self._ends_a_part() and time.monotonic() - self._logged > LOG_SECONDS:
            self._logged = time.monotonic()
            say(f"Trials: {self._done} of {self._total}")

    def _ends_a_part(self) -> bool:
        before, now = (done * LOG_PARTS // self._total for done in (self._done - 1, self._done))
        return now > before

    def _installing(self) -> str:
        if len(self._downloads) > 1:
            return f"installing {len(self._downloads)} environments"
        return f"installing {self._downloads[0]}" if self._downloads else ""

    def _start_bar(self) -> None:
        from rich import console, progress

        self._bar = progress.Progress(
            progress.BarColumn(bar_width=20),
            progress.TextColumn("{task.completed} of {task.total} trials"),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[installing]}", markup=False),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,  # results never go to stderr
        )
        self._task = self._bar.add_task("", total=self._total, installing=self._installing())
        self._bar.start()

    def _stop(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
