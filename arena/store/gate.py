"""What a gate accepts: a baseline of findings, and the record of it that a run folder keeps."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from arena.errors import bad_input
from arena.findings.kinds import FindingKind, Level
from arena.load.text import parse_json, read_text
from arena.model import Json
from arena.store.header import check_format

GATE = "gate.json"  # in a run folder
FORMAT = 2  # 1 is a baseline of cells

FoundBy = Literal["check", "check SOURCE", "lint", "audit"]


class KnownFinding(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of a baseline. It holds no line number, version or message."""

    by: FoundBy
    file: str = ""  # that declares the subject, from the project's root
    subject: str
    field: str = ""
    kind: FindingKind
    level: Level
    code: str
    rule: str = ""
    case: str = ""  # the reply that shows it, if it takes one
    calls: int = 0
    routes: tuple[str, ...] = ()  # those that the user chose, as a call's own is not
    fields: tuple[str, ...] = ()  # all that its type had, if it is one finding for any of them
    key: str


@dataclass(frozen=True)
class IgnoreComment:
    """One word of an `arena: ignore[…]` comment."""

    file: str  # from where the command ran
    line: int  # the one that it is about
    word: str


@dataclass(frozen=True)
class GateRecord:
    """What was accepted when a command ran, so that a later report says the same."""

    project: str = "."  # its root, from where the command ran
    ignore: Sequence[Mapping[str, str]] = ()
    comments: Sequence[IgnoreComment] = ()
    known: Sequence[KnownFinding] | None = None  # None with no baseline
    fail_on: Sequence[str] = ()

    def from_the_root(self, file: str | None) -> str | None:
        """The file's name in a key, which is the same wherever the command ran."""
        if not file or (self.project == "." and not Path(file).is_absolute()):
            return file
        return Path(os.path.relpath(file, self.project)).as_posix()


def read_record(file: Path) -> GateRecord:
    try:
        return msgspec.convert(parse_json(read_text(file), file), GateRecord)
    except msgspec.ValidationError:
        raise bad_input("is damaged", "restore it, or run again.", file=file) from None


def record_text(record: GateRecord) -> str:
    return json.dumps(msgspec.to_builtins(record)) + "\n"


def holds_findings(file: Path) -> bool:
    """Whether it is a baseline of findings, and not one of cells."""
    stored: Json = parse_json(read_text(file), file)
    return isinstance(stored, dict) and "findings" in stored and "format" in stored


def read_known(file: Path) -> list[KnownFinding]:
    check_format(stored := parse_json(read_text(file), file), file, FORMAT)
    if "cells" in stored:
        fix = "compare it with `arena diff FILE RUN`, or give --write-baseline a new file."
        raise bad_input("is a baseline of cells, which holds no findings", fix, file=file)
    try:
        return msgspec.convert(stored.get("findings"), list[KnownFinding])
    except msgspec.ValidationError as error:
        fix = "restore it, or delete it and write it again with --write-baseline."
        what = f"is not a baseline of findings: {str(error).replace('`$', '`findings')}"
        raise bad_input(what, fix, file=file) from None


def known_text(known: Iterable[KnownFinding]) -> str:
    """The file's text, with a line for each finding, in the order of their places."""
    ordered = sorted(known, key=lambda e: (e.by, e.file, e.subject, e.field, e.kind, e.code, e.key))
    lines = [json.dumps(msgspec.to_builtins(each), ensure_ascii=False) for each in ordered]
    listed = ",".join(f"\n    {line}" for line in lines)
    return f'{{\n  "format": {FORMAT},\n  "findings": [{listed}\n  ]\n}}\n'
