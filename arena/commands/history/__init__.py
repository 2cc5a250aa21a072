"""`arena history`: what past releases did, and in which release each cell changed."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path

from filelock import FileLock, Timeout

from arena import cache
from arena.commands.history.bench import Bench
from arena.commands.history.survey import Survey
from arena.errors import bad_input
from arena.history import files
from arena.history.cells import ARENAS, NOT_TESTED, is_gap
from arena.history.record import History
from arena.load.adapters import load_adapters
from arena.load.arenas import load_arena
from arena.model import Arena, Entry
from arena.run import selection
from arena.run.options import Observer
from arena.runtimes import runtime_of


def chosen_entries(globs: Sequence[str]) -> list[Entry]:
    """The entries that match, core ones first. No glob means those recommended or measured."""
    adapters = load_adapters()
    entries = [
        entry
        for entry in selection.select_entries(adapters, globs or ["*"])
        if adapters[entry.adapter].package and not entry.is_control
        if globs or entry.recommended or files.read(entry)
    ]
    if not entries:
        what = "history follows a framework's typed entries, and this names none"
        raise bad_input(what, "see them with `arena list`.")
    return sorted(entries, key=lambda entry: not entry.core)


def arenas() -> list[Arena]:
    return [load_arena(name) for name in ARENAS]


def measure(entries: Sequence[Entry], months: int, observer: Observer, *, retry: bool) -> bool:
    """Adds what each history lacks. Returns whether this machine could run them all."""
    adapters, questions, is_complete = load_adapters(), arenas(), True
    for entry in entries:
        adapter = adapters[entry.adapter]
        if why := runtime_of(adapter).index(adapter, adapter.package or "").why_unusable():
            observer.notice(f"Skipping {entry.id}: {why}.")
            is_complete = False
            continue
        with _workplace(entry) as folder:
            _extend(entry, Bench(entry, questions, folder), months, observer, retry=retry)
    return is_complete


@contextmanager
def _workplace(entry: Entry) -> Iterator[Path]:
    """A locked folder in the cache, where `arena cache prune` finds what a kill leaves."""
    folder = cache.root() / "environments" / f"history-{cache.digest(Path.cwd(), entry.id)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(f"{folder}.lock").acquire(timeout=0)
    except Timeout:
        raise bad_input(f"another command is measuring {entry.id} here", "wait for it.") from None
    except OSError as error:
        what, fix = f"cannot be written: {error.strerror}", "set ARENA_CACHE to another folder."
        raise bad_input(what, fix, file=cache.root()) from None
    with held:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _extend(entry: Entry, bench: Bench, months: int, observer: Observer, *, retry: bool) -> None:
    history = files.read(entry) or History(entry.id, bench.package, files.call_digest(entry))
    asked = files.TodaysQuestions.of(bench.arenas)
    history.forget(asked.outdated(history) | (history.cells() - bench.trials.keys()))
    history.models, history.cases = asked.models, asked.cases
    if retry:
        _forget_gaps(history)
    survey = Survey(history, bench, lambda: files.write(history, entry), observer.notice)
    survey.extend(datetime.now(timezone.utc), months)


def _forget_gaps(history: History) -> None:
    for sample in history.samples:
        sample.gap = ""
        cells = sample.cells.items()
        sample.cells = {cell: v for cell, v in cells if v == NOT_TESTED or not is_gap(v)}
    history.causes = {key: cause for key, cause in history.causes.items() if not cause.skipped}
