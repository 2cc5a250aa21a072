"""What one run of an application wrote to the files that `--watch` names."""

import glob
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

MOST_BYTES = 256 * 1024  # from the end of a file

Snapshot = dict[str, tuple[int, str]]  # by file: when it was last written, and its text


def snapshot(patterns: Sequence[str]) -> Snapshot:
    found = {}
    for file in _files(patterns):
        with suppress(OSError):
            found[file.as_posix()] = (file.stat().st_mtime_ns, text_of(file))
    return found


def written(patterns: Sequence[str], before: Snapshot) -> dict[str, str]:
    """By pattern, since a file's name may be new in each run. Earlier runs' lines are left out."""
    return {
        pattern: "\n".join(
            _new_lines(before.get(name, (0, ""))[1], now[1])
            for name, now in snapshot([pattern]).items()
            if now != before.get(name)
        )
        for pattern in patterns
    }


def text_of(file: Path) -> str:
    """Of a binary file such as a database, each stretch of text is a line."""
    with file.open("rb") as opened:
        opened.seek(max(file.stat().st_size - MOST_BYTES, 0))
        text = opened.read(MOST_BYTES).decode(errors="replace")
    return re.sub(r"[\x00-\x08\ufffd]+", "\n", text) if "\0" in text else text


def _new_lines(old: str, new: str) -> str:
    if old == new:  # it was written again, the same
        return new
    return "\n".join((Counter(new.splitlines()) - Counter(old.splitlines())).elements())


def _files(patterns: Sequence[str]) -> Iterator[Path]:
    for pattern in patterns:
        for name in sorted({pattern, *glob.glob(pattern, recursive=True)}):  # noqa: PTH207
            found = sorted(Path(name).rglob("*")) if Path(name).is_dir() else [Path(name)]
            yield from (path for path in found if path.is_file())
