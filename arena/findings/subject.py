"""Findings about a subject itself, whatever the framework."""

from collections.abc import Collection, Iterator

from arena.findings.finding import EVERYTHING, Finding
from arena.findings.words import named, placed
from arena.model import Subject
from arena.store.reader import Run


def findings(run: Run) -> Iterator[Finding]:
    for each in run.unread:
        message = f"{each.name} was not checked: {each.why}"
        yield Finding(
            each.name, "", "untested", message, each.fix, each.file, unmeasured=EVERYTHING
        )
    for subject in run.subjects:
        if subject.stricter:
            yield placed(_stricter(subject), subject, run.arenas[subject.wire].cases[0].schema)


def left_out(run: Run, tried: Collection[str]) -> Iterator[Finding]:
    """`tried` has the wire arena of each subject that some entry was given."""
    for subject in run.subjects:
        if subject.wire not in tried:
            message = f"{subject.name} was not checked: none of the chosen entries is for it"
            fix = "name an entry that is, with --entry. `arena list` shows them."
            yield Finding(
                subject.name, "", "untested", message, fix, subject.file, unmeasured=EVERYTHING
            )


def _stricter(subject: Subject) -> Finding:
    (field, why), *others = subject.stricter.items()
    where = f" at {named(subject, field)}" if field else ""
    message = f"{subject.name} is stricter than its JSON Schema{where}: {why}"
    details = tuple(f"{named(subject, field)}: {why}" for field, why in others)
    fix = "say the rule in the field's description, since the model cannot see a validator."
    return Finding(subject.name, field, "class", message, fix, details=details)
