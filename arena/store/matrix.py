"""docs/feature-matrix.json: a record for each entry."""

import json
from collections.abc import Mapping
from pathlib import Path

from arena.errors import InputError, bad_input
from arena.load.text import parse_json, read_text
from arena.model import Json
from arena.store.header import check_format
from arena.store.labels import read_record, stored_record

FORMAT = 1

Record = dict[str, Json]
Records = Mapping[str, Record]  # by the entry


def read(file: Path) -> dict[str, Record]:
    """The file's records, or none if there is no such file."""
    if not file.exists():
        return {}
    check_format(stored := parse_json(read_text(file), file), file, FORMAT)
    try:
        return {name: read_record(record) for name, record in stored["entries"].items()}
    except (LookupError, TypeError, AttributeError):
        raise damaged(file) from None


def text_of(records: Records, about: str) -> str:
    entries = {name: stored_record(record) for name, record in records.items()}
    whole = {"format": FORMAT, "about": about, "entries": entries}
    return json.dumps(whole, indent=1, ensure_ascii=False) + "\n"


def damaged(file: Path) -> InputError:
    fix = "restore it, or delete it and run `arena matrix` on every entry."
    return bad_input("is not a matrix that this release of arena wrote", fix, file=file)
