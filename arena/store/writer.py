"""Creates or resumes a run folder. Each trial is on disk as soon as it is judged."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path

from arena.errors import InputError, Problem, StoppedError, bad_input
from arena.files import write_atomically
from arena.model import Arena, Evidence
from arena.results import Row
from arena.store import cases
from arena.store.evidence import EvidenceReader, EvidenceWriter
from arena.store.header import CONFIGURATION, FORMAT, HEADER, Header, StoredEnvironment, differences
from arena.store.lines import Appender, line_of
from arena.store.reader import ARENAS, CASES, EVIDENCE, TRIALS, Run


class Writer:
    """Appends trials to a run folder. `writing` opens one."""

    def __init__(self, folder: Path, header: Header, trials: Appender, evidence: EvidenceWriter):
        self.folder, self.header = folder, header
        self._trials, self._evidence = trials, evidence
        self.done = {row["key"] for row in Run(folder).rows()}

    def append(self, row: Row, evidence: Evidence) -> None:
        self._evidence.append(row["key"], evidence)  # first, so that no row lacks its evidence
        self._trials.append(line_of(row))

    def expect(self, trials: int) -> None:
        """Stores the number of trials. A run with fewer rows is unfinished."""
        self.header["trials"] = trials
        _write_header(self.folder, self.header)

    def record_environment(self, adapter: str, environment: StoredEnvironment) -> None:
        before = self.header["environments"].get(adapter, environment)
        if changed := differences(before, environment, f"the environment of {adapter}"):
            raise _cannot_resume(self.folder, changed)
        self.header["environments"][adapter] = environment
        _write_header(self.folder, self.header)


def new_folder() -> Path:
    """Makes an empty folder in runs/, named after the time."""
    stamp = datetime.now().strftime("%Y%m%d-%H%M%S")
    for attempt in count(1):
        folder = Path("runs") / (stamp if attempt == 1 else f"{stamp}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            what = f"cannot be created: {error.strerror}"
            raise bad_input(what, "name another folder with --out.", file=folder) from None
        break
    return folder


@contextmanager
def writing(
    folder: Path, header: Header, arenas: Sequence[Arena], *, resume: bool = False
) -> Iterator[Writer]:
    if folder.exists() and not folder.is_dir():
        raise bad_input("is a file", "give --out a new folder.", file=folder)
    if not (resume and (folder / HEADER).exists()):
        _check_empty(folder)
    with locked(folder):
        if resume and (folder / HEADER).exists():
            header = _reopen(folder, header)
        else:
            _check_empty(folder)  # again: another command may have finished in between
        header["closed"], header["format"] = True, FORMAT
        if not (folder / ".gitignore").exists():  # evidence may hold the user's prompts and output
            write_atomically(folder / ".gitignore", "*\n")
        _write_header(folder, header)
        for arena in arenas:
            write_atomically(folder / CASES / f"{arena.id}.json", cases.text_of(arena))
            for name, text in arena.files.items():
                write_atomically(folder / ARENAS / arena.id / name, text)
        with (
            closing(Appender(folder / TRIALS)) as trials,
            closing(EvidenceWriter(folder / EVIDENCE)) as evidence,
        ):
            yield Writer(folder, header, trials, evidence)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Locks the folder, and turns a failure of the disk into a message."""
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock", timeout=0):
            yield
    except Timeout:
        fix = "wait for it, or give --out another folder."
        raise bad_input("another command is writing here", fix, file=folder) from None
    except OSError as error:
        fix = "make it writable, then repeat the command with --resume. Finished trials are safe."
        what = f"cannot write: {error.strerror or error}"
        raise StoppedError(Problem(what, fix, str(error.filename or folder))) from None


def replace_rows(run: Run, rows: Iterable[Row]) -> None:
    """Rewrites trials.jsonl, which is then in today's format."""
    write_atomically(run.folder / TRIALS, map(line_of, rows))
    run.header["format"] = FORMAT
    _write_header(run.folder, run.header)


def _reopen(folder: Path, wanted: Header) -> Header:
    run = Run(folder)
    changed = [
        change
        for part in CONFIGURATION
        for change in differences(run.header[part], wanted[part], part)
    ]
    if changed := changed + differences(run.header["shard"], wanted["shard"], "shard"):
        raise _cannot_resume(folder, changed, run.header["command"])
    _keep_what_is_sound(run)
    return run.header


def _keep_what_is_sound(run: Run) -> None:
    """Drops each trial that ended in error or is damaged, so that it runs again."""
    folder = run.folder
    evidence = EvidenceReader(folder / EVIDENCE)
    keys = [row["key"] for row in run.sound_rows()]
    lost = {key for key in {*keys, *evidence.keys} if not evidence.holds(key)}
    rows = (row for row in run.sound_rows() if row["outcome"] != "error")
    replace_rows(run, (row for row in rows if row["key"] not in lost))
    if not lost:
        return
    # Written anew, since a damaged body would otherwise pass for one that is already stored.
    draft = folder / f".{EVIDENCE}.tmp"
    draft.unlink(missing_ok=True)
    with closing(EvidenceWriter(draft)) as writer:
        for row in run.rows():
            writer.append(row["key"], evidence.read(row["key"]))
    draft.replace(folder / EVIDENCE)


def _cannot_resume(folder: Path, changed: Sequence[str], command: str = "") -> InputError:
    fix = "undo that, or start a new run with another --out."
    fix += f" This run was started as: {command}" if command else ""
    return bad_input(f"cannot be resumed: {'; '.join(changed[:10])}", fix, file=folder)


def _check_empty(folder: Path) -> None:
    if (folder / HEADER).exists():
        fix = "give --out a new folder, or add --resume to finish that run."
        raise bad_input("holds another run", fix, file=folder)
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise bad_input("is not empty", "give --out a new folder.", file=folder)


def _write_header(folder: Path, header: Header) -> None:
    write_atomically(folder / HEADER, json.dumps(header, indent=1) + "\n")
