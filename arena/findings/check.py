"""Everything that a run of `arena check` found, for its reports and its exit status."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from arena.analysis.check import Result, results_of
from arena.findings import handled, sent
from arena.findings.finding import ABOUT_VALUES, EVERYTHING, Finding, merged
from arena.findings.words import found, named
from arena.generate.from_schema import VALID
from arena.model import Subject
from arena.store.reader import Run

# Frameworks read a host from the start of a model's name, and then take another route.
_OTHER_HOST = re.compile(
    r"(azure\w*|bedrock\w*|vertex\w*|google[-_]vertex\w*|ollama\w*|groq|openrouter|mistral\w*"
    r"|together\w*|fireworks\w*|deepseek|cohere|xai|hosted_vllm)[/:]|(us|eu|global)\.anthropic\."
)
_BAD_VALUE_KINDS = frozenset(("unenforced", "runaway"))


@dataclass(frozen=True)
class Verdict:
    """Of one subject on one route."""

    result: Result
    findings: list[Finding]  # worst first
    is_asked: bool
    is_measured: bool  # something was seen that could have gone either way

    @property
    def is_sound(self) -> bool:
        return self.is_measured and all(each.level == "note" for each in self.findings)


class Check:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.subjects = run.subjects
        results = results_of(run)
        asked = _asked(results, run.header.get("named_entries", []))
        self.verdicts = [_verdict(result, is_asked=id(result) in asked) for result in results]
        notes = (note for subject in self.subjects for note in _of_the_subject(subject))
        self.findings = merged([*(f for each in self.verdicts for f in each.findings), *notes])
        self.ignored: list[Finding] = []

    @property
    def measured_nothing(self) -> bool:
        return not any(verdict.is_measured for verdict in self.verdicts)


def _asked(results: list[Result], named_entries: list[str]) -> set[int]:
    """A route that an entry rules out was not asked for, unless nothing else is left."""
    spoken = {(r.subject.wire, r.entry.id) for r in results if not r.not_asked}
    served = {subject for subject, _ in spoken}

    def is_asked(result: Result) -> bool:
        if not result.not_asked or result.subject.wire not in served:
            return True
        is_idle = result.entry.id in named_entries and result.entry.id not in {e for _, e in spoken}
        return is_idle and result.route.dialect in result.entry.dialects

    return {id(result) for result in results if is_asked(result)}


def _verdict(result: Result, *, is_asked: bool) -> Verdict:
    findings = merged(_of_the_route(result)) if is_asked else []
    if _OTHER_HOST.match(result.route.model):
        return Verdict(result, findings, is_asked, is_measured=False)
    has_error = any(each.level == "error" for each in findings)
    return Verdict(result, findings, is_asked, has_error or result.came_through(None))


def _of_the_route(result: Result) -> Iterator[Finding]:
    row = result.wire

    def untested(message: str, fix: str) -> Finding:
        return found(result, "untested", "", message, fix, row, unmeasured=EVERYTHING)

    if result.not_asked or row is None:
        why = result.not_asked or "the run is unfinished"
        fix = (
            "see what each entry can do with `arena list`." if result.not_asked else "add --resume."
        )
        yield untested(f"{{it}} was not tested: {why}", fix)
        return
    if _OTHER_HOST.match(result.route.model):
        message = (
            f"{{it}} was not tested on the route that {result.route.model} names: "
            f"the trials went by {result.route.dialect}, with that name as the model's"
        )
        yield untested(message, "give --model the bare name, to measure this route.")
    of_the_schema = list(sent.findings(result, row))
    yield from of_the_schema
    if sent.is_unsent(row) or {"rejected", "broken"} & {*row["verdicts"]}:
        message = "Replies for {it} were not tested where no usable request reaches a model"
        stopped = untested(message, "mend the request first.")
        yield replace(stopped, unmeasured=EVERYTHING if sent.is_unsent(row) else ABOUT_VALUES)
    elif not any(each.unmeasured == EVERYTHING for each in of_the_schema):
        yield from handled.findings(result)
        yield from _left_out(result)


def _left_out(result: Result) -> Iterator[Finding]:
    subject = result.subject
    example = "give a value that it accepts with --example."
    if not any(case.group == VALID for case, _ in result.values):
        why = "; ".join(
            f"{named(subject, field)}: {why}" for field, why in subject.stricter.items()
        )
        message = f"Replies for {{it}} were not tested: it accepts no value that was tried ({why})"
        yield found(result, "untested", "", message, example, None, unmeasured=ABOUT_VALUES)
    elif subject.violations and not subject.limit:
        message = "Bad values of {it} were not tested: --limit is 0"
        yield found(result, "untested", "", message, "raise it.", None, unmeasured=_BAD_VALUE_KINDS)
    for field in subject.unreached:
        message = f"{{it}} was not tested: {subject.name} accepts no value with it that was tried"
        yield found(result, "untested", field, message, example, None, unmeasured=_BAD_VALUE_KINDS)


def _of_the_subject(subject: Subject) -> Iterator[Finding]:
    if subject.stricter:
        (field, why), *others = subject.stricter.items()
        where = f" at {named(subject, field)}" if field else ""
        message = f"{subject.name} is stricter than its JSON Schema{where}: {why}"
        details = tuple(f"{named(subject, field)}: {why}" for field, why in others)
        fix = "say the rule in the field's description, since the model cannot see a validator."
        yield Finding(subject.name, field, "class", message, fix, subject.file, details=details)
