"""The findings that a project leaves out: by `ignore` in its settings, or by a comment."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from arena.errors import InputError
from arena.findings.finding import Finding, is_ignored
from arena.load.text import SCRIPT_SUFFIXES, read_text
from arena.store.gate import GateRecord, IgnoreComment

Line = tuple[str, int]  # a file, named from where the command ran, and a line of it

_WITH_COMMENTS = (".py", ".yaml", ".yml", *SCRIPT_SUFFIXES)
_COMMENT = re.compile(r"(?:#|//|/\*)\s*arena:\s*ignore\b(?:\s*\[([^\]]*)\])?")
_ONLY_A_COMMENT = re.compile(r"\s*(#|//|/\*)")


def comments_in(files: Iterable[str]) -> Iterator[IgnoreComment]:
    """The comments in these files. One on a line of its own is about the next line of code."""
    for file in sorted({os.path.normpath(each) for each in files if each.endswith(_WITH_COMMENTS)}):
        lines: list[str] = []
        with suppress(InputError):  # a finding's place may be no file, such as an MCP server
            lines = read_text(Path(file)).split("\n")
        for at, text in enumerate(lines):
            if "arena:" in text and (match := _COMMENT.search(text)):
                code = (n for n in range(at, len(lines)) if not _ONLY_A_COMMENT.match(lines[n]))
                line = next(code, at) + 1
                for word in (match[1] or "").split(","):
                    yield IgnoreComment(file, line, word.strip())


def is_left_out(finding: Finding, gate: GateRecord) -> bool:
    """Whether the settings or a comment cover it. Its file is named from where the command ran."""
    by_comment = any(matches(comment, finding, gate) for comment in gate.comments)
    return by_comment or is_ignored(finding, gate.ignore)


def matches(comment: IgnoreComment, finding: Finding, gate: GateRecord) -> bool:
    if comment.word not in (finding.kind, finding.rule):
        return False
    lines = [line_of(Path(gate.project, call.file), call.line) for call in finding.calls]
    if finding.file and finding.line:
        lines.append(line_of(finding.file, finding.line))
    return (comment.file, comment.line) in lines


def line_of(file: str | Path, line: int) -> Line:
    return os.path.normpath(file), line
