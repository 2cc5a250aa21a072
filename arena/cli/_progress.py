"""Progress on stderr: bars in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena.cli._output import say
from arena.escaping import for_shell
from arena.results import Row
from arena.run.options import Observer

LOG_SECONDS = 10


class Progress(Observer):
    def __init__(self) -> None:
        self._bars: Any = None
        self._downloads: set[str] = set()
        self.folder: Path | None = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._stop()
        if kind is KeyboardInterrupt and self.folder:
            flags = for_shell("--out", self.folder, "--resume")
            say(f"Stopped. To finish, run the same command with: {flags}")

    def notice(self, text: str) -> None:
        say(text)

    def started(self, folder: Path, trials: int, downloads: Sequence[str]) -> None:
        self._stop()
        self.folder, self._downloads = folder, set(downloads)
        self._done, self._total, self._logged = 0, trials, time.monotonic()
        if downloads:
            say(
                f"Downloading an environment, once, for each of: {', '.join(downloads)}. "
                "Most take 50 to 300 MB. To choose less, add --entry 'NAME*' (see `arena list`)."
            )
        if sys.stderr.isatty():
            from rich import console, progress

            columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
            self._bars = progress.Progress(*columns, console=console.Console(stderr=True))
            self._installs = self._bars.add_task(
                "Installs", total=len(downloads), visible=downloads
            )
            self._trials = self._bars.add_task("Trials", total=trials)
            self._bars.start()

    def installed(self, adapter: str) -> None:
        if adapter in self._downloads:
            self._downloads.remove(adapter)
            if self._bars:
                self._bars.advance(self._installs)
            else:
                say(f"Environments: {adapter} done, {len(self._downloads)} to go")

    def finished(self, row: Row) -> None:
        self._done += 1
        if self._bars:
            self._bars.advance(self._trials)
        elif time.monotonic() - self._logged > LOG_SECONDS:
            self._logged = time.monotonic()
            say(f"Trials: {self._done} of {self._total}")

    def _stop(self) -> None:
        if self._bars:
            self._bars.stop()
            self._bars = None
