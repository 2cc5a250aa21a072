"""Findings about a subject itself, whatever the framework."""

from collections.abc import Collection, Iterator

from arena.findings import codes
from arena.findings.finding import Facts, Finding, placed
from arena.model import Subject
from arena.schema import fields
from arena.store.reader import Run


def findings(run: Run) -> Iterator[Finding]:
    for each in run.unread:
        facts = Facts(why=each.why, advice=each.fix)
        yield Finding(codes.UNREAD, each.name, "", facts, origin=each.file, file=each.file)
    for subject in run.subjects:
        if subject.stricter:
            schema = run.arenas[subject.wire].cases[0].schema
            yield placed(_stricter(subject), schema, subject.places, subject.file)


def left_out(run: Run, tried: Collection[str]) -> Iterator[Finding]:
    """A finding for each subject whose wire arena is not among those `tried`."""
    for subject in run.subjects:
        if subject.wire not in tried:
            yield Finding(codes.NO_ENTRY, subject.name, origin=subject.file, file=subject.file)


def _stricter(subject: Subject) -> Finding:
    (field, why), *others = subject.stricter.items()
    details = tuple(f"{fields.named(subject.name, field)}: {why}" for field, why in others)
    return Finding(codes.STRICTER_CLASS, subject.name, field, Facts(why=why), details=details)
