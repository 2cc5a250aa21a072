"""Times whole commands, start-up included."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

WITH_BYTECODE = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float = 0  # the most that the command's own process held
    largest: float = 0  # ... and that it or any of its children did


Job = Callable[[], Cost]


def command(
    *words: object,
    watch_memory: bool = False,
    certificates: bool = True,
    status: int = 0,
    cwd: Path | None = None,
) -> Job:
    """Runs in `cwd`, or an empty folder. It must exit with `status`: a failure is no speed."""

    def job() -> Cost:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
            variables = WITH_BYTECODE | ({} if certificates else {"SSL_CERT_DIR": folder})
            started, most, largest = time.perf_counter(), 0, 0
            process = psutil.Popen(
                list(map(str, words)), cwd=cwd or folder, env=variables, stdout=log, stderr=log
            )
            while watch_memory and process.poll() is None:
                with suppress(psutil.Error):
                    most = max(most, process.memory_info().rss)
                    held = (each.memory_info().rss for each in process.children(recursive=True))
                    largest = max(largest, most, *held)
                time.sleep(0.05)
            ended, seconds = process.wait(), time.perf_counter() - started
            if ended != status:
                log.seek(0)
                print(log.read().decode(errors="replace")[-3000:])
                raise subprocess.CalledProcessError(ended, process.args)
        return Cost(seconds, most / 1e6, largest / 1e6)

    return job


def ratios(one: Job, other: Job, rounds: int) -> list[float]:
    """A ratio for each pair of runs, so that a slow minute weighs on both of its sides."""
    return [one().seconds / other().seconds for _ in range(rounds)]
