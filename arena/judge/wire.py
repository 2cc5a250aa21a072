"""What did the framework do to the schema? docs/checking-your-schema.md defines each verdict."""

from collections.abc import Iterator
from dataclasses import replace

from arena import dialects, scorer
from arena.judge import answer, differences
from arena.judge.traffic import Traffic
from arena.model import Case, Evidence, Row, Trial
from arena.schema import rules
from arena.schema.compare import Comparison, compare
from arena.schema.keywords import takes_no_arguments
from arena.traffic.copies import Copy

VERDICTS = ("verbatim", "rebuilt", "loosened", "tightened", "broken", "rejected", "ignored")
CONVERSATION_RULE = "CONVERSATION"  # marks a refusal that is the entry's fault, not the schema's
MOST_FINDINGS = 40  # of one verdict in one row

_SHARED = (
    *("mechanism", "strict", "calls", "transport_retries", "outcome"),
    *("value", "exception", "score", "caught_by", "reason"),
)
_BY_EFFECT = {"refused": "rejected", "ignored": "ignored"}


def judge(trial: Trial, seen: Evidence) -> Row:
    """The outcome is that of one valid answer. The verdicts stand whatever became of it."""
    case, entry = trial.case, trial.entry
    answered = answer.judge(trial, seen)
    row: Row = {name: answered[name] for name in _SHARED} | {
        "slot": case.slot,
        "handed": entry.takes if case.slot == "output" else entry.tools,
        "verdicts": [],
        "findings": [],
        "lost": [],
        "provider_changes": [],
        "complete": True,
        "class": None,
    }
    traffic = Traffic(trial, seen)
    channel, sent = traffic.copies
    if row["outcome"] == "error" or (not sent and row["outcome"] in ("hung", "unsupported")):
        return row
    if channel is None:
        if row["outcome"] == "provider_rejected":
            return row | {"verdicts": ["rejected"]}
        reason = "the framework sends no JSON Schema that can be read"
        if seen.exception and not traffic.answers:  # it asked for a draft, and then gave up
            raised = f"{seen.exception.name}: {seen.exception.message}"[:500]
            reason = f"the framework raised before it sent the schema: {raised}"
        return row | {"outcome": "unsupported", "reason": reason}
    row |= {"mechanism": channel.mechanism, "strict": channel.strict}
    return row | _compared(traffic, sent)


def _compared(traffic: Traffic, sent: list[Copy]) -> Row:
    case, seen = traffic.trial.case, traffic.seen
    known = [scorer.parse_json(case.turns[0].answer or "")] if case.details["has_example"] else []
    comparisons = [
        compare(case.schema, copy.meaning, copy.beside, handed=seen.class_schema, known=known)
        for copy in sent
    ]
    ruled = [list(_ruled(copy)) for copy in sent]
    findings = [
        _graded(finding, copy, case)
        for copy, comparison, own in zip(sent, comparisons, ruled, strict=True)
        for finding in (*_differences(comparison, case, copy), *_by_rule(own, copy))
    ]
    ours = set() if seen.users_class else differences.invented(case.schema, seen.class_schema)
    invited = [each for each in findings if "rule" in each and each["keyword"] in ours]
    findings = [each for each in findings if each not in invited]
    findings += _refused_conversation(traffic)
    found = {finding["verdict"] for finding in findings}
    if not found & {"loosened", "tightened", "broken"}:
        found.add("verbatim" if all(each.verbatim for each in comparisons) else "rebuilt")
    return {
        "verdicts": [verdict for verdict in VERDICTS if verdict in found],
        "findings": _first_of_each(findings),
        "lost": list(comparisons[0].lost[:MOST_FINDINGS]),
        "provider_changes": [
            {"pointer": found.pointer, "message": found.message, "fix": found.fix}
            for own in ruled
            for found in own
            if found.source.rewrites
        ][:MOST_FINDINGS],
        "complete": all(each.complete for each in comparisons),
        "class": _made_a_class(case, seen, invited),
    }


def _refused_conversation(traffic: Traffic) -> list[Row]:
    """The provider would refuse the entry's messages, so no schema could do better."""
    dialect = dialects.BY_NAME[traffic.trial.target.dialect]
    requests = filter(None, map(traffic.request, traffic.seen.exchanges))
    if not (why := next(filter(None, map(dialect.history_refusal, requests)), None)):
        return []
    finding = {"verdict": "rejected", "pointer": "", "keyword": "", "rule": CONVERSATION_RULE}
    message = f"the entry's messages are refused, whatever the schema: {why}"
    return [finding | {"message": message, "fix": "use another entry, or another provider."}]


def _graded(finding: Row, copy: Copy, case: Case) -> Row:
    """A model that reads a list of properties needs no `type` to see that an object is meant."""
    minor = finding.pop("minor", False)
    if copy.where == "prompt":
        finding["copy"] = "prompt"
        about = (finding["verdict"], finding["keyword"], finding.get("at"))
        minor |= about == ("loosened", "type", None) and "properties" in copy.meaning
    return finding | ({"minor": True} if minor and not case.details["exact"] else {})


def _made_a_class(case: Case, seen: Evidence, invited: list[Row]) -> Row | None:
    """What changed before the framework saw the schema, and what a provider then says to that."""
    if seen.class_schema is None:
        return None
    beside = [tool.description for tool in case.tools]
    comparison = compare(case.schema, seen.class_schema, beside)
    made = Copy(case.slot, seen.class_schema)
    findings = _first_of_each([*_differences(comparison, case, made), *invited])
    lost = list(comparison.lost[:MOST_FINDINGS])
    return {"findings": findings, "lost": lost} if findings or lost else None


def _differences(comparison: Comparison, case: Case, copy: Copy) -> Iterator[Row]:
    is_strict = any(wire.strict for wire in copy.wires)
    has_no_arguments = case.slot == "tool" and takes_no_arguments(case.schema)
    for difference in comparison.differences:
        if has_no_arguments and difference.keyword == "additionalProperties":
            difference = replace(difference, minor=True)
        finding = {k: v for k, v in vars(difference).items() if v or k in ("pointer", "keyword")}
        place = differences.placed(difference, case.schema, copy.meaning, strict=is_strict)
        yield finding | {"message": difference.message[:300]} | place


def _by_rule(ruled: list[rules.RuleFinding], copy: Copy) -> Iterator[Row]:
    for found in ruled:
        if verdict := _BY_EFFECT.get(found.effect):
            names = ("pointer", "keyword", "message", "rule", "fix")
            field = differences.field_as_sent(found.pointer, copy.wires[0].sent, copy.meaning)
            yield {"verdict": verdict, **{n: getattr(found, n) for n in names}, "field": field}


def _ruled(copy: Copy) -> Iterator[rules.RuleFinding]:
    for wire in copy.wires:
        yield from rules.findings(
            wire.sent, wire.rule_book, strict=wire.strict, slot=copy.slot, name=wire.name
        )


def _first_of_each(findings: list[Row]) -> list[Row]:
    groups = ([f for f in findings if f["verdict"] == verdict] for verdict in VERDICTS)
    return [finding for group in groups for finding in group[:MOST_FINDINGS]]
