"""Findings about a whole list of tools, such as a limit that they pass only together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from arena.analysis.check import RouteTrials
from arena.findings import codes
from arena.findings.finding import Facts, Finding
from arena.model import Route, Subject
from arena.schema import rules
from arena.store.reader import Run


def findings(run: Run, results: Iterable[RouteTrials]) -> Iterator[Finding]:
    """The limits on one request. Each trial offers one tool, so a route's trials are added up."""
    lists: dict[tuple[str, Route], list[RouteTrials]] = defaultdict(list)
    for result in results:
        if result.subject.request and result.wire and result.wire["verdicts"]:
            lists[result.subject.request, result.route].append(result)
    for (name, route), members in lists.items():
        sent = (each for member in members for each in _sent(run, member))
        for over in rules.over_limits(sent) if len(members) > 1 else ():
            file = members[0].subject.file
            yield Finding(
                codes.OVER_A_LIMIT if over.effect == "refused" else codes.RULE_MAY_REFUSE,
                name,
                facts=Facts(why=over.message, advice=over.fix),
                rule=over.rule,
                origin=file,
                file=file,
                routes=(route,),
                details=(f"rule {over.rule}",),
                trials=tuple(member.wire["key"] for member in members if member.wire),
            )


def folded(findings: Iterable[Finding], subjects: Sequence[Subject]) -> Iterator[Finding]:
    """The findings, with one for a whole server where an MCP client checks no arguments."""
    sizes = Counter(subject.request for subject in subjects if subject.request)
    lists = {(s.name, s.file): s.request for s in subjects if sizes[s.request] > 1}
    for each in findings:
        name = lists.get((each.subject, each.origin))
        if name and each.code is codes.LEFT_TO_THE_SERVER:
            details = tuple(f"{each.subject}, {text}" for text in each.details[:1])
            code = codes.ALL_LEFT_TO_THE_SERVER
            unplaced = replace(each, file=each.origin, line=None, source="")
            yield replace(unplaced, code=code, subject=name, details=details)
        else:
            yield each


def _sent(run: Run, result: RouteTrials) -> Iterator[rules.Sent]:
    from arena.judge.traffic import Traffic

    assert result.wire is not None
    _, copies = Traffic(run.trial(result.wire), run.evidence(result.wire)).copies
    for copy in copies:
        for wire in copy.wires:
            yield wire.sent, wire.rule_book, wire.strict, copy.slot, wire.name
