"""What one run of an application printed, and wrote to the files that `--watch` names."""

import glob
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

KEPT_WHOLE = 256 * 1024  # characters of one output. Past these, repetitive lines are thinned
MOST_KEPT = 2 * 2**20
ALIKE = 3  # of lines that differ only in numbers and ids, the first and the last so many are kept

_LEFT_OUT = "[arena kept only the end of this output]"
_LONGEST_LINE = 2**14  # a longer one is read in pieces
_NUMBER_OR_ID = re.compile(r"\b[a-f]*\d[\da-f]*")

Snapshot = dict[Path, tuple[int, Counter[int]]]  # when each was last written, and its lines' hashes


def snapshot(patterns: Sequence[str]) -> Snapshot:
    found = {}
    for file in _files(patterns):
        with suppress(OSError):
            found[file] = (file.stat().st_mtime_ns, Counter(map(hash, _lines(file))))
    return found


def written(patterns: Sequence[str], before: Snapshot) -> dict[str, str]:
    """The lines that this run wrote, by pattern, since a file's name may be new each time."""
    return {pattern: _kept(_new_lines(pattern, before)) for pattern in patterns}


def text_of(file: Path) -> str:
    return _kept(_lines(file))


def kept(text: str) -> str:
    return _kept(text.splitlines())


def taken(file: Path) -> str:
    """The file's text. It is left empty, for a process that goes on adding to it."""
    text = text_of(file)
    file.write_bytes(b"")
    return text


def was_cut(text: str) -> bool:
    """Whether this stored output is only the end of one that was too long to keep."""
    return text.startswith(_LEFT_OUT)


def _lines(file: Path) -> Iterator[str]:
    """A file's lines. In a binary file such as a database, control characters end them too."""
    with suppress(OSError), file.open(encoding="utf-8", errors="replace") as opened:
        for line in iter(partial(opened.readline, _LONGEST_LINE), ""):
            yield from re.split(r"[\x00-\x08]+", line.removesuffix("\n"))


def _new_lines(pattern: str, before: Snapshot) -> Iterator[str]:
    for file, (time, hashes) in snapshot([pattern]).items():
        old_time, old_hashes = before.get(file, (None, Counter()))
        is_written_again = hashes == old_hashes and time != old_time
        new = hashes if is_written_again else hashes - old_hashes
        for line in _lines(file):
            if new[hash(line)] > 0:
                new[hash(line)] -= 1
                yield line


def _kept(lines: Iterable[str]) -> str:
    """The text to store: a short output whole, and of a long one some lines of each sort."""
    kept: dict[int, str] = {}
    latest: dict[str, deque[int]] = {}  # for each sort of line, the numbers of those that are kept
    read = size = 0
    lines = iter(lines)
    for number, line in enumerate(lines):
        kept[number] = line
        read, size = read + len(line) + 1, size + len(line) + 1
        if read > KEPT_WHOLE:
            alike = latest.setdefault(_NUMBER_OR_ID.sub("", line), deque())
            alike.append(number)
            if len(alike) > 2 * ALIKE:
                size -= len(kept.pop(alike[ALIKE])) + 1
                del alike[ALIKE]
        if size > MOST_KEPT:
            end = deque(chain(kept.values(), lines), maxlen=1000)
            return _LEFT_OUT + "\n" + "\n".join(end)[-KEPT_WHOLE:]
    return "".join(f"{line}\n" for line in kept.values())


def _files(patterns: Sequence[str]) -> Iterator[Path]:
    for pattern in patterns:
        for name in sorted({pattern, *glob.glob(pattern, recursive=True)}):  # noqa: PTH207
            found = sorted(Path(name).rglob("*")) if Path(name).is_dir() else [Path(name)]
            yield from (path for path in found if path.is_file())
