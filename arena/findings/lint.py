"""Everything that `arena lint` found, for its reports and its exit status."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from arena.analysis.lint import Linted
from arena.findings import codes, listed
from arena.findings.finding import Facts, Finding, merged
from arena.findings.flaws import for_each_field, of_caution, of_flaw
from arena.findings.ignoring import is_left_out
from arena.findings.lapses import of_lapse
from arena.load.sources.named import NamedSchema
from arena.model import Language, Route
from arena.schema import fields
from arena.schema.rules import PORTABILITY, RuleFinding
from arena.scoring.subschemas import pointer as to_pointer
from arena.store.gate import GateRecord
from arena.traffic.as_sent import VERDICT_BY_EFFECT, caution, flaw_by_rule


class Lint:
    """The linted schemas, with their findings merged and the ignored ones set apart."""

    def __init__(self, results: Sequence[Linted], gate: GateRecord | None = None) -> None:
        self.results, gate = results, gate or GateRecord()
        found = (*_findings_by_schema(results), *_request_findings(results))
        every = [replace(each, origin=gate.from_the_root(each.origin)) for each in found]
        self.ignored = merged(each for each in every if is_left_out(each, gate))
        self.findings = merged(each for each in every if not is_left_out(each, gate))
        # What would refuse a class as a strict output format. Nobody asked, so it gates nothing.
        self.if_strict_output = merged(
            finding
            for result in results
            for finding in _by_rules(result, result.if_strict_output or ())
            if not is_left_out(finding, gate)
        )


def _findings_by_schema(results: Sequence[Linted]) -> Iterator[Finding]:
    """Each schema's findings. A file may hold several schemas of one name."""
    seen: Counter[tuple[str, str]] = Counter()
    for result in results:
        number = seen[result.named.file, result.named.name]
        seen[result.named.file, result.named.name] += 1
        for finding in _schema_findings(result):
            if number:
                finding = replace(finding, facts=replace(finding.facts, which=str(number)))
            yield finding


def _schema_findings(result: Linted) -> Iterator[Finding]:
    named = result.named
    for problem in named.problems:
        where = ", ".join(filter(None, (problem.file, problem.place)))
        facts = Facts(why=f"{where}: {problem.what}", advice=problem.fix)
        yield _placed(Finding(codes.UNUSABLE, named.name, "", facts), named, "")
    if named.declared:
        for finding in listed.findings(named.name, named.declared, named.schema):
            yield _placed(finding, named, "")
    yield from _by_rules(result, (f for f in result.findings if f.source.evidence != "measured"))
    for measured in result.measured:
        for lapse in measured.lapses:
            finding = of_lapse(lapse, measured, named.name, named.field_at(lapse.pointer))
            at = lapse.pointer + (to_pointer([lapse.keyword]) if lapse.keyword else "")
            yield _placed(finding, named, at, Route(None, measured.engine, ""))


def _by_rules(result: Linted, found: Iterable[RuleFinding]) -> Iterator[Finding]:
    named = result.named
    language: Language = named.code.spec.language if named.code else "json"
    for each in found:
        field = named.field_at(each.pointer)
        if verdict := VERDICT_BY_EFFECT.get(each.effect):
            flaw = flaw_by_rule(each, verdict, field)
            finding = of_flaw(flaw, named.name, language, named.schema)
        elif unsure := caution(each, field):
            finding = of_caution(unsure, named.name, language)
        else:
            code = codes.NOT_PORTABLE if each.provider == PORTABILITY else codes.RULE_ADVISES
            facts = Facts(each.keyword, why=each.message, advice=each.fix)
            finding = Finding(code, named.name, field, facts, rule=each.rule)
        for one in for_each_field(finding, named.schema):
            at = each.at
            if one.field != field:
                at = fields.members_at(named.schema, one.field)[0].pointer
            yield _placed(one, named, at, Route(None, each.provider, result.model))


def _request_findings(results: Sequence[Linted]) -> Iterator[Finding]:
    """What is found in a request's settings, and in the schemas of one list only together."""
    for result in {each.named.request: each for each in reversed(results)}.values():
        for over in result.of_its_request:
            facts = Facts(why=over.message, advice=over.fix)
            code = codes.SETTINGS_REFUSED if over.source.settings else codes.OVER_A_LIMIT
            finding = Finding(code, result.named.request, "", facts, rule=over.rule)
            if unsure := caution(over, ""):
                tools = "the tools of " if "uncallable" in over.effect else ""
                finding = of_caution(unsure, tools + result.named.request, "json")
            yield _placed(finding, result.named, "", Route(None, over.provider, result.model))


def _placed(finding: Finding, named: NamedSchema, pointer: str, *routes: Route) -> Finding:
    """The finding at the line of its very keyword, since lint reads what the user wrote."""
    file, line = named.locate(pointer) or (named.file, None)
    return replace(finding, origin=named.file, file=file, line=line, routes=routes)
