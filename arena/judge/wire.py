"""What did the framework do to the schema? docs/checking.md defines each verdict."""

from collections.abc import Iterator
from dataclasses import replace

from arena import dialects, scorer
from arena.judge import answer, differences, gateway
from arena.judge.traffic import Traffic
from arena.model import Case, Evidence, Target, Trial
from arena.providers import WITH_RULES
from arena.results import CONVERSATION_RULE, VERDICTS, ClassChanges, Flaw, Identity, WireRow
from arena.schema import rules
from arena.schema.compare import Comparison, compare
from arena.schema.rules import requests
from arena.traffic.as_sent import VERDICT_BY_EFFECT, caution, flaw_by_rule, flaws_by_rule
from arena.traffic.copies import Copy

MOST_FINDINGS = 40  # of one verdict in one row
_DROPPED: Flaw = {
    "verdict": "broken",
    "pointer": "",
    "field": "",
    "keyword": "",
    "message": "the framework sent a JSON Schema, and the provider gets none",
    "made_by": "gateway",
}


def judge(trial: Trial, seen: Evidence, identity: Identity) -> WireRow:
    """The row. Its outcome is that of one valid answer, and its verdicts stand regardless."""
    traffic = Traffic(trial, seen)
    row = _before_comparing(traffic, identity)
    channel, sent = traffic.copies
    if row["outcome"] != "error" and _gateway_dropped_it(traffic):
        row["verdicts"], row["findings"] = ["broken"], [_DROPPED.copy()]
    elif row["outcome"] == "error" or (not sent and row["outcome"] in ("hung", "unsupported")):
        row["unsent"] = row["outcome"] == "unsupported" and traffic.raised_first is not None
    elif channel is not None:
        row["mechanism"], row["strict"] = channel.mechanism, channel.strict
        _compare(row, traffic, sent)
    elif row["outcome"] == "provider_rejected":
        row["verdicts"] = ["rejected"]
    else:
        row["outcome"] = "unsupported"
        row["reason"] = "the framework sends no JSON Schema that can be read"
        if seen.exception and not traffic.answers:  # it asked for a draft, and then gave up
            raised = f"{seen.exception.name}: {seen.exception.message}"[:500]
            row["reason"] = f"the framework raised before it sent the schema: {raised}"
            row["unsent"] = True
    return row


def _before_comparing(traffic: Traffic, identity: Identity) -> WireRow:
    case, entry = traffic.trial.case, traffic.trial.entry
    answered = answer.judge(traffic.trial, traffic.seen, identity)
    return {
        **identity,
        "kind": "wire",
        "mechanism": answered["mechanism"],
        "strict": answered["strict"],
        "calls": answered["calls"],
        "transport_retries": answered["transport_retries"],
        "outcome": answered["outcome"],
        "value": answered["value"],
        "exception": answered["exception"],
        "score": answered["score"],
        "caught_by": answered["caught_by"],
        "reason": answered["reason"],
        "slot": case.slot,
        "handed": entry.takes if case.slot == "output" else entry.tools_in(case),
        "verdicts": [],
        "findings": [],
        "cautions": [],
        "lost": [],
        "provider_changes": [],
        "complete": True,
        "class": None,
        "harms": [],
        "kept": None,
        "unsent": False,
        "class_changed": False,
        "state": "error",
    }


def _compare(row: WireRow, traffic: Traffic, sent: list[Copy]) -> None:
    case, seen = traffic.trial.case, traffic.seen
    comparisons = _comparisons(traffic, sent)
    ruled = [list(_ruled(copy, traffic.trial.target)) for copy in sent]
    flaws = [
        _in_its_copy(flaw, copy, case)
        for copy, comparison, own in zip(sent, comparisons, ruled, strict=True)
        for flaw in (*_differences(comparison, case, copy), *_by_rule(own, copy))
    ]
    unmeant = set() if seen.users_class else differences.unmeant(case.schema, seen.class_schema)
    flaws = [f for f in flaws if not (f["verdict"] == "ignored" and f["keyword"] in unmeant)]
    ours = set() if seen.users_class else differences.invented(case.schema, seen.class_schema)
    invited = [flaw for flaw in flaws if "rule" in flaw and flaw["keyword"] in ours]
    flaws = [flaw for flaw in flaws if flaw not in invited] + _refused_conversation(traffic)
    about_settings = _about_settings(traffic)
    flaws += flaws_by_rule(about_settings, {})
    cautions = [caution(each, "") for each in about_settings] + [
        caution(each, _field(each, copy))
        for copy, own in zip(sent, ruled, strict=True)
        for each in own
        if each.effect == "doubtful" and each.keyword not in ours
    ]
    row["cautions"] = list(filter(None, cautions))[:MOST_FINDINGS]
    found = {flaw["verdict"] for flaw in flaws}
    if not found & {"loosened", "tightened", "broken"}:
        found.add("verbatim" if all(each.verbatim for each in comparisons) else "rebuilt")
    rewrites = [each for own in ruled for each in own if each.source.rewrites][:MOST_FINDINGS]
    row["verdicts"] = [verdict for verdict in VERDICTS if verdict in found]
    row["findings"] = _first_of_each(flaws)
    row["lost"] = list(comparisons[0].lost[:MOST_FINDINGS])
    row["provider_changes"] = [
        {"pointer": each.pointer, "keyword": each.keyword, "message": each.message, "fix": each.fix}
        for each in rewrites
    ]
    row["complete"] = all(each.complete for each in comparisons)
    row["class"] = _made_a_class(case, seen, invited)
    if "gateway" in row:
        _say_who_made_each(row, traffic, sent)


def _comparisons(traffic: Traffic, sent: list[Copy]) -> list[Comparison]:
    case, handed = traffic.trial.case, traffic.seen.class_schema
    known = [scorer.parse_json(case.first_answer or "")] if case.details["has_example"] else []
    return [
        compare(case.schema, copy.meaning, copy.beside, handed=handed, known=known) for copy in sent
    ]


def _gateway_dropped_it(traffic: Traffic) -> bool:
    """Whether a request with the schema went through the gateway, and no schema arrived."""
    if traffic.copies[1] or not traffic.seen.hops or traffic.gateway_refusal:
        return False
    return bool(gateway.first_hop(traffic).copies[1])


def _say_who_made_each(row: WireRow, traffic: Traffic, arrived: list[Copy]) -> None:
    """Sets each flaw's maker, which is the gateway only if the framework's request lacks it."""
    case, target = traffic.trial.case, traffic.trial.target
    sent = gateway.first_hop(traffic).copies[1]
    comparisons = _comparisons(traffic, sent)
    earlier = []
    for copy, comparison in zip(sent, comparisons, strict=True):
        ruled = _as_if_it_had_arrived(copy, arrived[0])
        found = [*_differences(comparison, case, copy), *_by_rule([*_ruled(ruled, target)], ruled)]
        earlier += [_in_its_copy(flaw, copy, case) for flaw in found]
    known = set(map(_identity, earlier))
    for flaw in row["findings"]:
        if flaw.get("rule") == CONVERSATION_RULE or "settings" in flaw:
            continue  # the two dialects have different rules for those
        if _identity(flaw) not in known:
            flaw["made_by"] = "gateway"
        else:
            flaw["made_by"] = "provider" if "rule" in flaw else "framework"
    lost_before = comparisons[0].lost if comparisons else row["lost"]
    row["gateway"]["lost"] = [pointer for pointer in row["lost"] if pointer not in lost_before]


def _as_if_it_had_arrived(sent: Copy, arrived: Copy) -> Copy:
    """The framework's schema, in the place where the provider's rules met the gateway's."""
    if not (sent.wires and arrived.wires):
        return replace(sent, wires=())
    book, strict = arrived.wires[0].rule_book, arrived.wires[0].strict
    wires = tuple(replace(wire, rule_book=book, strict=strict) for wire in sent.wires)
    return replace(sent, where=arrived.where, wires=wires)


def _identity(flaw: Flaw) -> tuple[str | None, ...]:
    """What tells a flaw apart. It has no pointer, which moves where a `$ref` is written out."""
    return flaw["verdict"], flaw["keyword"], flaw["field"], flaw.get("rule"), flaw.get("copy")


def _about_settings(traffic: Traffic) -> list[rules.RuleFinding]:
    """What the rules find in the settings of any of the requests, each once."""
    made = filter(None, map(traffic.request, traffic.seen.exchanges))
    found: dict[str, rules.RuleFinding] = {}
    responder = traffic.trial.target.responder
    for sent in made:
        request = requests.under_rules_of(responder, sent) if responder in WITH_RULES else sent
        found |= {each.rule: each for each in requests.about_settings(request)}
    return list(found.values())


def _refused_conversation(traffic: Traffic) -> list[Flaw]:
    """The flaw of messages that the provider would refuse whatever the schema, if they are."""
    dialect = dialects.BY_NAME[traffic.trial.target.dialect]
    made = filter(None, map(traffic.request, traffic.seen.exchanges))
    if not (why := next(filter(None, map(dialect.history_refusal, made)), None)):
        return []
    flaw: Flaw = {
        "verdict": "rejected",
        "pointer": "",
        "field": "",
        "keyword": "",
        "rule": CONVERSATION_RULE,
        "message": f"the entry's messages are refused, whatever the schema: {why}",
        "fix": "use another entry, or another provider.",
    }
    return [flaw]


def _in_its_copy(flaw: Flaw, copy: Copy, case: Case) -> Flaw:
    """The flaw, marked if it is in the prompt. There, an object's lost `type` is minor."""
    if copy.where == "prompt":
        flaw["copy"] = "prompt"
        about = (flaw["verdict"], flaw["keyword"], flaw.get("at"))
        if about == ("loosened", "type", None) and "properties" in copy.meaning:
            flaw["minor"] = True
    if case.details["exact"]:
        flaw.pop("minor", None)
    return flaw


def _made_a_class(case: Case, seen: Evidence, invited: list[Flaw]) -> ClassChanges | None:
    """What changed before the framework saw the schema, and what a provider then says to that."""
    if seen.class_schema is None:
        return None
    beside = [tool.description for tool in case.tools]
    meant = seen.class_schema
    if not seen.users_class:
        meant = differences.as_meant(meant, case.schema)
    comparison = compare(case.schema, meant, beside)
    made = Copy(case.slot, meant)
    flaws = _first_of_each([*_differences(comparison, case, made), *invited])
    lost = list(comparison.lost[:MOST_FINDINGS])
    return {"findings": flaws, "lost": lost} if flaws or lost else None


def _differences(comparison: Comparison, case: Case, copy: Copy) -> Iterator[Flaw]:
    is_strict = any(wire.strict for wire in copy.wires)
    return differences.flaws_of(comparison, case, copy.meaning, strict=is_strict)


def _by_rule(ruled: list[rules.RuleFinding], copy: Copy) -> Iterator[Flaw]:
    for found in ruled:
        if verdict := VERDICT_BY_EFFECT.get(found.effect):
            yield flaw_by_rule(found, verdict, _field(found, copy))


def _field(found: rules.RuleFinding, copy: Copy) -> str:
    return differences.field_as_sent(found.pointer, copy.wires[0].sent, copy.meaning)


def _ruled(copy: Copy, target: Target) -> Iterator[rules.RuleFinding]:
    for wire in copy.wires:
        taken = wire
        if target.responder in WITH_RULES:
            taken = requests.schema_under_rules_of(target.responder, wire, copy.slot)
        yield from requests.about_a_schema(taken, copy.slot, target.model)


def _first_of_each(flaws: list[Flaw]) -> list[Flaw]:
    """The first flaws of each verdict. If there are too many, those that lose data stay."""
    kept = []
    for verdict in VERDICTS:
        group = [flaw for flaw in flaws if flaw["verdict"] == verdict]
        if len(group) > MOST_FINDINGS:
            group.sort(key=lambda flaw: "emptied" not in flaw)
        kept += group[:MOST_FINDINGS]
    return kept
