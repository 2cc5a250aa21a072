"""From what a grammar engine was seen to do with a schema to its finding."""

from arena.engines.measured import EngineResult, Lapse
from arena.findings import codes
from arena.findings.finding import Facts, Finding

_CODES = {
    "refused": codes.ENGINE_REFUSES,
    "limit": codes.ENGINE_OVER_A_LIMIT,
    "blocks": codes.ENGINE_BLOCKS,
    "ignored": codes.ENGINE_IGNORES,
    "untested": codes.ENGINE_UNTESTED,
}


def of_lapse(lapse: Lapse, measured: EngineResult, subject: str, field: str) -> Finding:
    """The finding, with no place or route yet."""
    facts = Facts(lapse.keyword, name=measured.release, why=lapse.detail, advice=lapse.fix)
    details = [f"{measured.release}, at {lapse.pointer or 'the root'} of what was sent"]
    if lapse.value:
        details.append(f"witness: {lapse.value}")
    rule = measured.rule_of(lapse)
    return Finding(_CODES[lapse.kind], subject, field, facts, rule=rule, details=tuple(details))
